import type { VNode } from 'preact'
import { Button } from '../ui/button.tsx'
import type { Outbox } from './outbox.ts'

export function UnsentList({ outbox, onResend }: { outbox: Outbox; onResend(): void }): VNode {
  const { unsent, isSending } = outbox.state
  return (
    <ul class="unsent" aria-label="Messages not yet sent">
      {unsent.map((message) => {
        const { key, text, fileNames, refusal } = message
        const isOnItsWay = isSending && !refusal
        return (
          <li key={key} class={isOnItsWay ? 'on-its-way' : undefined}>
            <div>
              <p class="prose clamped">{[text, ...fileNames].filter(Boolean).join(' · ')}</p>
              <p class="hint">{isOnItsWay ? 'Sending…' : (refusal ?? 'Not sent')}</p>
            </div>
            {!isSending && message === outbox.first && (
              <Button onClick={onResend}>Send again</Button>
            )}
            {!isOnItsWay && <Button onClick={() => outbox.edit(message)}>Edit</Button>}
          </li>
        )
      })}
    </ul>
  )
}
