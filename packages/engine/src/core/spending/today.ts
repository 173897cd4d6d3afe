import { DAY } from '../../ports/clock.ts'
import type { Calendar } from '../../ports/config.ts'
import { dayIn, nextMidnight } from '../../text/schedule/index.ts'

// Spending is counted by date. A change of zone must not end the day under way, which would renew
// the daily limits, nor go back to an earlier one, which would count its spending again.

/** No two zones are further apart. A day that ends later than that was left by a wrong clock. */
export const FURTHEST_DAY_END = 3 * DAY

function carriedAt(now: number, { carriedDay }: Calendar): Calendar['carriedDay'] {
  const left = (carriedDay?.until ?? now) - now
  return left > 0 && left <= FURTHEST_DAY_END ? carriedDay : undefined
}

/** The date that spending counts under, as `YYYY-MM-DD`. */
export function spendingDay(now: number, calendar: Calendar): string {
  return carriedAt(now, calendar)?.day ?? dayIn(now, calendar.timezone)
}

/** When the daily limits begin anew. */
export function spendingDayEnd(now: number, calendar: Calendar): number {
  return carriedAt(now, calendar)?.until ?? nextMidnight(now, calendar.timezone)
}

/** The day under way, if the new zone has another date. */
export function carryDay(now: number, old: Calendar, timezone: string): Calendar['carriedDay'] {
  const day = spendingDay(now, old)
  if (day >= dayIn(now, timezone)) return dayAhead(now, day, timezone)
  return { day, until: spendingDayEnd(now, old) }
}

/** A date that the zone has yet to reach lasts until it ends there. */
export function dayAhead(now: number, day: string, timezone: string): Calendar['carriedDay'] {
  if (day <= dayIn(now, timezone)) return undefined
  let until = now
  while (dayIn(until, timezone) <= day) until = nextMidnight(until, timezone)
  return { day, until }
}
