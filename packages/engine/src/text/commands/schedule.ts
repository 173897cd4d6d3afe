import { HOUR, SECOND } from '../../ports/clock.ts'
import { loopOptions } from '../options/rows.ts'
import { MINUTES_A_DAY } from '../schedule/calendar.ts'
import { formatTime, type Schedule } from '../schedule/index.ts'
import { Scanner } from '../schedule/scanner.ts'
import { impossible, shown, Unclear, Unreadable } from './refusal.ts'
import type { Context } from './request.ts'
import { fitWindow } from './timing/cron-window.ts'
import { instantFor, type Place, readOnce } from './timing/moment.ts'
import { readRepeating } from './timing/repeating.ts'
import { windowOptions } from './timing/window.ts'
import type { LoopChange, LoopRequest } from './types.ts'
import { takeWhen } from './when/phrase.ts'
import { isFrequent, isRepeating } from './when/state.ts'
import type { When } from './when/types.ts'
import { readZone, readZoneWords } from './zone-words.ts'

export interface Timing {
  schedule: Schedule
  /** What its words say besides: `until 5pm`, `3 times`, `starting now`. */
  limits: Pick<LoopRequest, 'times' | 'for' | 'now'>
}

/** The fields of a request that its schedule is read from, without those that it removes. */
export function scheduleFields(request: LoopChange): Partial<LoopRequest> {
  const options = loopOptions.filter(({ inSchedule, key }) => inSchedule && request[key])
  const words = (['interval', 'cron'] as const).filter((key) => request[key] !== undefined)
  const keys = [...words, ...options.map(({ key }) => key)]
  return Object.fromEntries(keys.map((key) => [key, request[key]]))
}

/** `kept` has the parts that an edit's words leave as they are. */
export function readTiming(request: Partial<LoopRequest>, context: Context, kept?: When): Timing {
  const typed = whenOf(request)
  const words = { ...kept, ...typed }
  if (words.unclear) throw new Unclear(...words.unclear)
  const zone = zoneOf(words, request)
  const place = { now: context.now, timezone: zone ?? context.timezone ?? context.config.timezone }
  const options = windowOptions(request)
  if (!isRepeating(words)) {
    const { start, end, lasts, count, now } = words
    if (
      options.hours ??
      options.weekdays ??
      start ??
      end ??
      lasts ??
      count ??
      now ??
      (request.align || undefined)
    ) {
      throw new Unclear(
        'That runs once, so it has no window, start or end. To repeat it, say how often.',
      )
    }
    const at = readOnce(words, place)
    const delayMs = words.delay && !(words.times ?? words.dayParts) ? at - place.now : undefined
    return {
      schedule: { kind: 'once', at, timezone: place.timezone, delayMs },
      limits: {},
    }
  }
  const when = settled({ ...words, ...options })
  const isExcepted = options.weekdays?.some((day) => typed.except?.includes(day))
  const hasDays = typed.weekdays ?? when.date ?? isExcepted
  if ((options.hours && typed.hours) || (options.weekdays && hasDays)) {
    throw impossible('The hours or days are given twice: in words, and by --between or --days.')
  }
  const read = readRepeating(when, { ...place, config: context.config, align: request.align })
  const schedule = read.kind === 'cron' ? fitWindow(read, place.now) : read
  return {
    schedule: { ...schedule, ...(zone && { timezone: zone }) },
    limits: limitsOf(when, place, Math.max(schedule.startAt ?? 0, place.now)),
  }
}

export function whenOf({ interval, cron }: Partial<LoopRequest>): When {
  if (interval !== undefined && cron !== undefined) {
    throw impossible('Give interval or cron, not both.')
  }
  if (cron !== undefined) return { cron: { expressions: [cron] } }
  if (interval === undefined) throw impossible('Give a schedule: interval or cron.')
  const scanner = new Scanner(interval).skipSpace()
  const when = takeWhen(scanner)
  if (when && scanner.done) return when
  throw new Unreadable(`${shown(interval)} is not a schedule, such as 5m, daily 09:00 or in 20m.`)
}

/** The zone that the request names, if it names one. */
function zoneOf({ zone }: When, { tz }: Partial<LoopRequest>): string | undefined {
  const inWords = zone === undefined ? undefined : readZoneWords(zone)
  const asOption = tz === undefined ? undefined : readZone(tz)
  if (inWords && asOption && inWords !== asOption) {
    throw impossible(`Two zones are given: ${inWords}, and --tz ${asOption}. Leave one out.`)
  }
  return asOption ?? inWords
}

/** Gives each part the meaning that it has beside the others. */
function settled({ date, delay, ...when }: When): When {
  const { start, end, weekdays, hours, period } = when
  if (delay) return { ...when, start: { delay } }
  if (date && isFrequent(when)) {
    if (date.isSpan && !end) {
      throw new Unclear(
        `${shown(date.typed)} is more than one day, so name the first and the last.`,
      )
    }
    const midnight = { typed: '', hour: 0, minute: 0, exact: true }
    return { ...when, start: start ?? { date, time: midnight }, end: { date, ...end } }
  }
  if (date) return period?.label === '1y' ? { ...when, date } : { ...when, start: { date } }
  // `on weekdays until 5pm` and `starting at 9am until 5pm` hold on each day.
  const from = hours?.from ?? (start?.date ? undefined : start?.time)
  if (!isFrequent(when) || !end?.time || end.date || hours?.to || !(from ?? weekdays)) return when
  const opening = from ?? { typed: '', hour: 0, minute: 0, exact: true }
  return {
    ...when,
    hours: { from: opening, to: end.time },
    end: undefined,
    start: from === start?.time ? undefined : start,
  }
}

function limitsOf(
  { end, lasts, count, now }: When,
  place: Place,
  startAt: number,
): Timing['limits'] {
  if (end && lasts) throw impossible('The end is given twice. Keep "until" or "for".')
  // A day without a time counts whole.
  const endAt = end
    ? instantFor(end, { ...place, now: end.date ? place.now : startAt }, MINUTES_A_DAY) -
      (end.time || end.delay || end.instant ? 0 : SECOND)
    : lasts && startAt + lasts.ms
  if (endAt !== undefined && endAt <= place.now) {
    throw impossible(
      `The end is in the past: ${formatTime(endAt, place.timezone)}. Give a later one, or leave it out.`,
    )
  }
  return {
    ...(endAt !== undefined && { for: `${Math.ceil((endAt - place.now) / SECOND)}s` }),
    ...(count !== undefined && { times: count }),
    ...(now && { now }),
  }
}

/** Whether the request gives days or times of day, and no zone for them. */
export function usesChatZone(change: LoopChange, { config }: Context): boolean {
  const request = scheduleFields(change)
  const when: When =
    request.interval === undefined && request.cron === undefined ? {} : whenOf(request)
  const { zone, cron, period, start, end } = when
  if (request.tz !== undefined || (zone && readZoneWords(zone))) return false
  const bounds = [start, end].flatMap((moment) => [moment?.date, moment?.time])
  return [
    request.between ?? request.days,
    when.times ?? when.dayParts ?? when.hours ?? when.repeats,
    when.date ?? when.weekdays ?? when.monthDays ?? when.except,
    ...bounds,
    cron?.expressions.some((expression) => !/(?: \*){4}$|@hourly/.test(expression)),
    (request.align ?? config.align) && period && period.ms > HOUR,
  ].some(Boolean)
}
