import { DAY, SECOND } from '../../ports/clock.ts'
import { formatMinute, isoDay, wallClock } from '../schedule/calendar.ts'
import { timesOfDay, weekdaysOf, withDaysInWindow } from '../schedule/routine.ts'
import type { CronSchedule, Schedule } from '../schedule/schedule.ts'
import { Unclear } from './refusal.ts'
import { scheduleRequest, typeDays } from './retype.ts'
import { whenOf } from './schedule.ts'
import { clockExpressions } from './timing/clock.ts'
import { daysOf } from './timing/window.ts'
import type { LoopRequest } from './types.ts'
import { hasOnly, isFrequent, isRepeating } from './when/state.ts'
import type { Time, When } from './when/types.ts'
import { readZoneWords } from './zone-words.ts'

// An edit names some parts of a schedule. This supplies the others from the present one.

type Fields = Partial<LoopRequest>

export interface Rescheduling {
  request: Fields
  /** Parts that its words leave out, such as the date beside a new time. */
  kept?: When
}

/** A field that `change` removes is there as `undefined`. */
export function withKeptSchedule(change: Fields, schedule: Schedule, now: number): Rescheduling {
  // New days take the place of a routine's own.
  const present = countedFromPast('days' in change ? daysApart(schedule) : schedule, now)
  if (change.interval === undefined && change.cron === undefined)
    return { request: { ...scheduleRequest(present), ...change } }
  const when = whenOf(change)
  if (when.unclear || present.kind === 'event') return { request: change }
  if (!isRepeating(when)) return moved(change, when, present, now)
  if (namesOnlyDays(when) && ticksThroughDay(present) && !change.days) {
    const days = daysOf(when)
    const { interval: _words, ...rest } = change
    return withKeptSchedule({ ...rest, days: days && typeDays(days) }, schedule, now)
  }
  return {
    request: { ...keptWindow(when, present), ...change },
    kept: { ...keptStart(when, present, now), ...keptRoutine(when, present) },
  }
}

/** The fields that a form shows. Each can be sent back alone, and changes only its own part. */
export function editableSchedule(
  schedule: Schedule,
): Pick<LoopRequest, 'interval' | 'between' | 'days' | 'tz'> {
  const isWeekly = schedule.kind === 'cron' && !schedule.stride && weekdaysOf(schedule)
  const times = isWeekly ? timesOfDay(schedule) : undefined
  const shown = times ? daysApart(schedule) : schedule
  const days = 'window' in shown ? shown.window?.days : undefined
  const clock = times?.map(({ minute, second }) => timeAt(minute, second).typed).join(' and ')
  const fields = {
    ...scheduleRequest(shown),
    ...(clock && { interval: `${days ? 'at' : 'daily'} ${clock}` }),
    days: days && typeDays(days),
  }
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
}

/** A stride is typed again with `starting`, which must not hold back an earlier day or time. */
function countedFromPast(schedule: Schedule, now: number): Schedule {
  if (schedule.kind !== 'cron' || (schedule.startAt ?? 0) > now) return schedule
  const { stride, timezone } = schedule
  if (!stride || stride.unit === 'month') return schedule
  const from = Date.parse(stride.from) / DAY
  if (from <= wallClock(now, timezone).day) return schedule
  const earlier = from - stride.count * (stride.unit === 'week' ? 7 : 1)
  return { ...schedule, stride: { ...stride, from: isoDay(earlier) } }
}

function daysApart(schedule: Schedule): Schedule {
  return schedule.kind === 'cron' ? withDaysInWindow(schedule) : schedule
}

function namesOnlyDays(when: When): boolean {
  const names = Boolean(when.weekdays ?? when.except)
  return names && hasOnly(when, 'weekdays', 'except', 'repeats', 'onDay')
}

function ticksThroughDay(schedule: Schedule): boolean {
  if (schedule.kind === 'cron') return !timesOfDay(schedule)
  return schedule.kind === 'auto' || (schedule.kind === 'interval' && schedule.everyMs % DAY !== 0)
}

/** For words that do not repeat: a time, a day, both, or a delay. */
function moved(change: Fields, when: When, present: Schedule, now: number): Rescheduling {
  const hasTime = Boolean(when.times ?? when.dayParts)
  const hasDay = Boolean(when.date ?? when.weekdays ?? when.monthDays)
  if (hasTime === hasDay || when.delay || when.instant) return { request: change }
  const keptTime = { times: clockOf(present), repeats: false }
  if (present.kind === 'once') {
    if (hasDay) return { request: change, kept: keptTime }
    const { day } = wallClock(present.at, present.timezone)
    // One that is overdue has no date left to keep.
    const kept = present.at > now ? { date: { typed: isoDay(day), on: () => day } } : undefined
    return { request: change, kept }
  }
  if (when.repeats === false) return { request: change, kept: hasTime ? undefined : keptTime }
  const routine =
    present.kind === 'cron' && hasOnly(when, 'times', 'dayParts', 'zone') && atTimes(present, when)
  if (!routine) {
    throw new Unclear(
      `This loop repeats, and a ${hasTime ? 'time' : 'day'} alone does not say whether it still should.`,
      `Write it as ${hasTime ? '"daily 10am" or "once at 10am"' : '"every Friday" or "once on Friday"'}.`,
    )
  }
  const kept = scheduleRequest(routine)
  const tz = (when.zone && readZoneWords(when.zone)) ?? kept.tz
  return { request: { ...kept, tz, ...change, interval: kept.interval } }
}

/** `10am` alone moves a routine, and keeps its days. Undefined if it has no times of day. */
function atTimes(schedule: CronSchedule, when: When): CronSchedule | undefined {
  if (!timesOfDay(schedule)) return undefined
  const days = dayFieldsOf(schedule.expression)
  const daily = clockExpressions(when, { now: 0, timezone: schedule.timezone })
  const [expression = '', ...also] = daily.map((one) => one.replace(/\* \* \*$/, days))
  return { ...schedule, expression, also }
}

/** A new pace keeps the hours and days, unless its words have their own. */
function keptWindow(when: When, present: Schedule): Fields {
  if (isFrequent(when)) {
    const { between, days } = scheduleRequest(daysApart(present))
    const hasDays = when.weekdays ?? when.except ?? when.date
    return { between: when.hours ? undefined : between, days: hasDays ? undefined : days }
  }
  const { between, days } = scheduleRequest(present)
  // `1d` alone does not name every day, as `daily` does.
  if (!when.cron) return when.period?.ms === DAY && hasOnly(when, 'period') ? { days } : {}
  const own = present.kind === 'cron' ? dayFieldsOf(present.expression) : undefined
  const hasDays =
    when.weekdays ??
    when.cron.expressions.some((one) => !/\* \S+ \*$/.test(one) && dayFieldsOf(one) !== own)
  return { between: when.hours ? undefined : between, days: hasDays ? undefined : days }
}

function dayFieldsOf(expression: string): string {
  return expression.split(' ').slice(-3).join(' ')
}

function keptStart(when: When, present: Schedule, now: number): When {
  const startAt = 'startAt' in present ? present.startAt : undefined
  const hasOwn = when.start ?? when.delay ?? when.date ?? when.now
  return startAt !== undefined && startAt > now && !hasOwn ? { start: { instant: startAt } } : {}
}

/** New days keep the times of day, and a new number of weeks keeps the days of the week too. */
function keptRoutine(when: When, present: Schedule): When {
  if (isFrequent(when) || when.cron || when.runs) return {}
  const hasTime = when.times ?? when.dayParts ?? when.hours ?? when.start?.time
  const times = hasTime ? undefined : clockOf(present)
  const weeks = when.period && !when.period.calendar ? when.period.ms / (7 * DAY) : 0
  const hasDay = when.weekdays ?? when.except ?? when.monthDays ?? when.date ?? when.start?.date
  const isInWeeks = weeks >= 1 && Number.isInteger(weeks) && !hasDay
  const weekdays = isInWeeks && present.kind === 'cron' ? weekdaysOf(present) : undefined
  // `weekly` is one run a week.
  const keepsDays = weekdays && weekdays.length <= (weeks === 1 ? 1 : 6)
  return { ...(times && { times }), ...(keepsDays && { weekdays }) }
}

function clockOf(schedule: Schedule): Time[] | undefined {
  if (schedule.kind === 'cron')
    return timesOfDay(schedule)?.map(({ minute, second }) => timeAt(minute, second))
  if (schedule.kind !== 'once') return undefined
  const { at, timezone, delayMs } = schedule
  const second = delayMs === undefined ? Math.floor(at / SECOND) % 60 : 0
  return [timeAt(wallClock(at, timezone).minute, second)]
}

function timeAt(minute: number, second: number): Time {
  const typed = formatMinute(minute) + (second ? `:${String(second).padStart(2, '0')}` : '')
  return { typed, hour: Math.floor(minute / 60), minute: minute % 60, second, exact: true }
}
