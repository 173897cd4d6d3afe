import { notePrice, spendingObstacle } from '../chains/chain.ts'
import { yieldsToUser } from '../chains/goal.ts'
import { applyVerdict } from '../chains/goal-check.ts'
import { judgePrompt } from '../chains/goal-prompt.ts'
import { makeDue, retryLater } from '../chains/next.ts'
import { stopChain } from '../chains/stop.ts'
import type { Chain, Goal } from '../chains/types.ts'
import { chainOfJob, iterationOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { failureOf } from './reply.ts'
import type { CheckJob, Prepared, RunningTurn, RunResult, TurnEnding, TurnReport } from './types.ts'

/** A check that brings the process down each time must not do so for ever. */
const MOST_RESTARTS = 3

export function prepareCheck(
  chain: Chain,
  { check, condition, workspace, evidence = [] }: Goal,
): Prepared {
  const { id: chainId, route, rights, cause, iterations } = chain
  return {
    job: { kind: 'check', route, rights, workspace, cause, chainId, n: iterations.at(-1)?.n },
    input: { kind: 'check', check: check ? { command: check } : judgePrompt(condition, evidence) },
  }
}

/** A check has no reply for the chat or the history. */
export function settleCheck(
  tx: SessionTx,
  turn: RunningTurn<CheckJob>,
  report: TurnReport,
): RunResult {
  const chain = chainOfJob(tx.session, turn.job)
  const ending: TurnEnding = turn.aborted ? { outcome: 'aborted' } : report.ending
  const failure = failureOf(ending, tx.config)
  if (chain) notePrice(chain, report)
  if (!chain?.goal || turn.aborted) return failure
  const { goal, retries = 0 } = chain
  const checked = iterationOf(tx.session, turn.job)
  if (ending.outcome === 'checked') {
    applyVerdict(tx, chain, goal, checked, ending)
    const summary = ending.met ? 'the goal is met' : 'the goal is not met'
    return { outcome: 'ok', summary, rule: 'goal-check' }
  }
  if (yieldsToUser(tx, chain)) return failure
  if (ending.outcome === 'over_budget') {
    stopChain(tx, 'budget_exhausted', { because: spendingObstacle(tx, chain)?.rule })
  } else if (ending.outcome === 'timeout') {
    applyVerdict(tx, chain, goal, checked, {
      met: false,
      reason: `The check was cut: ${failure.summary}.`,
    })
  } else if (ending.outcome === 'interrupted' && retries < MOST_RESTARTS) {
    chain.retries = retries + 1
    makeDue(tx, chain, 'check')
  } else if (failure.kind !== 'outage' || !retryLater(tx, chain, 'check', ending)) {
    stopChain(tx, 'run_failed', { because: 'check-failed', error: failure.summary })
  }
  return failure
}
