import type { LoopRequest, LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { type Api, json, oneLoop } from '../gateway/api.ts'
import { isRefusal, newKey } from '../gateway/idempotency.ts'
import { Button, type ButtonProps } from '../ui/button.tsx'
import { readDraft, writeDraft } from '../ui/drafts.ts'
import { LoopForm } from './loop-form.tsx'
import { hasEnded } from './standing.tsx'

export function NewLoopButton(props: { sessionId: string; look?: ButtonProps['look'] }): VNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <Button look={props.look} icon="plus" onClick={() => setOpen(true)}>
        New loop
      </Button>
      {isOpen && <NewLoop sessionId={props.sessionId} onClose={() => setOpen(false)} />}
    </>
  )
}

/** A request to start a loop, which is kept until one is known to have started. */
interface Attempt {
  key: string
  /** The request, while its answer is missing. */
  unanswered?: string
}

const KEY_REUSED = 422

function NewLoop(props: { sessionId: string; onClose(): void }): VNode {
  const draft = `new-loop.${props.sessionId}`
  /** The loop that the user has been warned of replacing. */
  const [rival, setRival] = useState<LoopView | undefined>(undefined)
  const attempt = useRef(readDraft<Attempt>(`attempt.${draft}`))

  function remember(next: Attempt | undefined): void {
    attempt.current = next
    writeDraft(`attempt.${draft}`, next)
  }

  function startAfresh(how: string): Error {
    remember(undefined)
    return new Error(
      `Your earlier attempt did start a loop, ${how}. Submit again to start this one.`,
    )
  }

  async function send(
    api: Api,
    changes: Partial<LoopRequest>,
    sessionId: string,
  ): Promise<string | undefined> {
    if (!sessionId) throw new Error('Give the session a name, such as "dashboard".')
    const call = { json: { sessionId, prompt: '', ...changes } }
    const { key = newKey(), unanswered } = attempt.current ?? {}
    // A repeat would be warned of replacing the loop that it started itself.
    const isRepeat = unanswered === JSON.stringify(call)
    if (!isRepeat) {
      const { replaces } = await json(api['loop-preview'].$post(call))
      if (replaces && replaces.id !== rival?.id) return void setRival(replaces)
    }
    remember({ key, unanswered: JSON.stringify(call) })
    const started = await json(
      api.loops.$post({ ...call, header: { 'idempotency-key': key } }),
    ).catch((error: unknown) => {
      if (!isRefusal(error)) throw error
      remember({ key })
      throw error.status === KEY_REUSED ? startAfresh('as the form was then') : error
    })
    const loop = isRepeat ? await json(api.loops[':sessionId'].$get(oneLoop(started))) : started
    if (hasEnded(loop)) throw startAfresh('which has since ended')
    remember(undefined)
    return `Loop started: ${loop.schedule}.${loop.hook ? ' Its page has the webhook URL.' : ''}`
  }

  return (
    <LoopForm
      {...props}
      draft={draft}
      action={
        rival ? { label: 'Replace loop', look: 'danger' } : { label: 'Start loop', look: 'primary' }
      }
      send={send}
      onInput={() => setRival(undefined)}
    >
      {rival && (
        <div class="quote warn" role="alert">
          <strong>This would replace a loop. Give it another name to keep both.</strong>
          <span class="clamped">{rival.prompt}</span>
        </div>
      )}
    </LoopForm>
  )
}
