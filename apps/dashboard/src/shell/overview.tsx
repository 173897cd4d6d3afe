import type { VNode } from 'preact'
import { RunningChains } from '../chains/running-chains.tsx'
import { LoopList } from '../loops/loop-list.tsx'
import { NewLoopButton } from '../loops/new-loop.tsx'
import { ModelNote } from '../loops/setup.tsx'
import { Heading } from '../ui/panel.tsx'
import { Usage } from '../usage/usage.tsx'
import { NeedsYou } from './needs-you.tsx'
import { HOME_SESSION } from './routes.ts'

export function Overview(): VNode {
  return (
    <>
      <Heading title="Overview">
        <NewLoopButton sessionId={HOME_SESSION} look="primary" />
      </Heading>
      <ModelNote />
      <NeedsYou />
      <RunningChains />
      <Usage />
      <LoopList />
    </>
  )
}
