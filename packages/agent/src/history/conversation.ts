import type { Json, Memory, ToolDefinition, Turn } from '@loopgate/engine'
import type { ModelMessage } from 'ai'
import { type Answer, ask, type Question, textOf } from '../model/ask.ts'
import { isRefusalOfText, tokenLimitOf } from '../model/failure.ts'
import type { SdkModel } from '../model/model.ts'
import { clip, sizeOf } from '../text.ts'
import { compact, olderThan, overgrown } from './compact.ts'
import { clipResults, type Entry, isSystem, plainText, readHistory, toJson } from './messages.ts'
import { readTick, rememberTick, type Tick, visiblePast } from './ticks.ts'

/** What the agent has learnt of its model: no API tells the size of the context beforehand. */
export interface Capacity {
  /** The smallest limit that a refusal has shown. */
  bytes?: number
}

const BYTES_PER_TOKEN = 4
const ASSUMED_CONTEXT = 96_000 * BYTES_PER_TOKEN
const LEAST_CONTEXT = 2000 * BYTES_PER_TOKEN
const TICKS_BYTES = 24_000
const REFUSED_MESSAGE_BYTES = 1000
const WITHHELD = '[Left out: a content filter refused the request that held this text.]'

/** One turn's view of the session. It keeps each request within what the model can take. */
export class Conversation {
  readonly #model: SdkModel
  readonly #turn: Turn
  readonly #capacity: Capacity
  readonly #tick: Tick | undefined
  readonly #stored: Memory['past']
  /** This turn's messages, which the caller adds to. */
  readonly #messages: ModelMessage[]
  #past: Entry[]
  #compacted = false
  #context: number

  constructor(
    model: SdkModel,
    turn: Turn,
    capacity: Capacity,
    history: Memory['past'],
    { messages, prompt = '' }: { messages: ModelMessage[]; prompt?: string },
  ) {
    this.#model = model
    this.#turn = turn
    this.#capacity = capacity
    this.#tick = turn.origin === 'loop' ? readTick(messages[0], prompt) : undefined
    this.#stored = history
    this.#messages = messages
    this.#past = readHistory(history)
    this.#context = capacity.bytes ?? ASSUMED_CONTEXT
  }

  /** One step. A refusal for length is tried once more, with everything that can shrink shrunk. */
  async ask(system: string, tools: readonly ToolDefinition[]): Promise<Answer> {
    if (!this.#compacted) await this.#compact(overgrown(this.#past, this.#context))
    const question = this.#question(system, tools)
    try {
      return await ask(this.#model, question, this.#turn)
    } catch (error) {
      const tokens = tokenLimitOf(error)
      if (tokens === undefined) throw error
      const limit = Math.min(sizeOf(question), tokens * BYTES_PER_TOKEN, this.#context)
      this.#capacity.bytes = Math.max(limit, LEAST_CONTEXT)
      // Halved, since the limit may lie well below the refused size and there is one try left.
      this.#context = limit / 2
      await this.#compact(olderThan(this.#past, this.#context / 4))
      return ask(this.#model, this.#question(system, tools), this.#turn)
    }
  }

  /** Keeps a message that the model could not take from failing every later turn too. */
  shortenRequest(): void {
    const content = clip(plainText(this.#messages[0]), REFUSED_MESSAGE_BYTES)
    this.#messages[0] = { role: 'user', content }
  }

  /** The same for text that a content filter rejected: all since the model last spoke. */
  withholdNewest(): void {
    const from = this.#messages.findLastIndex(({ role }) => role === 'assistant') + 1
    const output = { type: 'error-text', value: WITHHELD } as const
    for (const message of this.#messages.slice(from)) {
      if (message.role !== 'tool') message.content = WITHHELD
      else message.content = message.content.map((part) => ({ ...part, output }))
    }
  }

  /** What to store, with `reply` as the turn's last word. */
  memory(reply: string): Memory {
    const turn = [...this.#messages, { role: 'assistant' as const, content: reply }]
    const kept = this.#tick
      ? rememberTick(this.#tick, turn, this.#past, this.#ticksBytes)
      : clipResults(turn, this.#context / 2)
    const messages = toJson<Json[]>(kept)
    if (!this.#compacted) return { past: this.#stored, messages }
    const past = this.#past.map((entry) => ({ ...entry, messages: toJson<Json[]>(entry.messages) }))
    return { past, messages, compacted: true }
  }

  get #ticksBytes(): number {
    return Math.min(this.#context / 8, TICKS_BYTES)
  }

  #question(ours: string, tools: readonly ToolDefinition[]): Question {
    const rest = sizeOf(ours) + sizeOf(plainText(this.#messages[0]))
    const past = visiblePast(this.#past, { tick: this.#tick, rest, most: this.#ticksBytes })
    return {
      system: [ours, ...past.filter(isSystem).map(plainText)].join('\n\n'),
      messages: [
        ...past.filter((message) => !isSystem(message)),
        ...clipResults(this.#messages, this.#context / 2),
      ],
      tools,
    }
  }

  async #compact(old: readonly Entry[]): Promise<void> {
    if (old.length === 0) return
    this.#past = await compact(this.#past, old, this.#context, async (system, content) => {
      try {
        const messages: ModelMessage[] = [{ role: 'user', content }]
        return textOf(await ask(this.#model, { system, messages }, this.#turn)) || undefined
      } catch (error) {
        // An outage must not cost the history; a text that will never be taken must not block it.
        if (isRefusalOfText(error)) return undefined
        throw error
      }
    })
    this.#compacted = true
    const { restated } = this.#turn
    if (restated) this.#messages[0] = { role: 'user', content: restated }
  }
}
