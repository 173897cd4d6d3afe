import { backoff, type Clock, type Logger, MINUTE, SECOND, sleep } from '@loopgate/engine'
import { explain, isWrongToken, retryAfter } from './failure.ts'

const LONGEST_WAIT = 30 * SECOND
/** Two pollers take turns at failing, so one success does not show that the trouble is over. */
const TROUBLE_OVER = 10 * MINUTE

/** Tries until the work succeeds, or gives undefined once the signal aborts. A wrong token rejects. */
export type Persist = <T>(work: () => Promise<T>, signal: AbortSignal) => Promise<T | undefined>

/** Each trouble is logged once, however long it lasts. */
export function persisting(token: string, clock: Clock, logger: Logger): Persist {
  const lastSeen = new Map<string, number>()

  function report(cause: string): void {
    const now = clock.now()
    for (const [old, at] of lastSeen) if (now - at > TROUBLE_OVER) lastSeen.delete(old)
    if (!lastSeen.has(cause)) logger.error({}, `${cause}. The Telegram bot keeps trying.`)
    lastSeen.set(cause, now)
  }

  return async (work, signal) => {
    for (let attempt = 1; !signal.aborted; attempt += 1) {
      try {
        return await work()
      } catch (error) {
        if (signal.aborted) break
        if (isWrongToken(error)) throw error
        report(explain(error, token).replace(/\.$/, ''))
        await sleep(clock, retryAfter(error) ?? backoff(attempt, SECOND, LONGEST_WAIT), signal)
      }
    }
    return undefined
  }
}
