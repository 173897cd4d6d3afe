import type { HistoryEntry, Json } from '@loopgate/engine'
import type { ModelMessage } from 'ai'
import { clip } from '../text.ts'

/** A `HistoryEntry` with its messages in the form that this agent stores. */
export interface Entry {
  loop?: string
  messages: ModelMessage[]
}

/** Through JSON, so that what is stored is what a store would hand back. */
export function toJson<T extends Json>(value: unknown): T {
  return JSON.parse(JSON.stringify(value))
}

/** A client's conversation arrives as one entry; cut at each user message, it can be summarised in part. */
export function readHistory(history: readonly HistoryEntry[]): Entry[] {
  return (history as unknown as Entry[]).flatMap((entry) => {
    if (entry.loop !== undefined) return [entry]
    const exchanges: Entry[] = []
    for (const message of entry.messages) {
      if (typeof message.content === 'string' && !message.content.trim()) continue
      const current = exchanges.at(-1)
      if (current && message.role !== 'user') current.messages.push(message)
      else exchanges.push({ messages: [message] })
    }
    return exchanges
  })
}

export function isTick(entry: Entry): boolean {
  return entry.loop !== undefined
}

export function isSystem(message: ModelMessage): boolean {
  return message.role === 'system'
}

export function plainText(message: ModelMessage | undefined): string {
  const content = message?.content ?? ''
  if (typeof content === 'string') return content
  return content
    .flatMap((part) => {
      if (part.type === 'text') return part.text
      if (part.type === 'tool-call') return `(calls ${part.toolName} ${JSON.stringify(part.input)})`
      return part.type === 'tool-result' && 'value' in part.output ? String(part.output.value) : []
    })
    .join('\n')
}

/** A stub shorter than this would no longer say what the tool did. */
const SHORTEST_RESULT = 200

/** Fits the tool results into `room` bytes, the newest first. Calls and results stay paired. */
export function clipResults(messages: readonly ModelMessage[], room: number): ModelMessage[] {
  let left = room
  const fit = (value: string): string => {
    const kept = clip(value, Math.max(left, SHORTEST_RESULT))
    left -= Buffer.byteLength(kept)
    return kept
  }
  return messages
    .toReversed()
    .map((message): ModelMessage => {
      if (message.role !== 'tool') return message
      const content = message.content.map((part) =>
        part.type === 'tool-result' && 'value' in part.output
          ? { ...part, output: { type: textType(part.output), value: fit(`${part.output.value}`) } }
          : part,
      )
      return { ...message, content }
    })
    .reverse()
}

function textType({ type }: { type: string }): 'text' | 'error-text' {
  return type === 'error-text' ? type : 'text'
}
