import type { LoopRequest, LoopView } from '@loopgate/middleware/responses'
import type { ComponentChildren, TargetedEvent, TargetedSubmitEvent, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { type Api, messageOf } from '../gateway/api.ts'
import { useGateway } from '../gateway/context.ts'
import { Button, type ButtonProps } from '../ui/button.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { useFormDraft } from '../ui/drafts.ts'
import { Problem } from '../ui/panel.tsx'
import { useToast } from '../ui/toasts.tsx'
import {
  changedIn,
  changesIn,
  FIELDS,
  type FieldName,
  inFormWords,
  type Values,
  valuesIn,
} from './fields.ts'
import { LoopFields } from './loop-fields.tsx'
import { ModelNote, useSetup } from './setup.tsx'

interface Props {
  sessionId: string
  /** The loop that is edited, as it was when the form opened. */
  loop?: LoopView
  /** The name under which what is typed outlives the dialog. */
  draft?: string
  action: { label: string; look: ButtonProps['look'] }
  /** Gets only what was changed. Resolves with what to announce, or with nothing to stay open. */
  send(api: Api, changes: Partial<LoopRequest>, sessionId: string): Promise<string | undefined>
  onInput?(): void
  onClose(): void
  /** Shown above the buttons. */
  children?: ComponentChildren
}

/** The dialog for a new loop and for an edit. */
export function LoopForm(props: Props): VNode {
  const { sessionId, loop, action, onClose } = props
  const { api, feed } = useGateway()
  const toast = useToast()
  const draft = useFormDraft(props.draft)
  const [{ isBusy, problem }, setState] = useState<{ isBusy?: true; problem?: string }>({})
  const [chat, setChat] = useState(sessionId)
  const chatZone = useSetup(chat || undefined)?.timezone
  const [values, setValues] = useState<Values>({})
  const before = useRef<Values>({})

  useLayoutEffect(() => {
    const shown = draft.ref.current ? valuesIn(draft.ref.current) : {}
    // From the fields and not the loop, since a browser changes line breaks.
    if (loop) before.current = shown
    setValues(shown)
  }, [])

  function sessionIn(form: HTMLFormElement): string {
    return loop ? sessionId : String(new FormData(form).get('session')).trim()
  }

  function noteInput({ currentTarget: form }: TargetedEvent<HTMLFormElement>): void {
    const current = valuesIn(form)
    setValues(current)
    props.onInput?.()
    if (!loop && takesEvents(current) && !takesEvents(values)) clearSuggestedSchedule(form)
  }

  async function submit(event: TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault()
    const form = event.currentTarget
    setState({ isBusy: true })
    try {
      const done = await props.send(api, changesIn(valuesIn(form), before.current), sessionIn(form))
      if (!done) return setState({})
      draft.discard()
      toast({ text: done })
      feed.refreshAll()
      onClose()
    } catch (error) {
      const { text, field } = inFormWords(messageOf(error))
      setState({ problem: text })
      if (field) reveal(form, field)
    }
  }

  const changed = loop ? changedIn(values, before.current) : []
  return (
    <Dialog title={loop ? 'Edit loop' : 'New loop'} onClose={onClose}>
      <form
        ref={draft.ref}
        onSubmit={submit}
        onInput={noteInput}
        onFocusOut={({ currentTarget }) => setChat(sessionIn(currentTarget))}
      >
        <ModelNote />
        <LoopFields
          sessionId={sessionId}
          loop={loop}
          zone={chatZone}
          takesEvents={takesEvents(values)}
        />
        <footer>
          <Problem text={problem} />
          {changed[0] && (
            <p class="hint">Changed: {changed.map((name) => FIELDS[name].label).join(' · ')}</p>
          )}
          {props.children}
          <Button onClick={onClose}>Close</Button>
          <Button type="submit" look={action.look} isOff={isBusy}>
            {action.label}
          </Button>
        </footer>
      </form>
    </Dialog>
  )
}

/** An alarm on silence needs its schedule. */
function takesEvents({ hook, ntfy, expect }: Values): boolean {
  return Boolean(hook || ntfy) && !expect
}

/** A loop that waits for events should not also tick every five minutes unasked. */
function clearSuggestedSchedule(form: HTMLFormElement): void {
  const control = form.querySelector<HTMLInputElement>('[name="interval"]')
  if (!control?.value || control.value !== control.defaultValue) return
  control.value = ''
  control.dispatchEvent(new Event('input', { bubbles: true }))
}

function reveal(form: HTMLFormElement, name: FieldName): void {
  const control = form.querySelector<HTMLElement>(`[name="${name}"]`)
  control?.closest('details')?.setAttribute('open', '')
  control?.focus()
}
