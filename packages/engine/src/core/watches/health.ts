import { HOUR, MINUTE, SECOND } from '../../ports/clock.ts'
import type { Reading } from '../../ports/sources.ts'
import { shortFailure } from './sources.ts'
import type { Finding, Health, Watched } from './types.ts'

const FAILED_READS_TO_BE_DOWN = 2
/** Each of an outage's first two failed reads counts, so this is two outages or four single failures. */
const FLAPS_TO_BE_FLAPPING = 4
/** This many reads in a row with one result end the flapping. */
const STEADY_READS = 5
const SECOND_READ_AFTER = 30 * SECOND
/** After a rate limit, a slot that comes sooner serves as the retry. */
const NEAR_SLOT = 15 * MINUTE
const HEALTHY: Health = { failed: 0, succeeded: 0, flaps: 0 }

export function isFlapping({ health = HEALTHY }: Watched): boolean {
  return health.flaps >= FLAPS_TO_BE_FLAPPING
}

/** Why the source cannot be read at present, if it cannot. */
export function failureOfSource({ health, failure }: Watched): string | undefined {
  return health ? health.failure : failure
}

/** For a call that failed when the model itself made it. */
export function firstFailure(failure: string, now: number): Health {
  return { ...HEALTHY, failure, since: now }
}

export function afterGoodRead({ health = HEALTHY }: Watched): Health | undefined {
  const succeeded = health.succeeded + 1
  const isSteady = health.flaps === 0 || succeeded >= STEADY_READS
  return isSteady ? undefined : { failed: 0, succeeded, flaps: health.flaps }
}

export function failedFinding(
  known: Watched,
  reading: Extract<Reading, { failure: string }>,
  now: number,
): Finding {
  const { health = HEALTHY } = known
  const { retryInMs } = reading
  const failure = shortFailure(reading.failure)
  const since = failureOfSource(known) ? health.since : now
  if (retryInMs !== undefined) {
    const limited = {
      ...health,
      failure,
      since,
      limitedSince: Math.min(health.limitedSince ?? now, now),
    }
    return { state: 'failed', watched: { ...known, health: limited }, retryInMs }
  }
  const failed = health.failed + 1
  const flaps = health.flaps + (failed <= FAILED_READS_TO_BE_DOWN ? 1 : 0)
  const watched = { ...known, health: { failure, since, failed, succeeded: 0, flaps } }
  if (known.failure) return { state: 'still-down', watched: { ...watched, failure } }
  return failed >= (isFlapping(watched) ? STEADY_READS : FAILED_READS_TO_BE_DOWN)
    ? { state: 'down', watched: { ...watched, failure } }
    : { state: 'failed', watched }
}

/** When to read again ahead of the next slot, if at all. */
export function retryTime(findings: Finding[], nextSlot: number, now: number): number | undefined {
  const waits = findings.map(({ state, watched: { health = HEALTHY }, retryInMs = 0 }) => {
    if (state !== 'failed') return Infinity
    if (health.limitedSince === undefined)
      return health.failed === 1 && nextSlot - now > MINUTE ? SECOND_READ_AFTER : Infinity
    // The wait doubles. A read under a known limit makes no request, but may have to tell the chat.
    const wait = Math.min(Math.max(retryInMs, now - health.limitedSince, SECOND), HOUR)
    return nextSlot - now > NEAR_SLOT ? wait : Infinity
  })
  const at = now + Math.ceil(Math.min(...waits))
  return at < nextSlot ? at : undefined
}
