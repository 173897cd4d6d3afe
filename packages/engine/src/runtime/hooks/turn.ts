import {
  eventPage,
  eventsMessage,
  fitting,
  type Layout,
  listEvents,
} from '../../core/hooks/message.ts'
import type { EventRange, StoredEvent, TickEvents } from '../../core/hooks/types.ts'
import type { ToolOutcome } from '../../core/jobs/types.ts'
import { parseValue, valueKey } from '../../core/session/session.ts'
import type { Turn } from '../../ports/agent.ts'
import type { Runtime } from '../runtime.ts'
import { ROOM_BYTES, roomFor } from '../turns/room.ts'

const EVENTS_PER_READ = 100
const UNREADABLE = '(its stored text is unreadable)'

/** The tick with its events: in its message, and behind `loop_read`. `seen` gets the index of each one that the model is shown. */
export async function withEvents(
  runtime: Runtime,
  turn: Turn,
  loopId: string,
  range: TickEvents,
  timezone: string,
  seen: Set<number>,
): Promise<Turn> {
  // A restart says nothing about the size of the message.
  const failures = range.retries - (range.restarts ?? 0)
  const room = await roomFor(runtime, turn.model, failures)
  const layout = { room, timezone, mayListMore: room === ROOM_BYTES }
  const events = await loadEvents(runtime, loopId, range)
  noteSeen(seen, 0, range.seen ?? fitting(events, room).length)
  const wholeText = async (index: number): Promise<string | undefined> => {
    const key = valueKey.wholeEvent(loopId, range.first + index)
    return parseValue<string>((await runtime.store.readValues([key])).get(key))
  }
  const tools = turn.tools.map((tool) =>
    tool.name === 'loop_read'
      ? {
          ...tool,
          execute: (input: unknown) => readOn(events, Object(input), layout, wholeText, seen),
        }
      : tool,
  )
  if (turn.resume) return { ...turn, tools }
  return {
    ...turn,
    tools,
    text: `${turn.text}\n\n${eventsMessage(events, layout, true)}`,
    textWithoutTools: `${turn.textWithoutTools}\n\n${eventsMessage(events, layout, false)}`,
  }
}

function noteSeen(seen: Set<number>, from: number, length: number): void {
  for (let index = from; index < from + length; index++) seen.add(index)
}

/** Events leave the queue in order, so only those before the first unseen one count. */
export function countSeen(seen: Set<number>): number {
  let count = 0
  while (seen.has(count)) count++
  return count
}

async function loadEvents(
  { store, clock }: Runtime,
  loopId: string,
  { first, next }: EventRange,
): Promise<StoredEvent[]> {
  const events: StoredEvent[] = []
  const lost = { at: clock.now(), text: UNREADABLE, length: UNREADABLE.length }
  for (let from = first; from < next; from += EVENTS_PER_READ) {
    const length = Math.min(EVENTS_PER_READ, next - from)
    const keys = Array.from({ length }, (_, index) => valueKey.event(loopId, from + index))
    const values = await store.readValues(keys)
    events.push(...keys.map((key) => parseValue<StoredEvent>(values.get(key)) ?? lost))
  }
  return events
}

async function readOn(
  events: StoredEvent[],
  fields: Record<string, unknown>,
  layout: Layout,
  wholeText: (index: number) => Promise<string | undefined>,
  seen: Set<number>,
): Promise<ToolOutcome> {
  const offset = Number(fields.offset ?? 0)
  const isWithin = (length: number): boolean =>
    Number.isInteger(offset) && offset >= 0 && offset < length
  if (fields.source == null && events.length > 1) {
    if (!isWithin(events.length))
      return { ok: false, text: `"offset" is from 0 to ${events.length - 1}.` }
    if (layout.mayListMore)
      noteSeen(seen, offset, fitting(events.slice(offset), layout.room).length)
    return { ok: true, text: listEvents(events, offset, layout, true) }
  }
  const source = Number(fields.source ?? 1)
  const event = events[source - 1]
  if (!event) return { ok: false, text: `"source" is from 1 to ${events.length}.` }
  const text =
    (event.length > event.text.length && (await wholeText(source - 1))) || event.text || '(empty)'
  if (!isWithin(text.length))
    return { ok: false, text: `"offset" is from 0 to ${text.length - 1}.` }
  seen.add(source - 1)
  return { ok: true, text: eventPage(source, text, offset, layout.room) }
}
