import { rowOf } from '../../core/reconcile/reconcile.ts'
import { newSession, valueKey } from '../../core/session/session.ts'
import type { SessionTx } from '../../core/session/tx.ts'
import { addTotals, noTotals, USER_FIELDS } from '../../core/spending/days.ts'
import { spendingDay } from '../../core/spending/today.ts'
import type { Changes } from '../../ports/store.ts'
import { NO_PARTS, type Parts, writeDocument } from '../documents.ts'
import { addListings, type Listed } from './listings.ts'

/** A session in a round, with what it was before. */
export interface LoadedSession {
  tx: SessionTx
  state: string
  /** `addChanges` brings them up to date. */
  parts: Parts
  /** Undefined if its listings are unknown. */
  listed: Listed | undefined
  /** It has no row. */
  isNew: boolean
  wasDue: boolean
}

export function noChanges(): Changes {
  return {
    erased: [],
    sessions: [],
    activity: [],
    loops: [],
    journal: [],
    files: [],
    values: [],
    listings: [],
    usage: [],
    renames: [],
    signals: {},
  }
}

export function addChanges(changes: Changes, loaded: LoadedSession): void {
  const { tx, listed, wasDue } = loaded
  const { id: sessionId, session } = tx
  const isErased = tx.erased.length > 0
  const document = writeDocument(sessionId, session, isErased ? NO_PARTS : loaded.parts)
  const row = rowOf(sessionId, session, document.state)
  loaded.parts = document.parts
  changes.values.push(...document.values)
  const state = isErased
    ? JSON.stringify({ ...newSession(sessionId, tx.now), historyId: session.historyId })
    : loaded.state
  // A session in which anything happened has a row, even if its state is still that of a new one.
  const hasRow = (wasDue && !isErased) || row.state !== state || tx.journal.length > 0
  if (hasRow) changes.sessions.push(row)
  if (hasRow) addListings(changes, tx, isErased || loaded.isNew ? undefined : listed)
  if (isErased) {
    changes.erased.push(...tx.erased)
    changes.signals.erased = changes.erased
  }
  for (const entry of tx.journal) changes.journal.push(entry)
  if (!isErased) changes.files.push(...tx.fileParts)
  for (const write of tx.writes) {
    const owner = ownerOf(write.key, session.movedTo ?? sessionId)
    // What comes too late for an erased session is not kept for it.
    if (owner && !hasRow && (isErased || loaded.isNew)) continue
    // Sessions of one agent share a key: each writes the value that it has at the end.
    changes.values.push({
      ...write,
      value: tx.context.values.get(write.key) ?? null,
      sessionId: owner,
    })
  }
  if (tx.inherits) changes.renames.push({ from: tx.inherits, to: sessionId })
  for (const effect of tx.effects) {
    if (effect.type !== 'abort' && effect.type !== 'begin' && effect.type !== 'steer') continue
    changes.signals[effect.type] = [...(changes.signals[effect.type] ?? []), effect.turnId]
  }
  const { turns, tokens, cost, savedTokens, savedCost } = tx.usage
  if (turns + tokens + cost + savedTokens + savedCost === 0) return
  const total = changes.usage[0] ?? { day: spendingDay(tx.now, tx.config), ...noTotals() }
  addTotals(total, tx.usage)
  changes.usage[0] = total
  for (const share of tx.userUsage) {
    changes.userUsage ??= []
    const known = changes.userUsage.find(({ user }) => user === share.user)
    if (known) for (const field of USER_FIELDS) known[field] += share[field]
    else changes.userUsage.push({ ...share, day: total.day })
  }
}

/** An agent's settings go with the session of its name, not with one that shares them. */
function ownerOf(key: string, writer: string): string | undefined {
  const prefix = valueKey.outerLoop('')
  return key.startsWith(prefix) ? key.slice(prefix.length) : writer || undefined
}

export function withUniqueValues(changes: Changes): Changes {
  return {
    ...changes,
    values: [...new Map(changes.values.map((value) => [value.key, value])).values()],
  }
}
