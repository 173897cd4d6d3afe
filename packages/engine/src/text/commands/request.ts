import type { EngineConfig } from '../../ports/config.ts'
import { limits } from '../../ports/limits.ts'
import { asksForHook } from '../events/options.ts'
import { conflictIn, readOptionChanges, readOptions, removedBy } from '../options/read.ts'
import type { StoredOptions } from '../options/rows.ts'
import { within } from '../options/values.ts'
import {
  formatDuration,
  nextSlot,
  periodMs,
  type Schedule,
  scheduleZone,
} from '../schedule/index.ts'
import { clean } from '../strings.ts'
import { UNNAMED } from './name.ts'
import { impossible, Unreadable } from './refusal.ts'
import { withKeptSchedule } from './reschedule.ts'
import { readTiming, scheduleFields, type Timing } from './schedule.ts'
import type { LoopChange, LoopRequest, LoopSpec } from './types.ts'

export interface Context {
  now: number
  config: EngineConfig
  /** The chat's zone, where it has one. Default: the configured one. */
  timezone?: string
  /** No model is set. */
  remindersOnly?: boolean
}

/** Checks a loop, whether a command or a program asked for it. Throws a `LoopgateError`. */
export function readLoopRequest(
  request: LoopChange & { prompt: string },
  context: Context,
): LoopSpec {
  const fields = scheduleFields(request)
  const { schedule, limits: inWords }: Timing =
    asksForHook(request) && Object.keys(fields).length === 0
      ? { schedule: { kind: 'event' }, limits: {} }
      : readTiming(fields, context)
  const options = readOptions(withLimits(request, inWords))
  const isUnnamedOnce = schedule.kind === 'once' && request.name === undefined
  const spec: LoopSpec = {
    name: UNNAMED,
    ...(isUnnamedOnce && { name: request.say ? 'reminder' : 'once', ownName: true }),
    schedule,
    ...options,
    prompt: readPrompt(request.prompt.trim() || usualPrompt(options)),
  }
  const conflict = conflictIn(spec)
  if (conflict) throw impossible(conflict)
  requireOneTick(spec, context.now)
  return spec
}

/**
 * Checks an edit, and gives only the fields that it changes: `undefined` for those that it removes.
 * `schedule` is the loop's present one. Throws a `LoopgateError`.
 */
export function readLoopChange(
  change: LoopChange,
  schedule: Schedule,
  context: Context,
): Partial<LoopSpec> {
  const given = scheduleFields(change)
  const removed = removedBy(change).filter(({ inSchedule }) => inSchedule)
  const without = Object.fromEntries(removed.map(({ key }) => [key, undefined]))
  const request = { ...given, ...without }
  const timing =
    Object.keys(request).length > 0 ? readNewTiming(request, schedule, context) : undefined
  return {
    ...(timing && { schedule: timing.schedule }),
    ...readOptionChanges(withLimits(change, timing?.limits)),
    ...(change.prompt !== undefined && { prompt: readPrompt(change.prompt) }),
  }
}

function readNewTiming(change: Partial<LoopRequest>, present: Schedule, context: Context): Timing {
  const chatZone = context.timezone ?? context.config.timezone
  const timezone = ('tz' in change ? undefined : scheduleZone(present)) ?? chatZone
  const { request, kept } = withKeptSchedule(change, present, context.now)
  const { schedule, ...rest } = readTiming(request, { ...context, timezone }, kept)
  // A plain interval needs no zone, but the loop's own must outlast it.
  const losesZone = schedule.kind !== 'event' && !schedule.timezone && timezone !== chatZone
  return { schedule: losesZone ? { ...schedule, timezone } : schedule, ...rest }
}

function usualPrompt({ sources, hook, expect }: StoredOptions): string {
  if (sources) return 'Tell me what changes.'
  if (expect) return 'Tell me that the expected event did not come.'
  return hook ? 'Tell me what happened.' : ''
}

function withLimits(request: LoopChange, inWords: Timing['limits'] = {}): LoopChange {
  const twice = (['times', 'for'] as const).find((name) => inWords[name] && request[name])
  if (twice) throw impossible(`The end is given twice: in the schedule's words, and by --${twice}.`)
  return { ...request, ...inWords }
}

/** Refuses at once what no reading could fit. A character takes up to two code units. */
export function requireReadableLength(command: string): void {
  if (command.length > 3 * limits.promptCharacters) readPrompt(command)
}

function readPrompt(text: string): string {
  const prompt = within(clean(text).trim(), limits.promptCharacters, 'The prompt')
  if (!/[^\s\p{Cf}]/u.test(prompt)) throw new Unreadable('The prompt is missing: say what to do.')
  return prompt
}

/** A loop shown as active must fire. */
function requireOneTick({ schedule, forMs, now: atOnce, hook }: LoopSpec, now: number): void {
  if (forMs === undefined || atOnce || hook) return
  const wait =
    schedule.kind === 'auto' ? periodMs(schedule, now) : (nextSlot(schedule, now, now) ?? now) - now
  if (wait <= forMs) return
  throw impossible(
    `--for ${formatDuration(forMs)} would end the loop before its first tick, in ${formatDuration(wait)}. Make it longer, or add --now.`,
  )
}
