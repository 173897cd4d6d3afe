import { DAY, HOUR, MINUTE } from '../../../ports/clock.ts'
import { dateOf, isoDay, MINUTES_A_DAY, wallClock, weekdayOf } from '../../schedule/calendar.ts'
import { nextCronRun, weekdayField } from '../../schedule/cron.ts'
import type { CronSchedule, Stride } from '../../schedule/schedule.ts'
import { impossible, Unclear } from '../refusal.ts'
import type { When } from '../when/types.ts'
import type { Place } from './moment.ts'
import { eitherHalf, FIRST_WAKING_HOUR, isOpen, minutesInOrder, timesOf } from './time-of-day.ts'
import { daysOf } from './window.ts'

type Every = Omit<Stride, 'from'>

/** Cron expressions for days and times in words. `place.now` is the earliest that they may fire. */
export function clockExpressions(when: When, place: Place): string[] {
  const times = timesOf(when)
  const { runs, period, weekdays, monthDays } = when
  const given =
    period?.ms === DAY ? times.length : (weekdays ?? monthDays?.split(',') ?? [0]).length
  if (runs && runs !== given) throw new Unclear(`Say when each of the ${runs} runs is.`)
  const [first] = times
  // `daily 3:00` is a timetable's entry, and `at 6 and 18` has 24 hours, but `at 3` may be either.
  if (first?.spoken && first.hour < FIRST_WAKING_HOUR && times.every(isOpen))
    throw eitherHalf(first)
  // `9:00 and 5:00` are a 24-hour clock's.
  const minutes = minutesInOrder(times, ({ typed }) => !/[:.]/.test(typed))
  const groups = new Map<string, Set<number>>()
  for (const [index, minute] of minutes.entries()) {
    const second = times[index]?.second ? `${times[index].second} ` : ''
    const key = `${second}${minute % 60} _ ${dayFields(when, place, minute >= MINUTES_A_DAY)}`
    groups.set(key, (groups.get(key) ?? new Set<number>()).add(Math.floor(minute / 60) % 24))
  }
  return [...groups].map(([key, hours]) =>
    key.replace('_', [...hours].sort((a, b) => a - b).join()),
  )
}

/** Day of month, month and day of week. */
function dayFields(when: When, { now, timezone }: Place, isNextDay: boolean): string {
  const { date, monthDays, nth, period } = when
  const today = wallClock(now, timezone).day
  const { unit, count } = everyOf(when)
  if (date) return `${dateOf(date.on(today)).date} ${dateOf(date.on(today)).month} *`
  const days = daysOf(when)?.map((day) => (isNextDay ? (day + 1) % 7 : day))
  if (unit === 'month' && (!(monthDays ?? nth) || period?.label.endsWith('y'))) {
    throw new Unclear(
      'Months and years vary in length, so say on which day, or use cron.',
      `Add a day, such as "on ${period?.label.endsWith('y') ? '1 January' : 'the 1st'}".`,
    )
  }
  if (days && (monthDays || (unit === 'day' && count > 1)))
    throw new Unclear('Days of the week cannot be combined with that. Give one or the other.')
  if (monthDays) return `${monthDays} * *`
  if (nth)
    return `* * ${nth.map((place) => `${days?.[0]}${place === 'L' ? 'L' : `#${place}`}`).join()}`
  if (!days) return `* * ${unit === 'week' && !when.weekdays ? weekdayOf(today) : '*'}`
  return `* * ${weekdayField(days)}`
}

function everyOf({ period }: When): Every {
  if (!period) return { unit: 'day', count: 1 }
  const [unit, ms] = period.calendar
    ? (['month', 30 * DAY] as const)
    : period.ms % (7 * DAY) === 0
      ? (['week', 7 * DAY] as const)
      : (['day', DAY] as const)
  const count = period.label === '1y' ? 1 : period.ms / ms
  if (Number.isInteger(count) && count >= 1 && period.ms <= 366 * DAY) return { unit, count }
  throw new Unclear(
    'With a time of day, the period is a whole number of days, weeks or months, up to a year. For other dates, use cron.',
  )
}

/** `every 2 weeks on Monday` counts from its first run. */
export function strideOf(
  when: When,
  { expression, also = [] }: CronSchedule,
  { now, timezone }: Place,
): Stride | undefined {
  const every = everyOf(when)
  if (every.count === 1) return undefined
  const first = Math.min(
    ...[expression, ...also].map((one) => nextCronRun(one, timezone, now) ?? now),
  )
  return { ...every, from: isoDay(wallClock(first, timezone).day) }
}

/** `hourly at :15`. */
export function marksExpression(minutes: number[], everyMs: number): string {
  if (minutes.some((minute) => minute > 59)) throw impossible('An hour has the minutes 00 to 59.')
  if (everyMs === HOUR || everyMs * minutes.length === HOUR) return `${minutes.join()} * * * *`
  if (everyMs % HOUR === 0 && DAY % everyMs === 0)
    return `${minutes.join()} */${everyMs / HOUR} * * *`
  const step = everyMs / MINUTE
  const [first = 0, another] = minutes
  if (another === undefined && Number.isInteger(step) && 60 % step === 0)
    return `${first % step}-59/${step} * * * *`
  throw impossible('Minutes past the hour need a period that divides an hour or a day.')
}
