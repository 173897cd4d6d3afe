import { randomUUID } from 'node:crypto'
import type { RunOutcome } from '../../ports/events.ts'
import { limits } from '../../ports/limits.ts'
import { withoutEndMarker } from '../../text/markers.ts'
import { readNews } from '../../text/replies/index.ts'
import { firstLine } from '../../text/strings.ts'
import { settleDropped } from '../hooks/hook.ts'
import {
  finishEvents,
  retryEvents,
  retryRead,
  takeEventsNotice,
  waitingIn,
} from '../hooks/queue.ts'
import { afterFailure, noteRecovery } from '../loops/failed-tick.ts'
import { enforceLimits } from '../loops/lifecycle.ts'
import { haltOf, liveOrEndedLoop } from '../loops/loop.ts'
import { sendReport } from '../loops/reminders.ts'
import { tickText } from '../loops/tick-prompt.ts'
import { NEVER } from '../loops/timing.ts'
import { alarmOf, isAlarmHeld, mustRead, slotOf, takeTick, textDueAt } from '../loops/trigger.ts'
import type { Loop } from '../loops/types.ts'
import { addressOf } from '../outbox/outbox.ts'
import type { SessionTx } from '../session/tx.ts'
import { noteSize } from '../spending/forecast.ts'
import { hasDollarBudget, unpricedIn } from '../spending/price.ts'
import { advanceWatch } from '../watches/advance.ts'
import { noteFinalChange } from '../watches/change.ts'
import { dropRead, hasNews } from '../watches/watch.ts'
import { noteReminder } from './notes.ts'
import { enqueueReply, failureOf, recordRun, settleUndecided } from './reply.ts'
import { applyTickReply } from './tick-reply.ts'
import type { Prepared, RunningTurn, RunResult, TickJob, TurnReport } from './types.ts'

const RECENT_TICKS = 12

export function prepareTick(tx: SessionTx, loop: Loop): Prepared {
  const job = takeTick(tx, loop)
  sendAlarm(tx, loop, job)
  const text = tickText(loop, job, tx.context, true)
  const textWithoutTools = tickText(loop, job, tx.context, false)
  return { job, input: { kind: 'tick', text, textWithoutTools } }
}

/** Before the turn, so that the alarm waits for no model and no approval. */
function sendAlarm(
  tx: SessionTx,
  loop: Loop,
  job: TickJob,
  remark = `See /loop status ${loop.name}`,
): void {
  const alarm = alarmOf(job)
  if (!alarm) return
  const text = `${alarm} ${remark}`
  sendReport(tx, loop, {
    role: 'notice',
    ...addressOf(job),
    mention: loop.creator,
    urgent: true,
    text,
  })
}

export function settleTick(
  tx: SessionTx,
  turn: RunningTurn<TickJob>,
  report: TurnReport,
): RunResult {
  const loop = liveOrEndedLoop(tx.session, turn.job.loop.id)
  const live = loop?.phase.kind === 'ended' ? undefined : loop
  noteSize(tx.session, report, loop?.model)
  if (loop) {
    loop.unpriced = hasDollarBudget(loop, tx.config) ? unpricedIn(report) : undefined
    const slot = slotOf(turn.job.trigger)
    const isRetry = slot?.kind === 'time' && slot.retries > 0
    if (!turn.resumed && !isRetry) loop.unattended += 1
  }
  const given = turn.job.trigger.kind === 'event' ? turn.job.trigger : undefined
  if (given) given.seen = report.eventsSeen
  const total = given ? waitingIn(given) : 0
  if (live?.onChange) dropRead(tx, live, report)
  const result =
    settleUndecided(tx, turn, report.ending) ??
    (live ? settleLive(tx, live, turn, report) : settleEnded(tx, turn, report))
  if (loop && given?.wereDropped) settleDropped(tx, loop, given, total, result.outcome)
  if (live?.events) afterHookTick(tx, live, turn, result)
  if (loop?.watch && report.read && haltOf(loop)?.reason === 'completed')
    noteFinalChange(loop.watch, report.read, turn.startedAt)
  if (loop) noteOutcome(loop, result.outcome)
  return result
}

function settleLive(
  tx: SessionTx,
  loop: Loop,
  turn: RunningTurn<TickJob>,
  report: TurnReport,
): RunResult {
  const { ending, read } = report
  const isEmpty =
    ending.outcome === 'replied' &&
    ending.text.trim() === '' &&
    !turn.waited &&
    !ending.calls?.some(({ output }) => output !== undefined)
  if (ending.outcome !== 'replied' || isEmpty) {
    const failure = failureOf(ending, tx.config)
    enqueueReply(tx, turn, report.unfinishedReply ?? '')
    afterFailure(tx, loop, turn, ending, failure)
    return failure
  }
  noteRecovery(tx, loop)
  const { trigger } = turn.job
  if (trigger.kind === 'event') finishEvents(tx, loop, trigger)
  const followsChange =
    trigger.kind === 'event' || trigger.kind === 'silence' || (read !== undefined && hasNews(read))
  const result = applyTickReply(tx, loop, turn, ending.text.trim(), followsChange)
  if (loop.onChange && loop.phase.kind !== 'ended')
    advanceWatch(tx, loop, turn, report, result.delivered === true)
  return result
}

/** No event is lost with a tick that did not finish. One that is parked may never go on. */
function afterHookTick(
  tx: SessionTx,
  loop: Loop,
  turn: RunningTurn<TickJob>,
  { outcome }: RunResult,
): void {
  const { trigger } = turn.job
  if (outcome === 'ok' || outcome === 'silent' || loop.phase.kind === 'ended') return
  if (trigger.kind === 'event') retryEvents(loop, tx.now, outcome === 'interrupted')
  else if (trigger.kind === 'change' && outcome !== 'parked' && loop.nextRunAt === NEVER)
    retryRead(loop, tx.now)
}

/** `loop_control` ended the loop while this tick ran. Its last words are still delivered. */
function settleEnded(tx: SessionTx, turn: RunningTurn<TickJob>, report: TurnReport): RunResult {
  const { ending } = report
  if (ending.outcome !== 'replied') {
    enqueueReply(tx, turn, report.unfinishedReply ?? '')
    return failureOf(ending, tx.config)
  }
  const text = enqueueReply(tx, turn, withoutEndMarker(readNews(ending.text)))
  return { outcome: 'ok', summary: firstLine(text), rule: 'loop_control', delivered: text !== '' }
}

export function noteOutcome(loop: Loop, outcome: RunOutcome): void {
  loop.recent.push(outcome)
  if (loop.recent.length > RECENT_TICKS) loop.recent.shift()
}

/** A loop that only sends its text takes no turn: it waits for no model, running turn or token limit. */
export function sendDueTexts(tx: SessionTx): void {
  const { agent } = tx.context
  for (const loop of tx.session.loops) {
    const sendsText = loop.say || (agent.remindersOnly && !mustRead(loop))
    const send = sendsText ? sendText : isAlarmHeld(tx.session, loop) && sendAlarmAlone
    if (!send || (textDueAt(tx.session, loop) ?? Infinity) > tx.now) continue
    send(tx, loop)
    enforceLimits(tx, loop)
  }
}

function sendText(tx: SessionTx, loop: Loop): void {
  const job = takeTick(tx, loop)
  const lines = job.trigger.kind === 'event' ? loop.events?.shortForms : undefined
  const events = job.trigger.kind === 'event' ? takeEventsNotice(tx, loop) : undefined
  const isPlain = loop.say || events !== undefined
  // A reminder is a notice, so that no channel renders it and no host waits for a model to post it.
  sendReport(tx, loop, {
    ...(isPlain ? { role: 'notice', mention: loop.creator } : { role: 'assistant' }),
    ...addressOf(job),
    urgent: events === undefined || undefined,
    text: [alarmOf(job), job.late, loop.prompt, events].filter(Boolean).join('\n\n'),
  })
  if (!tx.context.agent.remindersOnly) noteReminder(tx, loop)
  recordFreeTick(tx, loop, job, loop.prompt, lines)
}

function sendAlarmAlone(tx: SessionTx, loop: Loop): void {
  const job = takeTick(tx, loop)
  const remark = 'The model was not asked, since a limit on its use is reached.'
  sendAlarm(tx, loop, job, remark)
  recordFreeTick(tx, loop, job, remark)
}

function recordFreeTick(
  tx: SessionTx,
  loop: Loop,
  job: TickJob,
  text: string,
  eventLines?: string[],
): void {
  noteOutcome(loop, 'ok')
  const result = { outcome: 'ok', summary: firstLine(text) } as const
  const eventExcerpts = eventLines?.slice(0, limits.eventsInHistory).map((line) => ({ text: line }))
  recordRun(
    tx,
    { id: randomUUID(), job, startedAt: tx.now },
    { tokens: 0, cost: 0, eventExcerpts },
    result,
  )
}
