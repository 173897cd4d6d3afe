import type { Route } from '../../ports/channel.ts'
import { requestInTurn } from '../approvals/requests.ts'
import { joinGoal } from '../chains/messages.ts'
import { completeLog } from '../chains/stop.ts'
import { withQuietReply } from '../progress/status.ts'
import { iterationOf, valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { hasUnpricedTokens } from '../spending/tally.ts'
import { withdrawRequest } from './ask.ts'
import { settleCheck } from './check.ts'
import { storeMemory } from './history.ts'
import { noteModelState } from './model-state.ts'
import { recordRun } from './reply.ts'
import { addUsage, countSpending } from './spending.ts'
import { settleStep } from './step.ts'
import { settleTick } from './tick.ts'
import type { RunningTurn, RunResult, TurnReport } from './types.ts'
import { settleUser } from './user.ts'

/** Frees the session and applies the turn's result. A result whose claim was lost changes nothing. */
export function settleTurn(tx: SessionTx, turnId: string, report: TurnReport): void {
  const { session } = tx
  const turn = session.running
  if (turn?.id !== turnId) return
  const wasRestart = report.ending.outcome === 'interrupted'
  if (requestInTurn(session))
    withdrawRequest(tx, turnId, wasRestart ? 'Loopgate restarted' : 'its turn ended')
  session.running = undefined
  if (turn.job.kind === 'user' || turn.resumed) tx.write(valueKey.turn(turn.id), undefined)
  finishTurn(tx, turn, report)
}

/** A host that does not wait may finish while its turn is still queued. With no report, it only leaves. */
export function settleHostTurn(
  tx: SessionTx,
  id: string,
  report?: TurnReport,
  route?: Route,
): void {
  const { session, now: startedAt } = tx
  const { running, historyId } = session
  const waiting = session.queue.find((turn) => turn.id === id)
  session.queue = session.queue.filter((turn) => turn !== waiting)
  if (running?.id === id) session.running = undefined
  const unclaimed = waiting && {
    id,
    job: waiting.job,
    worker: '',
    startedAt,
    historyId,
    proxied: true,
  }
  const turn = running?.id === id ? running : unclaimed
  if (!turn) return
  if (report) {
    // A host may report the message only after its turn has begun.
    joinGoal(tx, turn)
    finishTurn(tx, { ...turn, job: { ...turn.job, route } }, report)
    return
  }
  const iteration = iterationOf(session, turn.job)
  if (iteration) iteration.result = 'aborted'
  completeLog(tx, turn.job, { ending: { outcome: 'aborted' }, tokens: 0 }, 'aborted')
}

function finishTurn(tx: SessionTx, turn: RunningTurn, reported: TurnReport): void {
  countSpending(tx, turn, reported)
  const report = { ...reported, ...turn.counted }
  noteModelState(tx, turn, report)
  const result = settleJob(tx, turn, report)
  completeLog(tx, turn.job, report, result.outcome)
  const { ending } = report
  if ('memory' in ending && ending.memory) {
    // What a user said, and what tools did for them, stays known even if no reply came.
    const isLate = turn.aborted && ending.outcome === 'replied'
    const isKept = turn.job.kind !== 'tick' && !isLate && !result.repeated
    storeMemory(tx, turn, ending.memory, result.delivered || isKept, result.parkedAs)
  }
  recordRun(tx, turn, report, result)
  addUsage(tx, turn, {
    turns: 1,
    pricedTurns: hasUnpricedTokens(report) ? 0 : 1,
    estimatedTurns: report.estimated ? 1 : 0,
  })
}

function settleJob(tx: SessionTx, turn: RunningTurn, report: TurnReport): RunResult {
  const { job } = turn
  switch (job.kind) {
    case 'user':
      return settleUser(tx, { ...turn, job }, report)
    case 'tick':
      return settleTick(tx, { ...turn, job }, report)
    case 'step':
      return withQuietReply(tx, turn, () => settleStep(tx, { ...turn, job }, report))
    case 'check':
      return settleCheck(tx, { ...turn, job }, report)
  }
}
