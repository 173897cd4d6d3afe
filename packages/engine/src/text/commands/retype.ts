import { LoopgateError } from '../../ports/errors.ts'
import { typeOptions } from '../options/write.ts'
import { formatMinute, WEEKDAYS } from '../schedule/calendar.ts'
import { weekdayField } from '../schedule/cron.ts'
import type { Schedule } from '../schedule/index.ts'
import { Scanner } from '../schedule/scanner.ts'
import { formatTime } from '../schedule/zone.ts'
import { requireWhole } from './doubts.ts'
import { takeStart } from './start.ts'
import type { LoopRequest } from './types.ts'

/** The fields of a request that gives this schedule again. */
export function scheduleRequest(schedule: Schedule): Partial<LoopRequest> {
  if (schedule.kind === 'event') return {}
  const { timezone: tz } = schedule
  const onWall = (at: number): string => formatTime(at, tz ?? 'UTC').replace(/ \S+$/, '')
  if (schedule.kind === 'once') return { interval: onWall(schedule.at), tz }
  const { window, startAt } = schedule
  const stride = schedule.kind === 'cron' ? schedule.stride : undefined
  const start = stride?.from ?? (startAt === undefined ? undefined : onWall(startAt))
  const words = [
    schedule.kind === 'auto' && 'auto',
    schedule.kind === 'interval' && schedule.label,
    schedule.kind === 'cron' &&
      [schedule.expression, ...(schedule.also ?? [])].map((one) => `cron "${one}"`).join(' and '),
    stride && `every ${stride.count} ${stride.unit}s`,
    start && `starting ${start}`,
  ]
  const hasHours = window && (window.from > 0 || window.to !== undefined)
  return {
    interval: words.filter(Boolean).join(' '),
    between: hasHours
      ? `${formatMinute(window.from)}-${window.to === undefined ? '' : formatMinute(window.to)}`
      : undefined,
    days: window?.days?.map(shortDay).join(),
    tz,
  }
}

/** `mon-fri` or `mon,thu`. */
export function typeDays(days: number[]): string {
  return weekdayField(days).replace(/\d/g, (day) => shortDay(Number(day)))
}

function shortDay(day: number): string {
  return WEEKDAYS[day]?.slice(0, 3).toLowerCase() ?? ''
}

/** The schedule as the words of a command. */
export function retypeSchedule(schedule: Schedule): string {
  const request = scheduleRequest(schedule)
  return `${request.interval ?? ''} ${typeOptions(request)}`.trim()
}

/** The prompt as it must follow `head`, a schedule with its options, to be read whole. */
export function retypePrompt(head: string, prompt: string): string {
  try {
    const { request, reading } = takeStart(new Scanner(`${head} ${prompt}`))
    if (reading) requireWhole(reading)
    if (request.prompt === prompt && !/^[-—–\d]/.test(prompt)) return prompt
  } catch (error) {
    if (!(error instanceof LoopgateError)) throw error
  }
  return `-- ${prompt}`
}
