import { formatMinute, isoDay, WEEKDAYS, wallClock } from '../../schedule/calendar.ts'
import { timesOfDay, weekdaysOf, withDaysInExpression } from '../../schedule/routine.ts'
import type { CronSchedule, Window } from '../../schedule/schedule.ts'
import { nextSlot } from '../../schedule/slots.ts'
import { impossible } from '../refusal.ts'

/** Makes a cron schedule and its window agree, so that each day and time that is shown has a run. */
export function fitWindow(schedule: CronSchedule, now: number): CronSchedule {
  const { window, stride, timezone } = schedule
  const firstRun = (one: CronSchedule): number | undefined => nextSlot(one, now, now)
  const first = firstRun(schedule)
  if (first === undefined) {
    throw impossible(
      'That window never opens: none of the schedule’s times lies inside it. Widen --between or --days.',
    )
  }
  if (!window) return schedule
  const times = timesOfDay(schedule)
  const outside = times?.find(({ minute }) => !isInside(window, minute))
  if (outside) {
    throw impossible(
      `It would never run at ${formatMinute(outside.minute)}, which is outside --between. Widen the hours, or leave out that time.`,
    )
  }
  const idle = window.days?.find(
    (day) => firstRun({ ...schedule, window: { ...window, days: [day] } }) === undefined,
  )
  if (idle !== undefined) {
    throw impossible(
      `--days has ${WEEKDAYS[idle]}, but the schedule never runs on that day. Give the days in one place only.`,
    )
  }
  const own = window.days && weekdaysOf(schedule)
  if (!own || (!times && own.length === 7)) return schedule
  // A stride is typed again from its first run.
  const from = isoDay(wallClock(first, timezone).day)
  return { ...withDaysInExpression(schedule), ...(stride && { stride: { ...stride, from } }) }
}

function isInside({ from, to = Infinity }: Window, minute: number): boolean {
  return from <= to ? from <= minute && minute <= to : from <= minute || minute <= to
}
