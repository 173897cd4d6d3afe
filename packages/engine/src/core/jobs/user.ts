import { randomUUID } from 'node:crypto'
import { limits } from '../../ports/limits.ts'
import { mayControl, mayManage } from '../../ports/rights.ts'
import { WHY_STOP } from '../../text/replies/index.ts'
import { clip, firstLine, paragraphs } from '../../text/strings.ts'
import { isAtWork, spendingObstacle } from '../chains/chain.ts'
import { followReplyToUser } from '../chains/goal.ts'
import { noteReply } from '../chains/goal-check.ts'
import { noteAnswer } from '../chains/messages.ts'
import { goOn, nextOf, readDecision } from '../chains/next.ts'
import { chainNote } from '../chains/prompt.ts'
import { notifyOfChain } from '../chains/stop.ts'
import { spendingNotice } from '../chains/wording.ts'
import { repeatLines } from '../loops/reminders.ts'
import { loopList } from '../loops/wording.ts'
import { notifyOfJob, recordMessage } from '../outbox/outbox.ts'
import { maySteer } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'
import { workspaceNote } from '../session/workspace.ts'
import { noteSize } from '../spending/forecast.ts'
import { dropToldReminders, takeNotes, WAS_COMMAND } from './notes.ts'
import { enqueueReply, failureOf, settleUndecided, wordsOf } from './reply.ts'
import { retryMessage } from './retry-message.ts'
import type { Prepared, RunningTurn, RunResult, TurnReport, UserJob, WaitingTurn } from './types.ts'

export function prepareUser(
  tx: SessionTx,
  { job, speaker, lapsed, wasCommand }: Extract<WaitingTurn, { kind: 'message' }>,
): Prepared {
  const context = paragraphs(
    wasCommand && WAS_COMMAND,
    takeNotes(tx, job),
    loopList(tx),
    ...repeatLines(tx).map((line) => `[${line}]`),
    chainNote(tx.session, job.rights),
    workspaceNote(tx.context, job.rights),
  )
  const { chain } = tx.session
  // A message that steers a goal is answered where the goal works.
  if (chain && maySteer(job.rights, chain)) job.workspace = chain.goal?.workspace
  return { job, input: { kind: 'message', speaker, lapsed, context } }
}

export function settleUser(
  tx: SessionTx,
  turn: RunningTurn<UserJob>,
  report: TurnReport,
): RunResult {
  if (report.request) turn.job.request ??= clip(report.request, limits.promptCharacters)
  noteSize(tx.session, report, undefined)
  const text = wordsOf(report.ending)
  const result =
    settleUndecided(tx, turn, report.ending) ??
    (text ? afterReply(tx, turn, text, report) : afterNoReply(tx, turn, report))
  if (!result.delivered) noteAnswer(tx, turn.job, report, result.outcome)
  if (!result.repeated) dropToldReminders(tx)
  // Otherwise status would give the reason of an earlier turn.
  if (!result.delivered && tx.outerLoop.enabled)
    tx.session.noChainBecause = `it gave no final reply${result.summary && `: ${result.summary}`}`
  return result
}

function afterNoReply(tx: SessionTx, turn: RunningTurn<UserJob>, report: TurnReport): RunResult {
  const failure = failureOf(report.ending, tx.config)
  const { outcome, summary } = failure
  enqueueReply(tx, turn, report.unfinishedReply ?? '')
  const isAnswered = turn.closing || (outcome === 'empty' && (turn.proxied || turn.job.confirmed))
  if (isAnswered) return failure
  tx.log('warn', 'turn failed', { outcome, cause: summary })
  const retried = retryMessage(tx, turn, report)
  if (retried) return retried
  const way =
    outcome === 'interrupted'
      ? 'It was not repeated, since its tools may have acted. Send it again if you still need it.'
      : 'Send it again to retry.'
  notifyOfJob(tx, turn.job, `Your message got no reply: ${summary}. ${way}`)
  return failure
}

/** Delivers the reply, which then steers the goal or may begin a chain. */
function afterReply(
  tx: SessionTx,
  turn: RunningTurn<UserJob>,
  text: string,
  report: TurnReport,
): RunResult {
  const { session } = tx
  const { chain } = session
  const { job } = turn
  if (turn.proxied) recordMessage(tx, { role: 'assistant', origin: 'user', text })
  else enqueueReply(tx, turn, text)
  const result = { outcome: 'ok', summary: firstLine(text), delivered: true } as const
  const isOvertaken = session.queue.some(
    ({ kind, job: { rights } }) =>
      kind !== 'answer' &&
      mayControl(rights, job.rights) &&
      (!chain?.goal || mayManage(rights, chain.goal.creator)),
  )
  if (!isOvertaken) session.endedWait = undefined

  if (chain?.goal && maySteer(job.rights, chain)) {
    noteAnswer(tx, job, report, 'ok', text)
    noteReply(chain, text, report)
    // A turn that is older than the goal does not steer it.
    if (isOvertaken || chain.phase.kind !== 'steered' || isAtWork(session, chain)) return result
    const decision = readDecision(text)
    followReplyToUser(tx, chain, chain.goal, decision)
    return { ...result, rule: decision.rule }
  }
  if (chain || !tx.outerLoop.enabled) return result
  const decision = readDecision(text)
  const next = nextOf(decision)
  const obstacle = spendingObstacle(tx)
  if (!next) {
    session.noChainBecause = `no_next_action: ${Reflect.get(WHY_STOP, decision.rule)} (rule: ${decision.rule})`
  } else if (isOvertaken) {
    session.noChainBecause = 'interrupted_by_user: a newer message was waiting'
  } else if (session.toldToStop) {
    session.noChainBecause = 'interrupted_by_user: the message said to stop'
  } else if (obstacle) {
    session.noChainBecause = `budget_exhausted: ${obstacle.why}`
    notifyOfChain(tx, job, spendingNotice(obstacle))
  } else {
    const { route, rights, request = '' } = job
    const phase = { kind: 'working' } as const
    session.chain = {
      id: randomUUID(),
      startedAt: tx.now,
      route,
      rights,
      userId: job.userId,
      phase,
      request,
      iterations: [],
    }
    session.chain.firstReply = noteReply(session.chain, text, report)
    goOn(tx, session.chain, next)
  }
  return { ...result, rule: decision.rule }
}
