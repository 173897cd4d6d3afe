/** A slow task rests this many times as long as it took, so a struggling gateway is asked less. */
const REST_FACTOR = 4
const LONGEST_REST_MS = 10_000

export interface Coalesced {
  /** Runs the task once the last run has ended and its rest is over. */
  soon(): void
  /** Skips the rest. */
  now(): void
  stop(): void
}

/** Turns any number of requests into one run at a time. Each request is followed by a whole run. */
export function coalesce(task: () => Promise<void>, restMs: number): Coalesced {
  let state: 'idle' | 'running' | 'resting' | 'stopped' = 'idle'
  let wanted: 'soon' | 'now' | undefined
  let timer: ReturnType<typeof setTimeout> | undefined

  function advance(): void {
    if (wanted && (state === 'idle' || (state === 'resting' && wanted === 'now'))) run()
  }

  function run(): void {
    clearTimeout(timer)
    state = 'running'
    wanted = undefined
    const startedAt = performance.now()
    task().finally(() => {
      if (state !== 'stopped') rest(performance.now() - startedAt)
    })
  }

  function rest(tookMs: number): void {
    state = 'resting'
    timer = setTimeout(
      () => {
        state = 'idle'
        advance()
      },
      Math.max(restMs, Math.min(tookMs * REST_FACTOR, LONGEST_REST_MS)),
    )
    advance()
  }

  return {
    soon() {
      wanted ??= 'soon'
      advance()
    },
    now() {
      wanted = 'now'
      advance()
    },
    stop() {
      state = 'stopped'
      clearTimeout(timer)
    },
  }
}
