import { setImmediate as nextMacrotask } from 'node:timers/promises'
import { valueKey } from '../../core/session/session.ts'
import type { SessionTx, TxContext } from '../../core/session/tx.ts'
import { backoff, type Clock, MINUTE, SECOND, sleep } from '../../ports/clock.ts'
import type { EngineConfig } from '../../ports/config.ts'
import { LoopgateError, messageOf } from '../../ports/errors.ts'
import type { Logger } from '../../ports/logger.ts'
import type { Store } from '../../ports/store.ts'
import { noChanges } from './changes.ts'
import { type Capacity, type DueScan, DueTimes } from './due-times.ts'
import { type Operation, RuleFault } from './operation.ts'
import { Round, type RoundCache } from './round.ts'

export interface SchedulerParts {
  store: Store
  clock: Clock
  config: EngineConfig
  logger: Logger
  context(): TxContext
  freeCapacity(): Capacity
  committed(txs: SessionTx[], changed: Set<string>): void
  /** The operations that free lost claims. */
  recovery(): Promise<Operation[]>
  prune(before: number): Promise<void>
}

interface Pending {
  operation: Operation
  resolve(value: unknown): void
  reject(error: unknown): void
}

/** Bounds a round's time, and so how long a command can wait. */
const OPERATIONS_PER_ROUND = 500
const NO_SCAN: DueScan = { wakes: 0, turns: 0, turnsFrom: -1, userTurns: 0 }
/** A small write, since a store on a full disk still reads. */
const PROBE: Operation = { sessionId: '', apply: (tx) => tx.write(valueKey.probe, tx.now) }

/**
 * The one writer of this process. All that was asked since the last commit, and all that has come
 * due, goes into the next: the busier it is, the less each thing costs.
 */
export class Scheduler {
  readonly #parts: SchedulerParts
  readonly #dueTimes = new DueTimes()
  readonly #cache: RoundCache = { broken: new Map(), claimed: new Map() }
  readonly #closed = new AbortController()
  readonly #erasureListeners = new Set<(sessionIds: string[]) => void>()
  #pending: Pending[] = []
  #worker: Promise<void> | undefined
  #cancelTimer: (() => void) | undefined
  #isStarted = false
  #mustCheckClaims = false
  #isRetryTimer = false
  #failure: { cause: string; attempts: number; isBackingOff: boolean } | undefined

  constructor(parts: SchedulerParts) {
    this.#parts = parts
  }

  /** Why the last attempt on the store failed, if it did. */
  get problem(): string | undefined {
    if (this.#closed.signal.aborted || !this.#isStarted) return 'The engine is not running.'
    return this.#failure?.cause
  }

  get isStarted(): boolean {
    return this.#isStarted
  }

  /** Whether a tick that is due must wait for capacity. Other workers may have some. */
  get isFull(): boolean {
    return this.#isStarted && this.#parts.freeCapacity().anyTurns === 0
  }

  /** For what is kept of a session outside the store. It also hears what other workers erase. */
  onErased(listener: (sessionIds: string[]) => void): () => void {
    this.#erasureListeners.add(listener)
    return () => void this.#erasureListeners.delete(listener)
  }

  reportErased(sessionIds: string[]): void {
    if (sessionIds.length > 0) for (const listener of this.#erasureListeners) listener(sessionIds)
  }

  /** Frees what a crash left, and only then begins on what is due. */
  async start(): Promise<void> {
    await Promise.all((await this.#parts.recovery()).map((operation) => this.submit(operation)))
    this.#isStarted = true
    this.wake()
  }

  /** Resolves once the operation is stored. */
  submit<T>(operation: Operation<T>): Promise<T> {
    if (this.#closed.signal.aborted) {
      return Promise.reject(
        new LoopgateError('store_unavailable', 'Loopgate is shutting down. Try again shortly.'),
      )
    }
    return new Promise<T>((resolve, reject) => {
      this.#pending.push({ operation, resolve, reject })
      this.wake()
    })
  }

  /** For a result that exists only in memory: keeps trying while the store is away, and never rejects. */
  async persist(operation: Operation): Promise<void> {
    const { signal } = this.#closed
    while (!signal.aborted) {
      try {
        await this.submit({ ...operation, isResult: true })
        return
      } catch (error) {
        if (!(error instanceof LoopgateError)) return this.recheckClaims()
        await sleep(this.#parts.clock, SECOND, signal)
      }
    }
  }

  /** Another worker has written. */
  refresh(): void {
    this.#dueTimes.invalidate()
    this.wake()
  }

  recheckClaims(): void {
    this.#mustCheckClaims = true
    this.refresh()
  }

  wake(): void {
    if (!this.#closed.signal.aborted) this.#worker ??= this.#work()
  }

  async settled(): Promise<void> {
    do {
      await this.#worker
      await nextMacrotask()
    } while (this.#worker)
  }

  /** Stores what was already asked, and takes no more. */
  async close(): Promise<void> {
    this.#isStarted = false
    await this.settled()
    this.#closed.abort()
    this.#cancelTimer?.()
  }

  async #work(): Promise<void> {
    do {
      // Lets input in, and lets libSQL free its native memory.
      await nextMacrotask()
    } while ((await this.#advance()) || this.#needsMaintenance())
    this.#worker = undefined
    this.#setTimer()
  }

  get #isActive(): boolean {
    return this.#isStarted && !this.#failure?.isBackingOff
  }

  #needsMaintenance(): boolean {
    return (
      this.#pending.length > 0 ||
      (this.#isActive && (this.#mustCheckClaims || this.#dueTimes.isStale))
    )
  }

  /** Returns whether it made a round. */
  async #advance(): Promise<boolean> {
    const { clock } = this.#parts
    try {
      if (this.#isActive) await this.#maintain()
    } catch (error) {
      this.#fail(error)
    }
    const scan = this.#isActive
      ? this.#dueTimes.scan(clock.now(), this.#parts.freeCapacity())
      : NO_SCAN
    if (this.#pending.length + scan.wakes + scan.turns + scan.userTurns === 0) return false
    await this.#commit(this.#pending.splice(0, OPERATIONS_PER_ROUND), scan)
    return true
  }

  async #maintain(): Promise<void> {
    const { store, clock, config } = this.#parts
    if (this.#mustCheckClaims) {
      this.#mustCheckClaims = false
      const ignore = (): void => {}
      for (const operation of await this.#parts.recovery()) {
        this.#pending.push({ operation, resolve: ignore, reject: ignore })
      }
      if (this.#failure) this.#pending.push({ operation: PROBE, resolve: ignore, reject: ignore })
    }
    if (!this.#dueTimes.isStale) return
    this.#dueTimes.isStale = false
    this.#dueTimes.learn(await store.nextDue(), clock.now())
    if (!this.#dueTimes.needsPruning(clock.now(), config.retentionMs)) return
    await this.#parts.prune(clock.now() - config.retentionMs)
    // A command reads before it is submitted, and would otherwise wait for one more step.
    await nextMacrotask()
    this.#dueTimes.isStale = true
  }

  async #commit(batch: Pending[], scan: DueScan): Promise<void> {
    const context = this.#parts.context()
    const round = new Round(context, this.#cache)
    const operations = batch.map(({ operation }) => operation)
    let changes = noChanges()
    try {
      await this.#parts.store.transact(async (transaction) => {
        changes = await round.decide(transaction, operations, scan)
        return changes
      })
    } catch (error) {
      // The round has edited them.
      this.#cache.claimed.clear()
      if (error instanceof RuleFault) return this.#isolate(error, batch)
      const refusal = this.#fail(error)
      for (const { reject } of batch) reject(refusal)
      return
    }
    const { sessions: rows, erased } = changes
    this.#cache.broken.clear()
    if (!this.#parts.store.shared) round.cacheClaimed(changes)
    if (this.#failure && !this.#failure.isBackingOff) {
      this.#parts.logger.info({}, 'the store works again')
      this.#failure = undefined
    }
    this.#dueTimes.committed(scan, round.found, rows, context.now)
    const { txs } = round
    for (const { effects } of txs) {
      for (const effect of effects)
        if (effect.type === 'run') this.#dueTimes.turnStarted(effect.plan.turn.job.kind === 'tick')
    }
    this.#parts.committed(txs, new Set(rows.map(({ id }) => id).concat(erased)))
    this.reportErased(erased)
    round.outcomes.forEach((outcome, index) => {
      if ('error' in outcome) batch[index]?.reject(outcome.error)
      else batch[index]?.resolve(outcome.value)
    })
  }

  #isolate({ culprit, cause, message }: RuleFault, batch: Pending[]): void {
    const sessionId = typeof culprit === 'string' ? culprit : culprit.sessionId
    this.#parts.logger.error({ sessionId, err: cause }, 'a rule failed')
    const isHopeless = ({ operation }: Pending): boolean =>
      operation === culprit || (operation.sessionId === culprit && this.#cache.broken.has(culprit))
    for (const pending of batch) if (isHopeless(pending)) pending.reject(cause)
    this.#pending = [...batch.filter((pending) => !isHopeless(pending)), ...this.#pending]
    if (typeof culprit === 'string') this.#cache.broken.set(culprit, message)
  }

  /** Rests from due work for a while. A commit that failed may still have happened, so claims are checked after. */
  #fail(error: unknown): LoopgateError {
    const cause = messageOf(error)
    if (!this.#failure) this.#parts.logger.error({ cause }, 'the store failed; trying again')
    this.#failure = { cause, attempts: (this.#failure?.attempts ?? 0) + 1, isBackingOff: true }
    this.#mustCheckClaims = true
    this.#dueTimes.invalidate()
    return error instanceof LoopgateError ? error : new LoopgateError('store_unavailable', cause)
  }

  #setTimer(): void {
    const { clock } = this.#parts
    const failure = this.#failure
    // A stream of failing commands must not put the retry off for ever.
    if (failure?.isBackingOff && this.#isRetryTimer) return
    this.#cancelTimer?.()
    if (!this.#isStarted) return
    this.#isRetryTimer = failure?.isBackingOff ?? false
    const ms = failure?.isBackingOff
      ? backoff(failure.attempts, SECOND, 5 * SECOND)
      : this.#dueTimes.sleepMs(clock.now(), this.#parts.freeCapacity())
    this.#cancelTimer = clock.after(ms, () => {
      this.#isRetryTimer = false
      if (this.#failure) this.#failure.isBackingOff = false
      if (ms === MINUTE) this.#dueTimes.invalidate()
      this.wake()
    })
  }
}
