import type { TranscriptMessage } from '../openclaw/api.ts'

function textOf({ content = '' }: TranscriptMessage): string {
  if (typeof content === 'string') return content
  return content.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n')
}

/** What the model said last in this attempt. An earlier turn's reply is never taken for it. */
export function finalReply(messages: TranscriptMessage[]): string {
  const last = messages.findLast(({ role }) => role === 'assistant' || role === 'user')
  return last?.role === 'assistant' ? textOf(last) : ''
}

export function lastUserText(messages: TranscriptMessage[]): string {
  const last = messages.findLast(({ role }) => role === 'user')
  return last ? textOf(last) : ''
}
