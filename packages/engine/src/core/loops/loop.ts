import type { Button, Route } from '../../ports/channel.ts'
import { DAY } from '../../ports/clock.ts'
import { LoopgateError } from '../../ports/errors.ts'
import { UNNAMED } from '../../text/commands/name.ts'
import { periodMs, scheduleZone } from '../../text/schedule/index.ts'
import type { Job } from '../jobs/types.ts'
import { button, enqueueMessage } from '../outbox/outbox.ts'
import { loopOf, valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import type { Loop, LoopPhase, LoopRef, PauseReason } from './types.ts'

/** Leaves room for a number within a name's 32 characters. */
const LONGEST_STEM = 29

export function liveLoop(session: Session, id: string | undefined): Loop | undefined {
  return session.loops.find((loop) => loop.id === id)
}

/** For a caller that saw this loop some time ago. Its name may be another loop's by now. */
export function requireLive(session: Session | undefined, id: string): Loop {
  const loop = session && liveLoop(session, id)
  if (loop) return loop
  throw new LoopgateError('not_found', 'That loop has ended or was replaced. Nothing was changed.')
}

export function isTicking(session: Session, loop: Loop): boolean {
  return loopOf(session.running?.job)?.id === loop.id
}

/** The live loop that a job is a tick of. */
export function loopOfJob(session: Session, job: Job): Loop | undefined {
  return job.kind === 'tick' ? liveLoop(session, job.loop.id) : undefined
}

/** A tick is counted on its loop even if the loop has ended meanwhile. */
export function liveOrEndedLoop({ loops, ended }: Session, id: string): Loop | undefined {
  return loops.find((loop) => loop.id === id) ?? ended.find((loop) => loop.id === id)
}

export function isActive({ phase }: Loop): boolean {
  return phase.kind === 'scheduled' || phase.kind === 'retrying'
}

export function isPausedFor({ phase }: Loop, reason: PauseReason): boolean {
  return phase.kind === 'paused' && phase.reason === reason
}

/** Why and since when the loop is paused or ended. */
export function haltOf({ phase }: Loop): Extract<LoopPhase, { detail: string }> | undefined {
  return phase.kind === 'paused' || phase.kind === 'ended' ? phase : undefined
}

/** The named loop, or all of them. */
export function loopsNamed(session: Session, name: string | undefined): Loop[] {
  return session.loops.filter((loop) => name === undefined || loop.name === name)
}

/** The one loop that a name, or its absence, most likely means: a live one before an ended one. */
export function resolveLoop(session: Session, name: string | undefined): Loop | undefined {
  const { loops, ended } = session
  if (name !== undefined) return [...loops, ...ended].find((loop) => loop.name === name)
  return loops.find((loop) => loop.name === UNNAMED) ?? loops.at(-1) ?? ended.at(-1)
}

/** `stem`, or else `stem-2` and so on: a name that no live loop has, and no reminder that will come again. */
export function freeName(session: Session, stem: string): string {
  let name = stem
  const repeating = session.reminders?.filter((one) => one.nag ?? one.snoozedUntil) ?? []
  const taken = [...session.loops, ...repeating.map(({ loop }) => loop)].map((loop) => loop.name)
  for (let n = 2; taken.includes(name); n++) {
    name = `${[...stem].slice(0, LONGEST_STEM).join('')}-${n}`
  }
  return name
}

export function refOf({ id, name }: Loop): LoopRef {
  return { id, name }
}

/** What a search of the loop list looks in. */
export function searchText(sessionId: string, { name, prompt }: Loop): string {
  return `${sessionId}\n${name}\n${prompt}`.toLowerCase()
}

/** A job that is never finished, such as a daily briefing. */
export function isRoutine({ schedule, forever }: Loop, now: number): boolean {
  return forever || schedule.kind === 'cron' || periodMs(schedule, now) >= DAY
}

export function titleOf(loop: Loop): string {
  return loop.name === UNNAMED ? 'The loop' : `The loop "${loop.name}"`
}

export function ticksLeft({ times = Infinity, ticks, excusedTicks = 0 }: Loop): number {
  return times - ticks + excusedTicks
}

/** The zone of the loop, or else of the chat. */
export function zoneOf({ session, config }: SessionSnapshot, loop?: Loop): string {
  return (loop && scheduleZone(loop.schedule)) ?? session.timezone ?? config.timezone
}

/** The journal's topic for a loop's runs. */
export function tickTopic(loopId: string): string {
  return `tick:${loopId}`
}

export const LOOP_BUTTONS = { pause: 'Pause', resume: 'Resume', cancel: 'Stop' }

/** All three, since a message outlives the state that its loop had when it was sent. */
export function loopButtons(loop: Loop): Button[] {
  const suffix = loop.name === UNNAMED ? '' : ` ${loop.name}`
  return Object.entries(LOOP_BUTTONS).map(([verb, label]) => button(label + suffix, verb, loop.id))
}

export function notifyChat(tx: SessionTx, loop: Loop, text: string, withButtons = false): void {
  const buttons = withButtons ? loopButtons(loop) : undefined
  enqueueMessage(tx, {
    role: 'notice',
    origin: 'loop',
    route: loop.route,
    loop: refOf(loop),
    text,
    buttons,
  })
}

/** Nobody has said which time zone that chat is in. */
export function isZoneUnknown({ session, context }: SessionTx, route: Route | undefined): boolean {
  return session.timezone === undefined && context.lacksZone(route)
}

export function dropReportsAside(tx: SessionTx, loop: Loop): void {
  if (loop.reportsAside) tx.write(valueKey.reports(loop.id), undefined)
  loop.reportsAside = undefined
}
