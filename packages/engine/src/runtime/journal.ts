import { tickTopic } from '../core/loops/loop.ts'
import type { Loop } from '../core/loops/types.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { ChainLog, EngineEvent, EventBody, Page, Run } from '../ports/events.ts'
import type { JournalRow, Store } from '../ports/store.ts'
import type { Runtime } from './runtime.ts'

const FOLLOW_PAGE = 100
/** What a reader that stalls can keep in memory, give or take one event. */
const FOLLOW_BYTES = 128 * 1024
const LARGEST_PAGE = 1000
const LOOP_DEFAULTS = {
  model: null,
  fresh: false,
  cost: null,
  costPartial: false,
  savedCost: null,
  grants: [],
}

type DataOf<Type> = Extract<EventBody, { type: Type }>['data']

/** Undefined for a damaged row, so that it hides no other. */
function eventOf({ id, sessionId, data }: JournalRow): EngineEvent | undefined {
  try {
    const body: EventBody = JSON.parse(data)
    if (body.type === 'message') body.data.id = id
    // Version 1 stored none of these.
    if (body.type === 'run') body.data.cost ??= null
    if (body.type === 'loop') body.data = { ...LOOP_DEFAULTS, ...body.data }
    return body.data && { ...body, id, sessionId }
  } catch {
    return undefined
  }
}

export function pageSize(page: Page | undefined, usual: number): number {
  return Math.min(Math.max(Math.trunc(page?.limit ?? usual) || usual, 1), LARGEST_PAGE)
}

export function badCursor(): LoopgateError {
  return new LoopgateError(
    'invalid_request',
    'The cursor must be the "next" value of an earlier page.',
  )
}

/** One page of a topic, newest first. */
export async function readTopic<Type extends EventBody['type']>(
  store: Store,
  query: { type: Type; topic?: string; sessionId?: string; cursor?: string; limit: number },
): Promise<{ items: DataOf<Type>[]; next: string | null }> {
  const { rows, next } = await readPage(store, { ...query, topic: query.topic ?? query.type })
  return { items: rows.flatMap((row) => eventOf(row)?.data ?? []) as DataOf<Type>[], next }
}

async function readPage(
  store: Store,
  { topic, sessionId, cursor, limit }: Page & { topic: string; sessionId?: string; limit: number },
): Promise<{ rows: JournalRow[]; next: string | null }> {
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw badCursor()
  const before = cursor === undefined ? undefined : Number(cursor)
  const found = await store.readJournal({ sessionId, topic, before, limit: limit + 1 })
  const rows = found.slice(0, limit)
  return { rows, next: found.length > limit ? String(rows.at(-1)?.id) : null }
}

/** A log is stored again when its last continuation finishes after the stop, and only the later one counts. */
export async function readChains(
  store: Store,
  query: { sessionId?: string; cursor?: string; limit: number },
): Promise<{ items: ChainLog[]; next: string | null }> {
  const isReplaced = async (row: JournalRow, log: ChainLog): Promise<boolean> => {
    const isUnfinished = log.iterations.some(({ result }) => result === 'running')
    if (!isUnfinished && !log.changes?.isPending) return false
    const later = { sessionId: row.sessionId, topic: 'chain', after: row.id, limit: 1 }
    const [following] = await store.readJournal(later)
    const event = following && eventOf(following)
    return event?.type === 'chain' && event.data.chainId === log.chainId
  }
  const { rows, next } = await readPage(store, { topic: 'chain', ...query })
  const items: ChainLog[] = []
  for (const row of rows) {
    const event = eventOf(row)
    if (event?.type === 'chain' && !(await isReplaced(row, event.data))) items.push(event.data)
  }
  return { items, next }
}

/** The latest log of an ended chain. */
export async function findChain(
  store: Store,
  sessionId: string,
  chainId: string,
): Promise<ChainLog | undefined> {
  let cursor: string | undefined
  do {
    const { items, next } = await readTopic(store, { type: 'chain', sessionId, cursor, limit: 20 })
    const log = items.find((each) => each.chainId === chainId)
    if (log) return log
    cursor = next ?? undefined
  } while (cursor)
  return undefined
}

/** When the last turn that used tokens ended, if it is among the latest events. */
export async function lastSpentAt(store: Store): Promise<number | undefined> {
  const rows = await store.readJournal({ limit: LARGEST_PAGE })
  return rows.find((row) => {
    const event = eventOf(row)
    return event?.type === 'run' && event.data.tokens > 0
  })?.at
}

export async function ticksOf(
  { store }: Runtime,
  sessionId: string,
  loop: Loop,
  page: Page,
): Promise<{ runs: Run[]; next: string | null }> {
  const query = {
    topic: tickTopic(loop.id),
    sessionId,
    cursor: page.cursor,
    limit: pageSize(page, 50),
  }
  const { items, next } = await readTopic(store, { type: 'run', ...query })
  return { runs: items, next }
}

export async function lastEventId(store: Store): Promise<number> {
  const [last] = await store.readJournal({ limit: 1 })
  return last?.id ?? 0
}

export async function* followJournal(
  { store, notifier, stopped }: Runtime,
  { after, sessionId, signal }: { after: number; sessionId?: string; signal: AbortSignal },
): AsyncGenerator<EngineEvent> {
  let cursor = after
  for await (const _change of notifier.changes(sessionId, [signal, stopped])) {
    let rows: JournalRow[]
    do {
      rows = await store.readJournal({
        sessionId,
        after: cursor,
        limit: FOLLOW_PAGE,
        bytes: FOLLOW_BYTES,
      })
      for (const row of rows) {
        const event = eventOf(row)
        if (event) yield event
        if (signal.aborted || stopped.aborted) return
        cursor = row.id
      }
    } while (rows.length === FOLLOW_PAGE || bytesOf(rows) >= FOLLOW_BYTES)
  }
}

function bytesOf(rows: JournalRow[]): number {
  return rows.reduce((sum, { data }) => sum + Buffer.byteLength(data), 0)
}
