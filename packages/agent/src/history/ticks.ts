import type { ModelMessage } from 'ai'
import { clip, sizeOf } from '../text.ts'
import { clipResults, type Entry, isTick, plainText } from './messages.ts'

// How much of earlier ticks a turn sees. A loop's window may grow during its opening ticks. The
// size it has then is its room for good, so that no later tick costs much more than the tenth.

const OPENING_TICKS = 10
/** Beyond its room, a window may take this share of the rest of the prompt. */
const SLACK = 0.13
/** As many as the engine keeps of a loop. */
const WINDOW_TICKS = 3
const RESULTS_BYTES = 8000
const SHORTEST_REPLY = 60

const TAG = /^\[loop:tick name=(.+) n=(\d+)\]/

export interface Tick {
  tag: string
  name: string
  n: number
  prompt: string
}

/** Bytes of words, and with the markup around them. A model's count lies between the two. */
type Size = { text: number; json: number }

/** Only for text that the engine built: the origin says whether a turn is a tick. */
export function readTick(message: ModelMessage | undefined, prompt: string): Tick | undefined {
  const [tag, name, n] = TAG.exec(plainText(message)) ?? []
  return tag && name ? { tag, name, n: Number(n), prompt } : undefined
}

/** A tick as it is stored: its prompt without the guidance, its results short, and its loop's room. */
export function rememberTick(
  tick: Tick,
  messages: readonly ModelMessage[],
  past: readonly Entry[],
  most: number,
): ModelMessage[] {
  const opening: ModelMessage = { role: 'user', content: `${tick.tag}\n${tick.prompt}` }
  const rest = clipResults(messages.slice(1), RESULTS_BYTES)
  const own = ticksOf(tick, past)
  const latest = [{ messages: [opening, ...rest] }, ...own].slice(0, WINDOW_TICKS)
  const room =
    tick.n < OPENING_TICKS
      ? measure([...fill(latest, { text: most, json: most }, tick).values()].flat())
      : roomOf(own[0])
  return [{ ...opening, providerOptions: { loopgate: room } }, ...rest]
}

/** The past as the model sees it. `rest` is the size of the prompt without any earlier turn. */
export function visiblePast(
  past: readonly Entry[],
  { tick, rest, most }: { tick?: Tick; rest: number; most: number },
): ModelMessage[] {
  let ticks = past.filter(isTick).reverse()
  let room = { text: most, json: most }
  if (tick) {
    const own = ticksOf(tick, past)
    ticks = [...new Set([...own, ...ticks])]
    const spoken = past.filter((entry) => !isTick(entry)).flatMap((entry) => entry.messages)
    const slack = (rest + measure(spoken).text) * SLACK
    const { text, json } = roomOf(own[0])
    room = { text: text + slack, json: Math.min(json + slack, most) }
  }
  const shown = fill(ticks, room, tick)
  return past.flatMap((entry) => (isTick(entry) ? (shown.get(entry) ?? []) : entry.messages))
}

/** Newest first. */
function ticksOf(tick: Tick, past: readonly Entry[]): Entry[] {
  return past.filter((entry) => isTick(entry) && ownTag(entry, tick)).reverse()
}

/** The entry's tag, if it is of the viewer's loop. One that had the name before had another job. */
function ownTag({ messages: [first] }: Entry, viewer: Tick): string | undefined {
  const tick = readTick(first, viewer.prompt)
  const isOwn = tick?.name === viewer.name && plainText(first) === `${tick.tag}\n${viewer.prompt}`
  return isOwn ? tick.tag : undefined
}

function roomOf(entry: Entry | undefined): Size {
  const stored = entry?.messages[0]?.providerOptions?.loopgate as Size | undefined
  return stored ?? { text: 0, json: 0 }
}

function measure(messages: readonly ModelMessage[]): Size {
  const size = { text: 0, json: 0 }
  for (const message of messages) {
    size.text += sizeOf(plainText(message))
    size.json += sizeOf(message)
  }
  return size
}

/** Each tick that fits, as its reply. The first keeps its tool calls if it can, and is never left out. */
function fill(ticks: readonly Entry[], room: Size, viewer?: Tick): Map<Entry, ModelMessage[]> {
  const shown = new Map<Entry, ModelMessage[]>()
  const fits = (form: ModelMessage[]): boolean => {
    const { text, json } = measure([...shown.values(), form].flat())
    return text <= room.text && json <= room.json
  }
  for (const entry of ticks) {
    const [first, ...rest] = entry.messages
    // A tick already has its own loop's prompt in front of it.
    const tag = viewer && ownTag(entry, viewer)
    const opening: ModelMessage = { role: 'user', content: tag ?? plainText(first) }
    const reply = plainText(rest.at(-1))
    const brief = (bytes: number): ModelMessage[] => [
      opening,
      { role: 'assistant', content: clip(reply, bytes) },
    ]
    const isFirst = shown.size === 0 && (tag || !viewer)
    let bytes = sizeOf(reply)
    if (isFirst && fits([opening, ...rest])) {
      shown.set(entry, [opening, ...rest])
    } else if (isFirst) {
      while (bytes > SHORTEST_REPLY && !fits(brief(bytes))) bytes *= 0.9
      shown.set(entry, brief(bytes))
    } else if (fits(brief(bytes))) {
      shown.set(entry, brief(bytes))
    } else break
  }
  return shown
}
