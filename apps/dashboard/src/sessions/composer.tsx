import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { useGateway } from '../gateway/context.ts'
import { Button } from '../ui/button.tsx'
import { Problem } from '../ui/panel.tsx'
import { useActivity } from './activity.ts'
import { useChannel } from './channels.tsx'
import { UnsentList } from './unsent-list.tsx'
import { useOutbox } from './use-outbox.ts'

interface Props {
  sessionId: string
  /** Of the transcript's last message. */
  newestId: number
  onSent(): void
}

export function Composer({ sessionId, newestId, onSent }: Props): VNode {
  const { feed } = useGateway()
  const outbox = useOutbox(sessionId)
  const draft = outbox.state
  const activity = useActivity(sessionId)
  const channel = useChannel(sessionId)
  const picker = useRef<HTMLInputElement>(null)
  const canSend = outbox.hasMessage || (outbox.first !== undefined && !draft.isSending)

  function attach(files: FileList | null | undefined): void {
    if (files?.length) outbox.change({ files: [...draft.files, ...Array.from(files)] })
  }

  function flush(): void {
    outbox.flush(() => {
      onSent()
      feed.refreshAll()
    })
  }

  function send(event: Event): void {
    event.preventDefault()
    if (outbox.hasMessage) outbox.queue(newestId)
    if (outbox.first) flush()
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) send(event)
  }

  const hint =
    channel === 'HTTP'
      ? 'Enter sends. Shift+Enter starts a new line.'
      : `The agent's replies also go to the ${channel} chat.`
  return (
    <form class="card composer" onSubmit={send}>
      <Problem text={draft.problem} />
      {draft.notice && (
        <p class="quote good" role="alert">
          {draft.notice}
        </p>
      )}
      <UnsentList outbox={outbox} onResend={flush} />
      {draft.files.length > 0 && (
        <p class="files">
          {draft.files.map((file) => (
            <Button
              key={file}
              onClick={() =>
                outbox.change({ files: draft.files.filter((other) => other !== file) })
              }
            >
              {`Remove ${file.name}`}
            </Button>
          ))}
        </p>
      )}
      <div>
        <textarea
          aria-label="Message"
          placeholder="Message or /command"
          rows={1}
          value={draft.text}
          onInput={(event) => outbox.change({ text: event.currentTarget.value })}
          onKeyDown={sendOnEnter}
          onPaste={({ clipboardData }) =>
            !clipboardData?.getData('text') && attach(clipboardData?.files)
          }
        />
        <Button type="submit" look="primary" icon="send" label="Send" isOff={!canSend} />
        <Button icon="plus" label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach(currentTarget.files)
            currentTarget.value = ''
          }}
        />
      </div>
      <p class={activity ? 'hint working' : 'hint'} aria-live="polite">
        {activity ?? hint}
      </p>
    </form>
  )
}
