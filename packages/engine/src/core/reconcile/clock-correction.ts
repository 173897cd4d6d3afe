import { MINUTE } from '../../ports/clock.ts'
import type { Chain } from '../chains/types.ts'
import { rewindHook } from '../hooks/queue.ts'
import { slotAfter, withinDelay } from '../loops/timing.ts'
import type { Loop } from '../loops/types.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'

/** After a step back of up to this much, loops wait for the clock to catch up, so that no slot repeats. */
export const SMALL_STEP = 5 * MINUTE

/** Whether the session's times were set by a clock that was far ahead of this one. */
export function isAhead({ seenAt = 0 }: Session, now: number): boolean {
  return seenAt - now > SMALL_STEP
}

/** Takes a larger step back as a correction, and brings back what would otherwise wait for ages. */
export function correctClock(tx: SessionTx): void {
  const { session, now } = tx
  const isCorrected = isAhead(session, now)
  if (isCorrected) rewindTimes(tx)
  // By the minute, so that a commit that changes nothing else seldom causes a write.
  if (isCorrected || now >= (session.seenAt ?? 0) + MINUTE) session.seenAt = now
}

function rewindTimes({ session, now }: SessionTx): void {
  for (const loop of session.loops) rewindLoop(loop, now)
  if (session.chain) rewindChain(session.chain, now)
  session.attendedAt = Math.min(session.attendedAt, now)
  session.messagesWaitUntil = session.usageLimits = undefined
  for (const request of [...session.approvals, ...(session.waitingCommands ?? [])])
    request.at = Math.min(request.at, now)
  for (const { published, behind } of session.statuses ?? []) {
    if (published) published.at = Math.min(published.at, now)
    if (behind) behind.retryAt = now
  }
  for (const { nag, nagMs = 0 } of session.reminders ?? [])
    if (nag) nag.at = Math.min(nag.at, now + nagMs)
  for (const waiting of session.forwards ?? []) waiting.checkAt = now
  if (session.retry) session.retry.at = now
  if (session.changes?.owed) session.changes.owed.retryAt = now
  if (session.unwrittenLogs) session.unwrittenLogs.retryAt = now
}

/** A delay starts over. A one-shot with a date or a time of day keeps what its confirmation said. */
function rewindLoop(loop: Loop, now: number): void {
  if (loop.ticks === 0) loop.schedule = withinDelay(loop.schedule, now)
  const { schedule, phase } = loop
  if (loop.forMs !== undefined) loop.createdAt = Math.min(loop.createdAt, now)
  if (schedule.kind === 'once' && schedule.delayMs !== undefined && loop.ticks === 0) {
    loop.nextRunAt = Math.min(loop.nextRunAt, schedule.at)
  }
  if (phase.kind === 'retrying') {
    phase.dueAt = Math.min(phase.dueAt, now)
    loop.nextRunAt = Math.min(loop.nextRunAt, now)
    // Its slot has run, early as it was.
    if (schedule.kind === 'once') schedule.at = Math.min(schedule.at, now)
  }
  if (loop.events) rewindHook(loop.events, now)
  const soonest = slotAfter(loop, now)
  // If only the coming slot would be skipped, it is the one that has just run early.
  if (soonest < loop.nextRunAt && slotAfter(loop, soonest) < loop.nextRunAt)
    loop.nextRunAt = soonest
}

function rewindChain({ phase, iterations }: Chain, now: number): void {
  if (phase.kind === 'due') phase.since = Math.min(phase.since, now)
  if (phase.kind === 'steered') phase.until = Math.min(phase.until, now)
  if (phase.kind === 'waiting')
    phase.until = Math.min(phase.until, now + (iterations.at(-1)?.waitMs ?? 0))
}
