import { MINUTE } from '../../ports/clock.ts'
import { formatDuration, formatTime } from '../../text/schedule/index.ts'
import { raiseAlarm } from '../hooks/alarm.ts'
import { eventsDueAt, takeEvents } from '../hooks/queue.ts'
import type { Job, TickJob } from '../jobs/types.ts'
import { limitedUntil } from '../session/retry.ts'
import { loopOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import { isActive, isTicking, refOf, zoneOf } from './loop.ts'
import { NEVER, slotAfter } from './timing.ts'
import type { Loop, LoopRef, Slot, Trigger } from './types.ts'

const LATE_AFTER = 10 * MINUTE

/** When the loop's next tick may start. Undefined while something blocks it. */
export function tickDueAt(session: Session, loop: Loop): number | undefined {
  return loop.say || mustRead(loop) ? undefined : paidWorkAt(session, loop)
}

/** When a watch must next read its sources. It waits for no turn, except the loop's own tick. */
export function readDueAt(session: Session, loop: Loop): number | undefined {
  return mustRead(loop) && !isTicking(session, loop) ? paidWorkAt(session, loop) : undefined
}

/** A watch ticks only once a read has queued the tick. */
export function mustRead({ watch, queued }: Loop): boolean {
  return watch?.sources[0] !== undefined && !queued
}

function paidWorkAt(session: Session, loop: Loop): number | undefined {
  const at = triggerAt(session, loop)
  return at === undefined ? at : Math.max(at, limitsEndAt(session, loop))
}

function limitsEndAt(session: Session, loop: Loop): number {
  // A tick that a user asks for tries the model, whose limit they may have raised.
  const reset = loop.runNow ? 0 : limitedUntil(session, loop.model)
  return Math.max(reset, session.spending?.pausedUntil ?? 0)
}

/** A limit on the model would delay its next alarm, which therefore goes without the model. */
export function isAlarmHeld(session: Session, loop: Loop): boolean {
  if (!loop.expect || loop.runNow || eventsDueAt(loop) !== undefined) return false
  return limitsEndAt(session, loop) > loop.nextRunAt
}

/** The same for a loop that only sends its text. That costs nothing, so no daily limit delays it. */
export function textDueAt(session: Session, loop: Loop): number | undefined {
  return isTicking(session, loop) ? undefined : triggerAt(session, loop)
}

function triggerAt(session: Session, loop: Loop): number | undefined {
  if (isParked(session, loop) || hasUndelivered(session, loop)) return undefined
  if (loop.runNow) return 0
  return isActive(loop) ? dueAt(loop) : undefined
}

/** Its next slot, or the time of its waiting events. */
function dueAt(loop: Loop): number | undefined {
  const at = Math.min(loop.nextRunAt, eventsDueAt(loop) ?? NEVER)
  return at === NEVER ? undefined : at
}

/** Its last tick waits for an approval, or for its turn after the answer. */
export function isParked({ approvals, queue }: Session, loop: Loop): boolean {
  const isOwn = ({ job }: { job: Job }): boolean => loopOf(job)?.id === loop.id
  return queue.some(isOwn) || approvals.some((approval) => !approval.inTurn && isOwn(approval))
}

export function hasUndelivered(session: Session, loop: LoopRef): boolean {
  return (
    session.outbox.some((item) => item.loop?.id === loop.id) ||
    (session.forwards?.some(({ message }) => message.loop?.id === loop.id) ?? false)
  )
}

/** Begins the loop's next tick. It uses up the slot, with all slots that were missed before it. */
export function takeTick(tx: SessionTx, loop: Loop): TickJob {
  const { now } = tx
  const trigger = loop.queued ?? dueTrigger(tx, loop)
  const slot = slotOf(trigger)
  const late = slot?.kind === 'time' ? lateNote(slot.dueAt, now, zoneOf(tx, loop)) : undefined
  if (slot?.kind === 'time') {
    loop.phase = { kind: 'scheduled' }
    loop.nextRunAt = slotAfter(loop, now)
  }
  loop.runNow = loop.queued = undefined
  loop.ticks += 1
  const { route, rights, workspace, cause, ticks: n } = loop
  return { kind: 'tick', route, rights, workspace, cause, loop: refOf(loop), n, trigger, late }
}

function dueTrigger(tx: SessionTx, loop: Loop): Trigger {
  const { events } = loop
  const slot = dueSlot(loop, tx.now)
  if (!events) return slot
  const eventsAt = eventsDueAt(loop)
  // A run that a user asks for takes the events that wait.
  if (eventsAt !== undefined && (slot.kind === 'asked' || eventsAt <= loop.nextRunAt))
    return { kind: 'event', ...takeEvents(events) }
  if (!loop.expect || slot.kind === 'asked') return slot
  return { kind: 'silence', slot, alarm: raiseAlarm(tx, loop, events) }
}

export function dueSlot({ phase, nextRunAt }: Loop, now: number): Slot {
  if (phase.kind === 'retrying') return { kind: 'time', dueAt: phase.dueAt, retries: phase.count }
  const isSlot = phase.kind === 'scheduled' && nextRunAt <= now
  return isSlot ? { kind: 'time', dueAt: nextRunAt, retries: 0 } : { kind: 'asked' }
}

/** Events use up no slot. */
export function slotOf(trigger: Trigger): Slot | undefined {
  if (trigger.kind === 'event') return undefined
  return 'slot' in trigger ? trigger.slot : trigger
}

/** How long after its slot a tick started. */
export function lateness({ trigger }: TickJob, startedAt: number): number | undefined {
  const slot = slotOf(trigger)
  return slot?.kind === 'time' ? startedAt - slot.dueAt : undefined
}

/** What the model and the chat are told of a tick that starts well after its slot. */
function lateNote(dueAt: number, now: number, timezone: string): string | undefined {
  if (now - dueAt <= LATE_AFTER) return undefined
  const delay = formatDuration(Math.round((now - dueAt) / MINUTE) * MINUTE)
  return `(This is ${delay} late: it was due at ${formatTime(dueAt, timezone)}.)`
}

export function alarmOf({ trigger }: TickJob): string | undefined {
  return trigger.kind === 'silence' ? trigger.alarm : undefined
}
