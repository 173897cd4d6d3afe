import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { Approvals } from '../approvals/approvals.tsx'
import { Grants } from '../approvals/grants.tsx'
import { type Api, ApiError, json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Heading, Missing, Panel, Progress } from '../ui/panel.tsx'
import { ChainMeta } from './chains-view.tsx'
import { Changes } from './changes.tsx'
import { oneChain } from './one-chain.ts'
import { ProgressPanel } from './progress-panel.tsx'
import { StopButton } from './stop-button.tsx'
import { Summary } from './summary.tsx'
import { Timeline } from './timeline.tsx'

interface Props {
  sessionId: string
  chainId: string
}

function find(api: Api, { sessionId, chainId }: Props): Promise<ChainLog | undefined> {
  return json(api.chains[':chainId'].$get(oneChain(sessionId, chainId))).catch((error) => {
    if (error instanceof ApiError && (error.status === 404 || error.status === 400))
      return undefined
    throw error
  })
}

export function ChainView(props: Props): VNode {
  const found = useLive({
    key: [props.sessionId, props.chainId],
    load: async (api) => ({ chain: await find(api, props) }),
    isChangedBy: ({ type, sessionId }, { chain }) =>
      sessionId === props.sessionId && (type === 'chain' || chain?.stopReason === 'running'),
    changesAt: ({ chain }) => (chain?.waiting?.until ? [chain.waiting.until] : []),
  })
  if (!found.data) return <Progress of={found} />
  const { chain } = found.data
  if (!chain) return <Missing title="No such chain">Its log may be too old to be kept.</Missing>

  return (
    <>
      <Heading title={chain.goal ? 'Goal' : 'Chain'} below={<ChainMeta chain={chain} />}>
        {chain.stopReason === 'running' && <StopButton key={chain.chainId} chain={chain} />}
      </Heading>
      <Progress of={found} />
      {chain.stopReason === 'running' && <Approvals sessionId={props.sessionId} />}
      <Summary chain={chain} />
      <ProgressPanel chain={chain} />
      <Grants sessionId={props.sessionId} grants={chain.grants} />
      <Changes key={chain.chainId} chain={chain} />
      <Panel title="Timeline">
        <Timeline chain={chain} />
        <footer class="hint">
          <span>A long reply shows only its end. The session has all of it.</span>
          <span>
            Chain id <code>{chain.chainId}</code>
          </span>
        </footer>
      </Panel>
    </>
  )
}
