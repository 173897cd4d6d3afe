import { backoff, MINUTE, SECOND } from '../../ports/clock.ts'
import { inert } from '../../text/differences/excerpt.ts'
import { shortForm } from '../../text/events/short-form.ts'
import { count } from '../../text/strings.ts'
import { isActive, isTicking } from '../loops/loop.ts'
import type { Loop } from '../loops/types.ts'
import { valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import type { Arrival, EventRange, HookState, StoredEvent, TickEvents } from './types.ts'

const QUIET = 5 * SECOND
const LONGEST_BURST = MINUTE
const LONGEST_RETRY = 15 * MINUTE
/** No tick shows more of one event, so a tick never has to load a large one. */
const START_CHARACTERS = 24_000
const SHORT_FORMS_CHARACTERS = 3000

export function waitingIn({ first, next }: EventRange): number {
  return next - first
}

export function addEvent(
  tx: SessionTx,
  loop: Loop,
  hook: HookState,
  arrival: Arrival,
  at: number,
): void {
  const { name, text = '', short } = arrival
  const start = text.slice(0, START_CHARACTERS)
  const event: StoredEvent = { at, name, text: start, length: text.length }
  tx.write(valueKey.event(loop.id, hook.next), event)
  if (start.length < text.length) tx.write(valueKey.wholeEvent(loop.id, hook.next), text)
  const { shortForms = [] } = hook
  // Any loop may have to deliver them itself, after an edit or once its model is gone.
  if (
    shortForms.length === waitingIn(hook) &&
    shortForms.join('\n').length < SHORT_FORMS_CHARACTERS
  )
    hook.shortForms = [...shortForms, short ?? shortForm(start)]
  hook.next += 1
  hook.burstAt ??= tx.now
}

/** When the waiting events are to become a tick: after five quiet seconds, or a minute at most. */
export function eventsDueAt({ events }: Loop): number | undefined {
  if (!events || waitingIn(events) === 0) return undefined
  const { burstAt, lastAt = 0, retry } = events
  if (retry) return retry.at
  return Math.min(lastAt + QUIET, (burstAt ?? lastAt) + LONGEST_BURST)
}

/** Gives a tick all waiting events. They stay stored until it has finished. */
export function takeEvents(hook: HookState): TickEvents {
  const { first, next, retry } = hook
  hook.burstAt = undefined
  return { first, next, retries: retry?.count ?? 0, restarts: retry?.restarts }
}

/** A tick that has replied is done with the events that the model saw. The rest wait for the next tick. */
export function finishEvents(tx: SessionTx, loop: Loop, given: TickEvents): void {
  given.next = given.first + (given.seen ?? waitingIn(given))
  removeEvents(tx, loop, given.next)
}

export function eventsInTick(session: Session, loop: Loop): TickEvents | undefined {
  const job = isTicking(session, loop) ? session.running?.job : undefined
  return job?.kind === 'tick' && job.trigger.kind === 'event' ? job.trigger : undefined
}

/** Deletes the events below `next`. */
export function removeEvents(tx: SessionTx, loop: Loop, next: number): void {
  const { events } = loop
  if (!events) return
  const kept = events.shortForms?.slice(Math.max(0, next - events.first))
  for (; events.first < Math.min(next, events.next); events.first++) {
    tx.write(valueKey.event(loop.id, events.first), undefined)
    tx.write(valueKey.wholeEvent(loop.id, events.first), undefined)
  }
  events.retry = undefined
  events.shortForms = kept?.length ? kept : undefined
  if (waitingIn(events) === 0) events.burstAt = undefined
}

/** The events of a tick that did not finish go to another. A restart says little about them, so it delays them less. */
export function retryEvents({ events }: Loop, now: number, wasRestart: boolean): void {
  if (!events || waitingIn(events) === 0) return
  const tries = (events.retry?.count ?? 0) + 1
  const delay = backoff(tries, QUIET, wasRestart ? MINUTE : LONGEST_RETRY)
  const restarts = (events.retry?.restarts ?? 0) + Number(wasRestart)
  events.retry = { count: tries, restarts, at: now + delay }
}

/** What a loop with no model call sends for its waiting events, which it is then done with. */
export function takeEventsNotice(tx: SessionTx, loop: Loop): string | undefined {
  const { events } = loop
  if (!events) return undefined
  const lines = (events.shortForms ?? []).map((short) => `- ${inert(short) || '(an empty event)'}`)
  const more = waitingIn(events) - lines.length
  if (more > 0) lines.push(`… and ${count(more, 'more event')}`)
  removeEvents(tx, loop, events.next)
  return lines.join('\n')
}

/** A watch with no schedule has no later slot that would find the change again. */
export function retryRead({ events, outages = 0, failures = 0 }: Loop, now: number): void {
  if (!events) return
  events.owesRead = true
  events.readAt = now + backoff(1 + outages + failures, QUIET, LONGEST_RETRY)
}

/** An event gives a watch a slot at once. A flood gives it one every five seconds. */
export function scheduleRead(loop: Loop, now: number): void {
  const { events } = loop
  // The read of a slot that is due may have begun before the event.
  if (!events?.owesRead || !isActive(loop) || loop.nextRunAt <= now) return
  events.owesRead = undefined
  const at = Math.max(now, (events.readAt ?? 0) + QUIET)
  if (at < loop.nextRunAt) loop.nextRunAt = events.readAt = at
}

/** After the clock was set back. */
export function rewindHook(hook: HookState, now: number): void {
  for (const time of ['openedAt', 'lastAt', 'burstAt', 'readAt', 'alarmedAt'] as const) {
    if ((hook[time] ?? 0) > now) hook[time] = now
  }
  if (hook.retry) hook.retry.at = now
}
