import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { json, oneLoop } from '../gateway/api.ts'
import { useAction } from '../gateway/use-action.ts'
import { Button } from '../ui/button.tsx'
import { Confirm } from '../ui/confirm.tsx'
import type { IconName } from '../ui/icon.tsx'
import { isAwaitingApproval } from './standing.tsx'

const CONFIRMATIONS = { pause: 'Loop paused.', resume: 'Loop resumed.', run: 'A tick is queued.' }

type Control = keyof typeof CONFIRMATIONS

/** From how the loop stands afterwards, since the gateway may hold or decline what was asked. */
function setbackOf(action: Control, { state, detail, queuedRun }: LoopView): string | undefined {
  if (action === 'resume' && state === 'paused') return `It stays paused: ${detail}.`
  if (action !== 'run') return undefined
  if (!queuedRun) return `It cannot run: ${detail}.`
  return queuedRun.delay ? `It cannot run yet: ${queuedRun.delay}.` : undefined
}

export function Controls({ loop, isCompact }: { loop: LoopView; isCompact?: boolean }): VNode {
  const { act, isBusy } = useAction()
  // The loop as it was when Cancel was pressed: the page may follow its name to a replacement.
  const [asked, setAsked] = useState<LoopView | undefined>(undefined)
  const control = (action: Control): Promise<void> =>
    act(async (api) => {
      const { loops } = await json(api.loops[':sessionId'][action].$post(oneLoop(loop)))
      const setback = setbackOf(action, loops[0] ?? loop)
      if (setback) throw new Error(setback)
    }, CONFIRMATIONS[action])

  function button(icon: IconName, label: string, onClick: () => void): VNode {
    const shared = { icon, isOff: isBusy, onClick }
    if (isCompact) return <Button {...shared} look="quiet" label={label} />
    return <Button {...shared}>{label}</Button>
  }

  function cancel(which: LoopView): void {
    act((api) => api.loops[':sessionId'].$delete(oneLoop(which)), 'Loop canceled.')
  }

  return (
    <div class="controls">
      {loop.state === 'paused' && !isAwaitingApproval(loop)
        ? button('resume', 'Resume', () => control('resume'))
        : button('pause', 'Pause', () => control('pause'))}
      {button('run', 'Run now', () => control('run'))}
      {button('close', 'Cancel', () => setAsked(loop))}
      {asked && (
        <Confirm
          title="Cancel this loop?"
          subject={asked.prompt}
          keepLabel="Keep loop"
          confirmLabel="Cancel loop"
          onConfirm={() => cancel(asked)}
          onClose={() => setAsked(undefined)}
        >
          This ends it for good in the session “<bdi>{asked.sessionId}</bdi>”, and a running tick is
          stopped. To hold it for a while, pause it instead.
        </Confirm>
      )}
    </div>
  )
}
