import type { ModelMessage } from 'ai'
import { clip, sizeOf } from '../text.ts'
import { clipResults, type Entry, isTick, plainText } from './messages.ts'

/**
 * How much of earlier ticks a turn sees. A loop's window may grow during its opening ticks; the
 * size it has then is its `room` for good, so that no later tick costs much more than the tenth.
 */
const OPENING_TICKS = 10
/** Beyond its room, a window may take this share of the rest of the prompt. */
const SLACK = 0.13
const WINDOW_TICKS = 3
const RESULTS_BYTES = 8000
const SHORTEST_REPLY = 60

const TAG = /^\[loop:tick name=(.+) n=(\d+)\]/

export interface Tick {
  tag: string
  name: string
  n: number
}

/** Only for text that the engine built: the origin says whether a turn is a tick. */
export function readTick(message: ModelMessage | undefined): Tick | undefined {
  const [tag, name, n] = TAG.exec(plainText(message)) ?? []
  return tag && name ? { tag, name, n: Number(n) } : undefined
}

/** A tick as it is stored: its prompt without the guidance, its results short, and its loop's room. */
export function rememberTick(
  tick: Tick,
  prompt: string,
  messages: readonly ModelMessage[],
  past: readonly Entry[],
  most: number,
): ModelMessage[] {
  const opening: ModelMessage = { role: 'user', content: `${tick.tag}\n${prompt}` }
  const rest = clipResults(messages.slice(1), RESULTS_BYTES)
  const own = ticksOf(tick, past)
  const latest = [{ messages: [opening, ...rest] }, ...own].slice(0, WINDOW_TICKS)
  const room = tick.n < OPENING_TICKS ? fill(latest, most, tick).used : roomOf(own[0])
  return [{ ...opening, providerOptions: { loopgate: { room } } }, ...rest]
}

/** The past as the model sees it. `rest` is the size of the prompt without any earlier turn. */
export function visiblePast(
  past: readonly Entry[],
  { tick, rest, most }: { tick?: Tick; rest: number; most: number },
): ModelMessage[] {
  const newestFirst = past.filter(isTick).reverse()
  let shown: Map<Entry, ModelMessage[]>
  if (tick) {
    const own = ticksOf(tick, past)
    const others = newestFirst.filter((entry) => !own.includes(entry))
    const spoken = past.filter((entry) => !isTick(entry)).flatMap((entry) => entry.messages)
    const fixed = spoken.reduce((sum, message) => sum + sizeOf(plainText(message)), rest)
    const room = roomOf(own[0]) + fixed * SLACK
    shown = fill([...own.slice(0, WINDOW_TICKS), ...others], Math.min(room, most), tick).shown
  } else {
    shown = fill(newestFirst, most).shown
  }
  return past.flatMap((entry) => (isTick(entry) ? (shown.get(entry) ?? []) : entry.messages))
}

/** Newest first. */
function ticksOf({ name }: Tick, past: readonly Entry[]): Entry[] {
  return past
    .filter((entry) => isTick(entry) && readTick(entry.messages[0])?.name === name)
    .reverse()
}

function roomOf(entry: Entry | undefined): number {
  return Number(entry?.messages[0]?.providerOptions?.loopgate?.room ?? 0)
}

/** The first tick keeps its tool calls if they fit, and is cut short if its reply does not. */
function fill(
  ticks: readonly Entry[],
  room: number,
  viewer?: Tick,
): { shown: Map<Entry, ModelMessage[]>; used: number } {
  const shown = new Map<Entry, ModelMessage[]>()
  let used = 0
  for (const [index, entry] of ticks.entries()) {
    const [first, ...rest] = entry.messages
    const tick = readTick(first)
    // A tick already has its own loop's prompt in front of it.
    const content = tick && tick.name === viewer?.name ? tick.tag : plainText(first)
    const opening: ModelMessage = { role: 'user', content }
    const replying = (text: string): ModelMessage[] => [
      opening,
      { role: 'assistant', content: text },
    ]
    const reply = plainText(rest.at(-1))
    const left = room - used
    const forms = [replying(reply)]
    if (index === 0) {
      // JSON escapes make a reply's size in the prompt larger than its length.
      const share = (left - sizeOf(replying(''))) / sizeOf(JSON.stringify(reply))
      forms.unshift([opening, ...rest])
      forms.push(replying(clip(reply, Math.max(sizeOf(reply) * share - 16, SHORTEST_REPLY))))
    }
    // A loop always sees its last report, or it would make it again.
    const form = forms.find((each) => sizeOf(each) <= left) ?? (index === 0 && forms.at(-1))
    if (!form) break
    shown.set(entry, form)
    used += sizeOf(form)
  }
  return { shown, used }
}
