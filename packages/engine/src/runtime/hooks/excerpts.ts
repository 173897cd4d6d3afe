import type { EventRange, StoredEvent } from '../../core/hooks/types.ts'
import type { Loop } from '../../core/loops/types.ts'
import { parseValue, valueKey } from '../../core/session/session.ts'
import type { Page } from '../../ports/events.ts'
import type { EventExcerpt, EventPage } from '../../ports/hooks.ts'
import { limits } from '../../ports/limits.ts'
import { clip, iso } from '../../text/strings.ts'
import { badCursor, pageSize } from '../journal.ts'
import type { Runtime } from '../runtime.ts'

const WAITING = { events: 100, charactersEach: 4000 }
/** Shared by the events of one tick. */
const HISTORY_CHARACTERS = 8000

/** One page of the events that no tick has finished with, oldest first. */
export async function waitingEvents(runtime: Runtime, loop: Loop, page: Page): Promise<EventPage> {
  if (page.cursor !== undefined && !/^\d{1,15}$/.test(page.cursor)) throw badCursor()
  if (!loop.events) return { events: [], next: null }
  const first = Math.max(loop.events.first, Number(page.cursor ?? 0))
  const size = Math.min(pageSize(page, WAITING.events), WAITING.events)
  const next = Math.min(first + size, loop.events.next)
  return {
    events: await readExcerpts(runtime, loop.id, { first, next }, WAITING.charactersEach),
    next: next < loop.events.next ? String(next) : null,
  }
}

/** What a tick's entry in the history keeps of its events, which are deleted when it has finished. */
export function eventsForHistory(
  runtime: Runtime,
  loopId: string,
  { first, next }: EventRange,
): Promise<EventExcerpt[]> {
  const length = Math.min(next - first, limits.eventsInHistory)
  const share = Math.floor(HISTORY_CHARACTERS / length)
  return readExcerpts(runtime, loopId, { first, next: first + length }, share)
}

async function readExcerpts(
  { store }: Runtime,
  loopId: string,
  { first, next }: EventRange,
  characters: number,
): Promise<EventExcerpt[]> {
  if (next <= first) return []
  const keys = Array.from({ length: next - first }, (_, n) => valueKey.event(loopId, first + n))
  const values = await store.readValues(keys)
  return keys.flatMap((key) => {
    // A tick may have finished with it since the loop was read.
    const event = parseValue<StoredEvent>(values.get(key))
    if (!event) return []
    const { at, name, text, length } = event
    return { at: iso(at), name, text: clip(text, characters), length }
  })
}
