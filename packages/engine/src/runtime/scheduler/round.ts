import { claimLogs, claimMeasuring } from '../../core/chains/stop.ts'
import { claimDraft } from '../../core/commands/drafts.ts'
import { CONTINUATION_LANE, claimHostTurn, startTurn } from '../../core/jobs/queue.ts'
import { claimRead } from '../../core/jobs/read.ts'
import { claimForwards } from '../../core/outbox/forwards.ts'
import { claimDelivery } from '../../core/outbox/outbox.ts'
import { refreshStatuses } from '../../core/progress/status.ts'
import { quarantineSession } from '../../core/reconcile/quarantine.ts'
import { reconcile } from '../../core/reconcile/reconcile.ts'
import { newSession, valueKey } from '../../core/session/session.ts'
import { SessionTx, type TxContext } from '../../core/session/tx.ts'
import { LoopgateError, messageOf } from '../../ports/errors.ts'
import type { Changes, StoredSession, Transaction } from '../../ports/store.ts'
import { readSpentByAll } from '../daily-limits.ts'
import { type Document, NO_PARTS, readDocuments, type UnreadableDocument } from '../documents.ts'
import { addChanges, type LoadedSession, noChanges, withUniqueValues } from './changes.ts'
import type { DueScan } from './due-times.ts'
import { listedAs } from './listings.ts'
import { type Operation, type Outcome, RuleFault } from './operation.ts'

/** What earlier rounds found out. */
export interface RoundCache {
  /** Sessions on which a rule throws, with the error. */
  broken: Map<string, string>
  /** Sessions as they were last stored, so that they need not be read. Only a sole writer can know that. */
  claimed: Map<string, Document>
}

/** One commit: locks the sessions concerned, applies the rules to them and gathers the changes. */
export class Round {
  readonly outcomes: Outcome[] = []
  readonly found = { wakes: 0, turns: 0, userTurns: 0 }
  readonly #loaded = new Map<string, LoadedSession>()
  readonly #context: TxContext
  readonly #cache: RoundCache

  constructor(context: TxContext, cache: RoundCache) {
    this.#context = context
    this.#cache = cache
  }

  /** After the commit: keeps the sessions with work in flight, whose next round is near. */
  cacheClaimed({ sessions: rows, erased }: Changes): void {
    for (const id of erased) this.#cache.claimed.delete(id)
    for (const { id, state, claimed } of rows) {
      const { tx, parts } = this.#loaded.get(id) as LoadedSession
      if (claimed) this.#cache.claimed.set(id, { id, state, session: tx.session, parts })
      else this.#cache.claimed.delete(id)
    }
  }

  get txs(): SessionTx[] {
    return Array.from(this.#loaded.values(), ({ tx }) => tx)
  }

  async decide(transaction: Transaction, operations: Operation[], scan: DueScan): Promise<Changes> {
    await this.#lock(
      transaction,
      operations.flatMap((op) => [op.sessionId].concat(op.otherId ?? [], op.moreIds ?? [])),
    )
    for (const { othersDueAt: at } of operations) {
      if (!at) continue
      const rows = await transaction.lockDue('turnAt', at, at, Number.MAX_SAFE_INTEGER)
      await this.#load(transaction, rows)
    }
    const starters = await this.#lockDue(transaction, scan)
    await this.#read(transaction, operations, starters)

    this.#forEach(({ tx }) => reconcile(tx))
    for (const operation of operations) this.outcomes.push(this.#apply(operation))
    const changes = noChanges()
    const erased = this.txs.flatMap((tx) => tx.erased)
    this.#forEach((loaded) => {
      const { tx } = loaded
      if (tx.session.movedTo && erased.includes(tx.id)) return
      // Another session's turn may have used up the daily budget in this very round.
      if (tx.spentByAll) reconcile(tx)
      claimMeasuring(tx)
      claimHostTurn(tx)
      if (starters.has(tx.id)) startTurn(tx)
      for (const loop of tx.session.loops) if (loop.watch) claimRead(tx, loop, loop.watch)
      claimDraft(tx)
      claimDelivery(tx)
      claimForwards(tx)
      claimLogs(tx)
      refreshStatuses(tx)
      addChanges(changes, loaded)
    })
    return withUniqueValues(changes)
  }

  async #lock(transaction: Transaction, wanted: string[]): Promise<void> {
    const ids = [...new Set(wanted)].filter((id) => !this.#loaded.has(id))
    if (ids.length === 0) return
    const cold: string[] = []
    for (const id of ids) {
      const claimed = this.#cache.claimed.get(id)
      if (claimed) this.#add(claimed)
      else cold.push(id)
    }
    if (cold.length > 0) await this.#load(transaction, await transaction.lock(cold))
    const moved: string[] = []
    for (const id of ids) {
      const { movedTo } = (this.#loaded.get(id) ?? this.#create(id)).tx.session
      if (movedTo) moved.push(movedTo)
    }
    await this.#lock(transaction, moved)
  }

  /** Returns the sessions that may start a turn. */
  async #lockDue(
    transaction: Transaction,
    { wakes, turns, turnsFrom, userTurns }: DueScan,
  ): Promise<Set<string>> {
    const { now } = this.#context
    const waking = wakes > 0 ? await transaction.lockDue('wakeAt', 0, now, wakes) : []
    const starting = turns > 0 ? await transaction.lockDue('turnAt', turnsFrom, now, turns) : []
    const users =
      userTurns > 0
        ? await transaction.lockDue(
            'turnAt',
            Number.MIN_SAFE_INTEGER,
            CONTINUATION_LANE - 1,
            userTurns,
          )
        : []
    for (const rows of [waking, starting, users]) {
      await this.#load(transaction, rows)
      for (const { id } of rows) (this.#loaded.get(id) as LoadedSession).wasDue = true
    }
    this.found.wakes = waking.length
    this.found.turns = starting.length
    this.found.userTurns = users.length
    return new Set([...starting, ...users].map(({ id }) => id))
  }

  async #read(
    transaction: Transaction,
    operations: Operation[],
    starters: Set<string>,
  ): Promise<void> {
    const keys = new Set<string>()
    for (const operation of operations) {
      const { session } = this.#txOf(operation.sessionId)
      for (const key of operation.reads ?? []) keys.add(key)
      session.agentId = operation.agentId ?? session.agentId
      if (!operation.routine) keys.add(valueKey.outerLoop(session.agentId))
    }
    for (const { tx } of this.#loaded.values()) {
      const { chain, queue, running, agentId, loops } = tx.session
      if (loops.some(({ expect }) => expect)) keys.add(valueKey.uptime)
      if (
        starters.has(tx.id) ||
        chain ||
        queue.length > 0 ||
        (running && running.job?.kind !== 'tick')
      )
        keys.add(valueKey.outerLoop(agentId))
    }
    const { values, liveWorkers, config, now } = this.#context
    this.#context.spentByAll = await readSpentByAll(transaction, config, now)
    if (keys.size > 0)
      for (const [key, value] of await transaction.readValues([...keys])) values.set(key, value)
    // Only after the locks: a claim seen here was then made by a worker that this list knows.
    if (operations.some((op) => op.checksClaims))
      liveWorkers.push(...(await transaction.liveWorkers()))
  }

  #apply(operation: Operation): Outcome {
    const tx = this.#txOf(operation.sessionId)
    const other = operation.otherId ? this.#txOf(operation.otherId) : tx
    const loaded = this.#loaded.get(tx.id) as LoadedSession
    const isGone = tx.id !== '' && (loaded.isNew || tx.erased.length > 0)
    if (operation.isResult && isGone) return { value: undefined }
    try {
      const value = operation.apply(tx, other, (id) => this.#txOf(id))
      for (const id of operation.moreIds ?? []) reconcile(this.#txOf(id))
      if (other !== tx) reconcile(tx)
      reconcile(other)
      return { value }
    } catch (error) {
      if (error instanceof LoopgateError) return { error }
      throw new RuleFault(operation.checksClaims ? tx.id : operation, error)
    }
  }

  #forEach(rule: (loaded: LoadedSession) => void): void {
    for (const loaded of this.#loaded.values()) {
      try {
        rule(loaded)
      } catch (error) {
        throw new RuleFault(loaded.tx.id, error)
      }
    }
  }

  #txOf(id: string): SessionTx {
    const { tx } = this.#loaded.get(id) ?? this.#create(id)
    return tx.session.movedTo ? this.#txOf(tx.session.movedTo) : tx
  }

  #create(id: string): LoadedSession {
    const session = newSession(id, this.#context.now)
    const loaded = this.#add({ id, state: JSON.stringify(session), session, parts: NO_PARTS })
    loaded.isNew = true
    return loaded
  }

  async #load(transaction: Transaction, rows: StoredSession[]): Promise<void> {
    const unseen = rows.filter(({ id }) => !this.#loaded.has(id))
    for (const document of await readDocuments(transaction, unseen)) {
      const fault = this.#cache.broken.get(document.id)
      try {
        if (fault !== undefined) this.#quarantine({ ...document, fault })
        else if ('fault' in document) this.#quarantine(document)
        else this.#add(document)
      } catch (error) {
        this.#quarantine({ ...document, fault: messageOf(error) })
      }
    }
  }

  /** Keeps the row's text under a key of its own, and lets the session begin anew. */
  #quarantine({ id, state, fault }: UnreadableDocument): void {
    const session = newSession(id, this.#context.now)
    const loaded = this.#add({ id, state, session, parts: NO_PARTS })
    loaded.listed = undefined
    quarantineSession(loaded.tx, state, fault)
  }

  #add({ id, state, session, parts }: Document): LoadedSession {
    const loaded: LoadedSession = {
      tx: new SessionTx(id, session, this.#context),
      state,
      parts,
      listed: listedAs(session),
      isNew: false,
      wasDue: false,
    }
    this.#loaded.set(id, loaded)
    return loaded
  }
}
