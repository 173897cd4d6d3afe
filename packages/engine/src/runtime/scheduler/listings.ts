import { needsListener } from '../../core/hooks/hook.ts'
import { haltOf, isActive, isTicking, searchText } from '../../core/loops/loop.ts'
import type { Loop } from '../../core/loops/types.ts'
import { ATTENTION_LISTS, isOnList } from '../../core/reconcile/attention.ts'
import { lastUsedAt } from '../../core/reconcile/erase.ts'
import { loopOf, requestsOf } from '../../core/session/session.ts'
import type { SessionTx } from '../../core/session/tx.ts'
import type { Session } from '../../core/session/types.ts'
import type { Changes, ListName, LoopRow, LoopState } from '../../ports/store.ts'

/** All of a session that its lists depend on. A tick changes none of it, and so writes no list. */
export interface Listed {
  attendedAt: number
  lists: ListName[]
  loops: { id: string; name: string; prompt: string; state: LoopState }[]
  /** The loop whose turn runs: that is counted also if the loop ends meanwhile. */
  tickingId: string | undefined
}

const LISTS: ListName[] = ['loops', 'approvals', 'listeners', 'chains', ...ATTENTION_LISTS]

export function belongsOn(session: Session, list: ListName): boolean {
  if (list === 'loops') return session.loops.length > 0
  if (list === 'approvals') return requestsOf(session).length > 0
  if (list === 'listeners') return session.loops.some(needsListener)
  if (list === 'chains') return session.chain !== undefined
  return isOnList(session, list)
}

export function listedAs(session: Session): Listed {
  return {
    attendedAt: session.attendedAt,
    lists: LISTS.filter((list) => belongsOn(session, list)),
    loops: session.loops.map((loop) => {
      const { id, name, prompt } = loop
      return { id, name, prompt, state: stateOf(session, loop) }
    }),
    tickingId: loopOf(session.running?.job)?.id,
  }
}

function stateOf(session: Session, loop: Loop): LoopState {
  const awaitsApproval =
    session.approvals.some(({ job }) => loopOf(job)?.id === loop.id) ||
    (isTicking(session, loop) && session.running?.awaitsApproval)
  return !isActive(loop) || awaitsApproval ? 'paused' : 'active'
}

type Outcome = Pick<SessionTx, 'id' | 'now' | 'session' | 'journal' | 'ended'>

/** For a session whose row is written. Without `before`, all of its lists are. */
export function addListings(changes: Changes, tx: Outcome, before: Listed | undefined): void {
  const { session } = tx
  const hasLoops = session.loops.length > 0
  const rows = changedLoops(tx, before)
  changes.loops.push(...rows)
  for (const list of LISTS) {
    const belongs = belongsOn(session, list)
    if (belongs !== before?.lists.includes(list))
      changes.listings.push({ list, sessionId: tx.id, search: belongs ? '' : null })
  }

  const hasNews = tx.journal.length > 0 && (!hasLoops || session.attendedAt === tx.now)
  const isUsed = before && (hasNews || rows.length > 0 || session.attendedAt !== before.attendedAt)
  if (session.movedTo || (before && !isUsed)) return
  const lastAt = isUsed ? tx.now : lastUsedAt(session)
  changes.activity.push({ sessionId: tx.id, lastAt, hasLoops })
}

function changedLoops(tx: Outcome, before: Listed | undefined): LoopRow[] {
  const { session } = tx
  const sessionId = session.movedTo ?? tx.id
  const rowOf = (loop: Loop, state: LoopState): LoopRow => ({
    sessionId,
    id: loop.id,
    name: loop.name,
    state,
    search: searchText(sessionId, loop),
    endedAt: state === 'ended' ? (haltOf(loop)?.at ?? tx.now) : null,
    data: state === 'ended' ? JSON.stringify(loop) : null,
  })
  const rows: LoopRow[] = []
  for (const [index, loop] of session.loops.entries()) {
    const state = stateOf(session, loop)
    const inPlace = before?.loops[index]
    const was = inPlace?.id === loop.id ? inPlace : before?.loops.find(({ id }) => id === loop.id)
    if (was?.state !== state || was.name !== loop.name || was.prompt !== loop.prompt)
      rows.push(rowOf(loop, state))
  }
  const recounted = session.ended.filter(({ id }) => !before || id === before.tickingId)
  for (const loop of new Set([...tx.ended, ...recounted])) rows.push(rowOf(loop, 'ended'))
  return rows
}
