import { liveLoop, resolveLoop } from '../core/loops/loop.ts'
import type { Loop } from '../core/loops/types.ts'
import { viewOf } from '../core/loops/view.ts'
import type { SessionSnapshot } from '../core/session/types.ts'
import { readEndedLoop } from '../core/session/upgrade.ts'
import type { LoopListQuery, LoopPage } from '../ports/events.ts'
import type { LoopQuery } from '../ports/store.ts'
import { checkId, clean } from '../text/strings.ts'
import { badCursor, pageSize } from './journal.ts'
import { relistOldSessions } from './relist.ts'
import type { Runtime } from './runtime.ts'
import { cursorOf, loadSnapshots, readCursor } from './snapshots.ts'

export async function listLoops(runtime: Runtime, query: LoopListQuery): Promise<LoopPage> {
  const { store } = runtime
  const { state, cursor, sessionId } = query
  const limit = pageSize(query, 100)
  const filter = {
    sessionId: sessionId === undefined ? sessionId : checkId(sessionId, 'session id'),
    search: clean(query.search ?? '')
      .trim()
      .toLowerCase(),
  }
  const after = cursor === undefined ? cursor : positionOf(cursor, state)
  await relistOldSessions(runtime)
  const found = await store.listLoops({
    ...filter,
    state: state ?? 'live',
    after,
    limit: limit + 1,
  })
  const rows = found.slice(0, limit)
  const snapshots = await loadSnapshots(
    runtime,
    rows.map((row) => row.sessionId),
  )
  const loops = rows.flatMap((row) => {
    const snapshot = snapshots.get(row.sessionId)
    const loop = snapshot && (readEndedLoop(row.data) ?? liveLoop(snapshot.session, row.id))
    return loop ? [viewOf(snapshot, loop)] : []
  })
  const last = found.length > limit && rows.at(-1)
  const next = last
    ? cursorOf(last.sessionId, state === 'ended' ? String(last.endedAt) : last.name, last.id)
    : null
  // Counting reads every loop, so the plain list does without.
  if (!state) return { loops, next }
  const totals = { active: 0, paused: 0, ended: 0, all: 0 }
  for (const { state: counted, total } of await store.countLoops(filter)) {
    totals[counted] = total
    totals.all += total
  }
  return { loops, next, totals }
}

function positionOf(cursor: string, state: LoopListQuery['state']): LoopQuery['after'] {
  const [sessionId = '', place = '', id = ''] = readCursor(cursor, 3)
  if (state !== 'ended') return [sessionId, place, id]
  if (!/^\d{1,15}$/.test(place)) throw badCursor()
  return [sessionId, Number(place), id]
}

/** An id also finds an ended loop whose name another has taken. */
export async function findLoop(
  { store }: Runtime,
  { id: sessionId, session }: SessionSnapshot,
  { name, id }: { name?: string; id?: string },
): Promise<Loop | undefined> {
  if (id === undefined) return resolveLoop(session, name)
  const kept = [...session.loops, ...session.ended].find((loop) => loop.id === id)
  if (kept) return kept
  const [row] = await store.listLoops({
    sessionId,
    id: checkId(id, 'loop id'),
    state: 'ended',
    limit: 1,
  })
  return readEndedLoop(row?.data)
}
