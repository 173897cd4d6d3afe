import { isoDay, WEEKDAYS, wallClock } from '../../schedule/calendar.ts'
import { timesOfDay, weekdaysOf, withDaysInExpression } from '../../schedule/routine.ts'
import type { CronSchedule } from '../../schedule/schedule.ts'
import { nextSlot } from '../../schedule/slots.ts'
import { impossible } from '../refusal.ts'

/** Makes a cron schedule and its window agree, so that each day that is shown has a run. */
export function fitWindow(schedule: CronSchedule, now: number): CronSchedule {
  const first = nextSlot(schedule, now, now)
  if (first === undefined) {
    throw impossible(
      'That window never opens: none of the schedule’s times lies inside it. Widen --between or --days.',
    )
  }
  const [idle] = idleDays(schedule, now)
  if (idle !== undefined) {
    throw impossible(
      `--days has ${WEEKDAYS[idle]}, but the schedule never runs on that day. Give the days in one place only.`,
    )
  }
  return withDaysOnce(schedule, first)
}

/** The same runs, naming only their days. An older release stored days that `fitWindow` refuses. */
export function withTrueDays(schedule: CronSchedule, since: number): CronSchedule {
  const { window } = schedule
  if (!window?.days || weekdaysOf(schedule)?.length === 7) return schedule
  const idle = idleDays(schedule, since)
  const days = window.days.filter((day) => !idle.includes(day))
  const first = nextSlot(schedule, since, since)
  if (first === undefined || days.length === 0) return schedule
  return withDaysOnce({ ...schedule, window: { ...window, days } }, first)
}

/** Moves the window's days into the expression, where both could name days. */
function withDaysOnce(schedule: CronSchedule, firstRun: number): CronSchedule {
  const { window, stride, timezone } = schedule
  const own = window?.days && weekdaysOf(schedule)
  if (!own || (!timesOfDay(schedule) && own.length === 7)) return schedule
  // A stride is typed again from its first run.
  const from = isoDay(wallClock(firstRun, timezone).day)
  return { ...withDaysInExpression(schedule), ...(stride && { stride: { ...stride, from } }) }
}

/** The days of its window on which it never runs. */
function idleDays({ window, ...schedule }: CronSchedule, now: number): number[] {
  if (!window?.days) return []
  return window.days.filter(
    (day) => nextSlot({ ...schedule, window: { ...window, days: [day] } }, now, now) === undefined,
  )
}
