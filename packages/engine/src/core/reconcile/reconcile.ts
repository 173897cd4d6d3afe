import type { SessionRow } from '../../ports/store.ts'
import { closeRequest, lapsesAt } from '../approvals/requests.ts'
import type { Approval } from '../approvals/types.ts'
import { lapseWaiting } from '../approvals/waiting.ts'
import { measureDueAt } from '../chains/changes.ts'
import { chainWakeAt, enforceChainBounds } from '../chains/due.ts'
import { stopChain } from '../chains/stop.ts'
import { nextDraft } from '../commands/drafts.ts'
import { skipAnsweredSlot } from '../hooks/alarm.ts'
import { scheduleRead } from '../hooks/queue.ts'
import { turnDueAt } from '../jobs/queue.ts'
import { sendDueTexts } from '../jobs/tick.ts'
import { enforceLimits, pauseAndNotify } from '../loops/lifecycle.ts'
import { loopOfJob } from '../loops/loop.ts'
import { repeatAt, sendDueRepeats } from '../loops/reminders.ts'
import { expiresAt } from '../loops/timing.ts'
import { isAlarmHeld, readDueAt, textDueAt } from '../loops/trigger.ts'
import { deliveryDueAt, notifyOfJob } from '../outbox/outbox.ts'
import { statusDueAt } from '../progress/status.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import { enforceDailyLimits } from '../spending/ceiling.ts'
import { updateSources } from '../watches/watch.ts'
import { correctClock } from './clock-correction.ts'

/** Applies the rules that time, tokens or settings set off. Repeating it changes nothing. */
export function reconcile(tx: SessionTx): void {
  const { session } = tx
  correctClock(tx)
  if ((session.messagesWaitUntil ?? Infinity) <= tx.now) session.messagesWaitUntil = undefined
  for (const approval of session.approvals) if (lapsesAt(approval) <= tx.now) expire(tx, approval)
  // A restart may have brought an agent that can repeat calls, or one that cannot.
  for (const loop of session.loops) if (loop.onChange) updateSources(tx, loop)
  for (const waiting of session.waitingCommands ?? []) {
    const { route, userId } = waiting.job
    if (lapsesAt(waiting) <= tx.now) lapseWaiting(tx, waiting, 'nobody answered for 24 hours')
    else if (userId !== undefined && !tx.context.allows(route, userId))
      lapseWaiting(tx, waiting, 'its user is no longer allowed')
  }
  for (const loop of session.loops) {
    skipAnsweredSlot(loop)
    scheduleRead(loop, tx.now)
  }
  for (const loop of session.loops) enforceLimits(tx, loop)
  sendDueTexts(tx)
  sendDueRepeats(tx)
  enforceDailyLimits(tx)
  if (session.chain) enforceChainBounds(tx, session.chain)
}

function expire(tx: SessionTx, approval: Approval): void {
  const { job, call } = approval
  closeRequest(tx, approval, 'lapsed')
  const why = `the request to run ${call.tool} expired after 24 hours with no answer`
  const loop = loopOfJob(tx.session, job)
  // Going on would only ask the same again.
  if (loop) pauseAndNotify(tx, loop, 'approval_lapsed', why)
  else if (job.kind === 'step')
    stopChain(tx, 'stale_expired', { because: 'approval-lapsed', error: why })
  else notifyOfJob(tx, job, `Nothing was run: ${why}. Ask again if you still need it.`)
}

/** The session as it is stored: its state, and when it next needs a worker. */
export function rowOf(id: string, session: Session, state: string): SessionRow {
  const wakeAt = Math.min(
    deliveryDueAt(session) ?? Infinity,
    (session.chain && chainWakeAt(session, session.chain)) ?? Infinity,
    session.messagesWaitUntil ?? Infinity,
    nextDraft(session)?.dueAt ?? Infinity,
    session.unwrittenLogs?.retryAt ?? Infinity,
    measureDueAt(session) ?? Infinity,
    statusDueAt(session) ?? Infinity,
    ...session.approvals.map(lapsesAt),
    ...(session.reminders ?? []).map(repeatAt),
    ...(session.forwards ?? []).map(({ checkAt }) => checkAt),
    ...(session.waitingCommands ?? []).map(lapsesAt),
    ...session.loops.map(
      (loop) => (loop.watch?.claim ? undefined : readDueAt(session, loop)) ?? Infinity,
    ),
    ...session.loops.map((loop) => expiresAt(session, loop) ?? Infinity),
    ...session.loops.map(
      (loop) =>
        (loop.say || isAlarmHeld(session, loop) ? textDueAt(session, loop) : undefined) ?? Infinity,
    ),
  )
  const turnAt = turnDueAt(session) ?? Infinity
  if (Number.isNaN(wakeAt + turnAt)) throw new TypeError('one of its times is not a number')
  return {
    id,
    state,
    turnAt: turnAt === Infinity ? null : Math.ceil(turnAt),
    wakeAt: wakeAt === Infinity ? null : Math.ceil(wakeAt),
    claimed:
      Boolean(session.running ?? session.sending) ||
      session.loops.some(({ watch }) => watch?.claim) ||
      session.queue.some(({ kind }) => kind === 'hosted'),
    waitingTurns:
      session.queue.length +
      (session.drafts?.length ?? 0) +
      (session.chain?.phase.kind === 'due' ? 1 : 0),
    undelivered: session.outbox.length,
  }
}
