import type { Clock } from '@loopgate/engine'

interface Timer {
  dueAt: number
  callback: () => void
}

/** A clock that moves only when told. Like Node's, its timers ignore a step of the wall time. */
export class ManualClock implements Clock {
  #elapsed = 0
  #offset: number
  readonly #timers = new Set<Timer>()

  constructor(start = Date.UTC(2030, 0, 7, 8)) {
    this.#offset = start
  }

  now(): number {
    return this.#offset + this.#elapsed
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { dueAt: this.#elapsed + Math.max(ms, 0), callback }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  get pendingTimers(): number {
    return this.#timers.size
  }

  /** Moves forward, firing each timer at its time and awaiting `settle` after each. */
  async advance(ms: number, settle: () => Promise<unknown> = async () => {}): Promise<void> {
    const end = this.#elapsed + ms
    await settle()
    for (let timer = this.#next(end); timer; timer = this.#next(end)) {
      this.#timers.delete(timer)
      this.#elapsed = Math.max(this.#elapsed, timer.dueAt)
      timer.callback()
      await settle()
    }
    this.#elapsed = end
  }

  /** Sets the wall time forward or back, as NTP or a laptop's sleep does. */
  step(ms: number): void {
    this.#offset += ms
  }

  #next(end: number): Timer | undefined {
    let first: Timer | undefined
    for (const timer of this.#timers) {
      if (timer.dueAt <= end && (!first || timer.dueAt < first.dueAt)) first = timer
    }
    return first
  }
}
