import type { VNode } from 'preact'
import { json } from '../gateway/api.ts'
import { useAction } from '../gateway/use-action.ts'
import { useLive } from '../gateway/use-live.ts'
import { Button } from '../ui/button.tsx'
import { Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'

const SNOOZES = ['10m', '1h']

/** Those that were sent and are not done. Nothing is shown without any. */
export function Reminders({ sessionId }: { sessionId: string }): VNode | null {
  const param = { sessionId }
  const { act, isBusy } = useAction()
  const page = useLive({
    key: [sessionId],
    load: (api) => json(api.sessions[':sessionId'].reminders.$get({ param })),
    isChangedBy: (event) => event.type === 'message' && event.sessionId === sessionId,
  })
  const open = page.data?.reminders.filter(({ done }) => !done) ?? []
  if (open.length === 0) return null

  const answer = (loopId: string, time?: string): Promise<void> =>
    act(
      (api) => {
        const { done, snooze } = api.sessions[':sessionId'].reminders
        return time
          ? json(snooze.$post({ param, json: { loopId, time } }))
          : json(done.$post({ param, json: { loopId } }))
      },
      ({ reply }) => reply,
    )
  return (
    <Panel title="Reminders" kind="reminders">
      <Progress of={page} />
      <ul class="items">
        {open.map(({ loopId, text, repeatsAt }) => (
          <li key={loopId}>
            <p class="prose clamped" dir="auto">
              {text}
            </p>
            {repeatsAt && (
              <p class="hint">
                Comes again at <Time at={repeatsAt} />
              </p>
            )}
            <div class="actions">
              <Button isOff={isBusy} onClick={() => answer(loopId)}>
                Done
              </Button>
              {SNOOZES.map((time) => (
                <Button key={time} isOff={isBusy} onClick={() => answer(loopId, time)}>
                  {`Snooze ${time}`}
                </Button>
              ))}
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  )
}
