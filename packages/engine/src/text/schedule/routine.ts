import { cronMinutes, cronWeekdays, weekdayField } from './cron.ts'
import type { CronSchedule } from './schedule.ts'

// The days and times that a cron schedule holds, for changing one and keeping the other.

const LISTED_TIMES = /^(?:(\d+) )?[\d,]+ [\d,]+ \S+ \S+ \S+$/
const PLAIN_WEEKDAYS = / [*?] \S+ (?:[\d,*?/-]|sun|mon|tue|wed|thu|fri|sat)+$/i

function expressionsOf({ expression, also = [] }: CronSchedule): string[] {
  return [expression, ...also]
}

/** Undefined unless it lists them, as `0 9,17 * * *` does. `minute` counts from midnight. */
export function timesOfDay(
  schedule: CronSchedule,
): { minute: number; second: number }[] | undefined {
  const expressions = expressionsOf(schedule)
  if (!expressions.every((one) => LISTED_TIMES.test(one))) return undefined
  return expressions
    .flatMap((one) => {
      const second = Number(LISTED_TIMES.exec(one)?.[1] ?? 0)
      return cronMinutes(one).map((minute) => ({ minute, second }))
    })
    .sort((a, b) => a.minute - b.minute)
}

/** The days of the week in its expressions. Undefined unless a window's days would mean the same. */
export function weekdaysOf(schedule: CronSchedule): number[] | undefined {
  const { window, stride } = schedule
  const isOvernight = window?.to !== undefined && window.to < window.from
  const expressions = expressionsOf(schedule)
  if (isOvernight || (stride && stride.unit !== 'week')) return undefined
  if (!expressions.every((one) => PLAIN_WEEKDAYS.test(one))) return undefined
  const [first, ...others] = expressions.map(cronWeekdays)
  return others.every((days) => days.join() === first?.join()) ? first : undefined
}

/** The same runs, with the days of the week in the window. */
export function withDaysInWindow(schedule: CronSchedule): CronSchedule {
  const own = weekdaysOf(schedule)
  if (!own || own.length === 7) return schedule
  const days = own.filter((day) => schedule.window?.days?.includes(day) ?? true)
  return { ...withWeekdayField(schedule, '*'), window: { from: 0, ...schedule.window, days } }
}

/** The reverse. Its expressions must have all of the window's days. */
export function withDaysInExpression({ window, ...schedule }: CronSchedule): CronSchedule {
  const { days, ...hours } = window ?? { from: 0 }
  return {
    ...(days ? withWeekdayField(schedule, weekdayField(days)) : schedule),
    ...((hours.from > 0 || hours.to !== undefined) && { window: hours }),
  }
}

function withWeekdayField(schedule: CronSchedule, field: string): CronSchedule {
  const [expression = '', ...also] = expressionsOf(schedule).map((one) =>
    one.replace(/\S+$/, field),
  )
  return { ...schedule, expression, ...(also.length > 0 && { also }) }
}
