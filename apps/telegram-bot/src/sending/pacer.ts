import type { Clock } from '@loopgate/engine'

/** With the burst, no second holds more than Telegram's 30 sends. */
const GAP_MS = 36
const BURST = 2

/** Spaces a bot's sends evenly, so that an urgent one never waits longer than a gap. */
export class Pacer {
  readonly #clock: Clock
  readonly #urgent = new Set<() => void>()
  readonly #routine = new Set<() => void>()
  /** Sends that may go now. A late timer earns its share, so lateness costs no throughput. */
  #credit = 1 + BURST
  #creditAt: number
  #cancelTimer?: () => void

  constructor(clock: Clock) {
    this.#clock = clock
    this.#creditAt = clock.now()
  }

  get isBusy(): boolean {
    return this.#urgent.size + this.#routine.size > 0
  }

  /** Resolves when it is the caller's turn, or as soon as the signal aborts. */
  turn(urgent: boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve()
      const lane = urgent ? this.#urgent : this.#routine
      const go = (): void => {
        lane.delete(go)
        signal?.removeEventListener('abort', go)
        resolve()
      }
      lane.add(go)
      signal?.addEventListener('abort', go)
      this.#release()
    })
  }

  #release(): void {
    const now = this.#clock.now()
    const earned = Math.max(now - this.#creditAt, 0) / GAP_MS
    this.#credit = Math.min(this.#credit + earned, 1 + BURST)
    this.#creditAt = now
    for (; this.#credit >= 1 && this.isBusy; this.#credit -= 1) {
      const [go] = this.#urgent.size > 0 ? this.#urgent : this.#routine
      go?.()
    }
    this.#cancelTimer?.()
    this.#cancelTimer = this.isBusy
      ? this.#clock.after(Math.ceil((1 - this.#credit) * GAP_MS), () => this.#release())
      : undefined
  }
}
