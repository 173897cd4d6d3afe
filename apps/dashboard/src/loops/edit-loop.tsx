import type { LoopRequest, LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { type Api, json, oneLoop } from '../gateway/api.ts'
import { Button } from '../ui/button.tsx'
import { LoopForm } from './loop-form.tsx'

/** An edit keeps no draft: changes that were closed unsaved must not come back with a later one. */
export function EditLoopButton({ loop }: { loop: LoopView }): VNode {
  // Fixed when the form opens, so that what changes elsewhere meanwhile is not sent back.
  const [opened, setOpened] = useState<LoopView | undefined>(undefined)
  return (
    <>
      <Button onClick={() => setOpened(loop)}>Edit</Button>
      {opened && (
        <LoopForm
          sessionId={opened.sessionId}
          loop={opened}
          action={{ label: 'Save changes', look: 'primary' }}
          send={(api, changes) => save(api, opened, changes)}
          onClose={() => setOpened(undefined)}
        />
      )}
    </>
  )
}

async function save(api: Api, loop: LoopView, changes: Partial<LoopRequest>): Promise<string> {
  if (Object.keys(changes).length === 0) return 'Nothing was changed.'
  const edited = await json(api.loops[':sessionId'].$patch({ ...oneLoop(loop), json: changes }))
  return `Loop edited: ${edited.schedule}.`
}
