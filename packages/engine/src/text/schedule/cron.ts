import { Cron, CronPattern } from 'croner'
import { DAY, HOUR, MINUTE, SECOND } from '../../ports/clock.ts'
import { boundedCache } from './cache.ts'

// Sloppy ranges are Quartz's `0/5`, which many cron generators print.
const SYNTAX = { mode: '5-or-6-parts', sloppyRanges: true } as const

interface Job {
  cron: Cron
  /** The last answer. Loops that share a pattern ask in the same moment, and zones are slow. */
  last?: { after: number; next: number }
}

/** How often something happens, leaving daylight saving aside. */
export interface Rhythm {
  perDay: number
  shortestGapMs: number
}

// A Cron holds about 80 KB.
const jobs = boundedCache<Job>(128)
const rhythms = boundedCache<Rhythm>(1024)

/** Throws if croner cannot read the expression or the zone. */
export function nextCronRun(
  expression: string,
  timezone: string,
  after: number,
): number | undefined {
  const job = jobs(`${timezone} ${expression}`, () => ({
    cron: new Cron(expression, { ...SYNTAX, timezone }),
  }))
  if (job.last && job.last.after <= after && after < job.last.next) return job.last.next
  const next = job.cron.nextRun(new Date(after))?.getTime()
  if (next !== undefined) job.last = { after, next }
  return next
}

/** Counts the times of day from the fields, and walks only the days: a year of seconds is too many. */
export function cronRhythm(expression: string, now: number): Rhythm {
  const year = new Date(now).getUTCFullYear()
  return rhythms(`${year} ${expression}`, () => {
    const fields = new CronPattern(expression, undefined, SYNTAX)
    const days = dayRhythm(fields.pattern.split(/\s+/).slice(-3).join(' '), year)
    let perDay = days.perDay
    let shortestGapMs = Number.POSITIVE_INFINITY
    // From the first run to the last, within one minute, then one hour, then one day.
    let span = 0
    for (const [field, unit] of [
      [fields.second, SECOND],
      [fields.minute, MINUTE],
      [fields.hour, HOUR],
    ] as const) {
      const times = field.flatMap((on, index) => (on ? [index * unit] : []))
      perDay *= times.length
      shortestGapMs = Math.min(shortestGapMs, shortestGap(times) - span)
      span += Math.max(...times) - Math.min(...times)
    }
    return { perDay, shortestGapMs: Math.min(shortestGapMs, days.shortestGapMs - span) }
  })
}

/** The minutes after midnight in which it fires. */
export function cronMinutes(expression: string): number[] {
  const { hour, minute } = new CronPattern(expression, undefined, SYNTAX)
  const minutes = Array.from({ length: DAY / MINUTE }, (_, index) => index)
  return minutes.filter((at) => hour[Math.floor(at / 60)] && minute[at % 60])
}

/** The days in its last field, with 0 for Sunday. */
export function cronWeekdays(expression: string): number[] {
  const { dayOfWeek } = new CronPattern(expression, undefined, SYNTAX)
  return dayOfWeek.flatMap((on, day) => (on ? [day] : []))
}

/** `1-5` or `1,4`. */
export function weekdayField(days: number[]): string {
  const isRun = days.length > 2 && days.every((day, index) => day === (days[0] ?? 0) + index)
  return isRun ? `${days[0]}-${days.at(-1)}` : days.join()
}

function dayRhythm(dayFields: string, year: number): Rhythm {
  return rhythms(`${year} days ${dayFields}`, () => {
    const cron = new Cron(`0 0 ${dayFields}`, { ...SYNTAX, utcOffset: 0 })
    const days: number[] = []
    let span = 0
    let day = cron.nextRun(new Date(Date.UTC(year, 0)))
    // Whole weeks, so that weekdays come to exactly five in seven.
    for (; day && span < 52 * 7 * DAY; day = cron.nextRun(day)) {
      days.push(day.getTime())
      span = day.getTime() - (days[0] ?? 0)
    }
    return { perDay: span && ((days.length - 1) * DAY) / span, shortestGapMs: shortestGap(days) }
  })
}

export function shortestGap(times: number[]): number {
  return Math.min(...times.slice(1).map((time, index) => time - (times[index] ?? 0)))
}

/** The cron expression that keeps this period on the clock's own marks, if there is one. */
export function alignedCron(everyMs: number): string | undefined {
  const divides = (whole: number, unit: number): boolean =>
    everyMs < whole && whole % everyMs === 0 && everyMs % unit === 0
  if (divides(MINUTE, SECOND)) return `*/${everyMs / SECOND} * * * * *`
  if (divides(HOUR, MINUTE)) return `*/${everyMs / MINUTE} * * * *`
  if (divides(DAY, HOUR)) return `0 */${everyMs / HOUR} * * *`
  if (everyMs === DAY) return '0 0 * * *'
  return everyMs === 7 * DAY ? '0 0 * * 1' : undefined
}
