import { HOUR, SECOND } from '../../ports/clock.ts'
import type { EventOutcome } from '../../ports/hooks.ts'
import { limits } from '../../ports/limits.ts'
import { inert } from '../../text/differences/excerpt.ts'
import { count } from '../../text/strings.ts'
import { liveLoop, notifyChat, titleOf } from '../loops/loop.ts'
import type { Loop } from '../loops/types.ts'
import type { SessionTx } from '../session/tx.ts'
import { noteSignOfLife } from './alarm.ts'
import { addEvent, waitingIn } from './queue.ts'
import type { Arrival, HookProblem, HookState } from './types.ts'

/** `arrival.keys` are keys of values, which the commit must have read. */
export function receiveEvent(tx: SessionTx, loopId: string, arrival: Arrival): EventOutcome {
  const loop = liveLoop(tx.session, loopId)
  const hook = loop?.events
  if (!loop || !hook) return 'unknown_hook'
  if (arrival.keys.some((key) => tx.read(key))) return 'duplicate'
  const isDropped = arrival.text === undefined
  if (!isDropped && waitingIn(hook) >= limits.waitingEvents) {
    tellRefusal(tx, loopId, 'queue_full')
    return 'queue_full'
  }
  for (const key of arrival.keys) tx.write(key, true, true)
  if (hook.topic && arrival.topicTime) hook.topic.since = arrival.topicTime
  hook.received += 1
  if (isDropped) {
    hook.dropped += 1
    if (arrival.isBroken) tellRefusal(tx, loopId, 'broken_json')
    return 'filtered'
  }
  if (hook.told) forgetOldRefusals(hook, tx.now)
  const sentAt = Math.min(tx.now, (arrival.topicTime ?? Infinity) * SECOND)
  if (loop.expect) noteSignOfLife(tx, loop, hook, arrival.short)
  else if (loop.onChange) hook.owesRead = true
  else addEvent(tx, loop, hook, arrival, sentAt)
  // A message that is caught up after downtime must not answer for a later slot than its own.
  hook.lastAt = loop.expect ? Math.max(sentAt, hook.lastAt ?? hook.openedAt) : tx.now
  return 'accepted'
}

/** A flood fills the queue again after each tick, and is still one flood. */
function forgetOldRefusals(hook: HookState, now: number): void {
  if (waitingIn(hook) === 0 && now - (hook.lastAt ?? now) >= HOUR)
    hook.told = hook.told?.filter((problem) => problem === 'ntfy' || problem === 'too_large')
}

const REFUSALS: Record<Exclude<HookProblem, 'ntfy'>, (loop: Loop) => string> = {
  queue_full: ({ name }) =>
    `has ${count(limits.waitingEvents, 'waiting event')}, so it refuses more until a tick has taken them. Check the sender, or see /loop status ${name}`,
  too_large: () =>
    `refused an event of over ${limits.eventMegabytes} MB. Have the sender post less.`,
  broken_json: () =>
    'dropped an event that is not valid JSON, so --if could not read it. Check the sender for a trailing comma, a comment or a missing quote.',
  no_secret: ({ secret }) =>
    `refuses all events, because the variable ${secret} is no longer set. Set it and restart.`,
}

export function tellRefusal(tx: SessionTx, loopId: string, why: keyof typeof REFUSALS): void {
  const loop = liveLoop(tx.session, loopId)
  if (loop) tellOnce(tx, loop, why, REFUSALS[why](loop))
}

function tellOnce(tx: SessionTx, loop: Loop, problem: HookProblem, text: string): void {
  const { events } = loop
  if (!events || events.told?.includes(problem)) return
  events.told = [...(events.told ?? []), problem]
  notifyChat(tx, loop, `${titleOf(loop)} ${text}`)
}

/** Without a `failure`, the topic is being read. The chat hears only of a failure that `lasts`. */
export function noteTopic(tx: SessionTx, loopId: string, failure?: string, lasts = false): void {
  const loop = liveLoop(tx.session, loopId)
  const hook = loop?.events
  if (!loop || !hook?.topic) return
  hook.topic.failure = failure
  if (failure && lasts) {
    tellOnce(tx, loop, 'ntfy', `cannot read its ntfy topic, and keeps trying: ${inert(failure)}`)
  } else if (!failure && hook.told?.includes('ntfy')) {
    hook.told = hook.told.filter((problem) => problem !== 'ntfy')
    notifyChat(tx, loop, `${titleOf(loop)} reads its ntfy topic again.`)
  }
}
