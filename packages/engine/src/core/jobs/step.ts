import type { ChainIteration } from '../../ports/events.ts'
import { isSameAction } from '../../text/replies/index.ts'
import { firstLine } from '../../text/strings.ts'
import { readVerdict } from '../../text/verdict.ts'
import { NOT_RUN, notePrice, spendingObstacle } from '../chains/chain.ts'
import { followDecision, yieldsToUser } from '../chains/goal.ts'
import { applyVerdict, noteReply } from '../chains/goal-check.ts'
import { STEPS } from '../chains/goal-prompt.ts'
import { RESTARTED } from '../chains/goal-wording.ts'
import { addIteration, goOn, nextOf, readDecision, retryLater } from '../chains/next.ts'
import { continuationText } from '../chains/prompt.ts'
import { beginIteration, endIteration } from '../chains/record.ts'
import { stopChain } from '../chains/stop.ts'
import type { Chain, Goal } from '../chains/types.ts'
import { noteQuietly } from '../progress/status.ts'
import { isOutage, isRepeatable, resetOf } from '../session/retry.ts'
import { chainOfJob, iterationOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { noteSize } from '../spending/forecast.ts'
import { enqueueReply, failureOf, settleUndecided, wordsOf } from './reply.ts'
import type {
  Decision,
  Prepared,
  RunningTurn,
  RunResult,
  StepJob,
  TurnEnding,
  TurnReport,
} from './types.ts'

const MOST_TIMEOUTS = 3

export function prepareStep({ session, now }: SessionTx, chain: Chain): Prepared | undefined {
  const { id: chainId, route, rights, cause } = chain
  const step = chain.iterations.at(-1)
  if (!step) return undefined
  const restated = continuationText(chain, step, true)
  const text = session.compacted ? restated : continuationText(chain, step, false)
  session.compacted = undefined
  beginIteration(step, now)
  const job = {
    kind: 'step',
    route,
    rights,
    workspace: chain.goal?.workspace,
    cause,
    chainId,
    n: step.n,
  } as const
  return { job, input: { kind: 'step', text, restated } }
}

export function settleStep(
  tx: SessionTx,
  turn: RunningTurn<StepJob>,
  report: TurnReport,
): RunResult {
  const chain = chainOfJob(tx.session, turn.job)
  noteSize(tx.session, report, undefined)
  if (chain) notePrice(chain, report)
  const step = iterationOf(tx.session, turn.job)
  if (step) endIteration(step, report, tx.now)
  const result = settleUndecided(tx, turn, report.ending) ?? settleFinished(tx, chain, turn, report)
  if (step?.result === NOT_RUN) step.startedAt = step.endedAt = undefined
  return result
}

/** Without a `chain`, it was stopped while this step ran. The reply is still delivered. */
function settleFinished(
  tx: SessionTx,
  chain: Chain | undefined,
  turn: RunningTurn,
  report: TurnReport,
): RunResult {
  const text = wordsOf(report.ending)
  const step = iterationOf(tx.session, turn.job)
  enqueueReply(tx, turn, text || (report.unfinishedReply ?? ''))
  if (text) {
    const rule = chain && step && afterReply(tx, chain, step, text, report)
    return { outcome: 'ok', summary: firstLine(text), rule, delivered: true }
  }
  if (chain && step) afterFailedStep(tx, chain, step, report.ending)
  const repeated = chain?.goal && step?.result === NOT_RUN && !turn.resumed
  return { ...failureOf(report.ending, tx.config), repeated }
}

/** Queues the next step or stops the chain. Returns the rule that read the reply. */
function afterReply(
  tx: SessionTx,
  chain: Chain,
  step: ChainIteration,
  text: string,
  report: TurnReport,
): string {
  const { goal } = chain
  const { ending } = report
  step.result = 'ok'
  step.reply = noteReply(chain, text, report)
  chain.retries = undefined
  if (goal?.failure) goal.failure.told = true
  const decision = readDecision(text)
  const { rule } = decision
  const next = nextOf(decision, chain.iterations)
  // To look again after a wait is no repeat: time has passed.
  const isRepeat =
    decision.kind === 'continue' && !step.kind && isSameAction(step.action, decision.step)
  if (goal) {
    // A goal may well run its tests twice. With no tool called, it has nothing more to offer.
    const isStuck = isRepeat && !('calls' in ending && ending.calls?.length)
    afterGoalStep(tx, chain, goal, isStuck ? { kind: 'silent', rule } : decision, text)
  } else if (!next) stopChain(tx, 'no_next_action', { because: rule })
  else if (isRepeat) stopChain(tx, 'no_progress')
  else goOn(tx, chain, next)
  return rule
}

function afterGoalStep(
  tx: SessionTx,
  chain: Chain,
  goal: Goal,
  decision: Decision,
  text: string,
): void {
  if (yieldsToUser(tx, chain)) return
  const { kind } = decision
  const step = chain.iterations.at(-1)
  const met = readVerdict(text)
  const goesOn = kind === 'continue' || kind === 'wait' || (kind === 'ask' && !met)
  if (step?.kind !== 'verify' || goesOn) followDecision(tx, chain, goal, decision)
  else if (met === undefined && step.action !== STEPS.verdict)
    goOn(tx, chain, { action: STEPS.verdict, kind: 'verify' })
  else applyVerdict(tx, chain, goal, step, { met: met === true, reason: text })
}

function afterFailedStep(
  tx: SessionTx,
  chain: Chain,
  step: ChainIteration,
  ending: TurnEnding,
): void {
  const { kind, outcome, summary } = failureOf(ending, tx.config)
  const wasRefused = kind === 'refused' || kind === 'no_session'
  step.result = wasRefused ? NOT_RUN : outcome
  if (ending.outcome === 'over_budget') {
    stopChain(tx, 'budget_exhausted', { because: spendingObstacle(tx, chain)?.rule })
  } else if (
    isRepeatable(ending) &&
    chain.phase.kind === 'working' &&
    retryLater(tx, chain, 'step', ending)
  ) {
    step.result = NOT_RUN
  } else if (!outlivesFailure(tx, chain, ending)) {
    const reason = wasRefused ? (`enqueue_failed:${summary}` as const) : 'run_failed'
    stopChain(tx, reason, { because: kind && kind !== 'other' ? kind : outcome, error: summary })
  }
}

/** A goal goes on with a new step, if it can. The step that broke off is not repeated: its tools may have acted. */
function outlivesFailure(tx: SessionTx, chain: Chain, ending: TurnEnding): boolean {
  const { goal } = chain
  if (!goal) return resetOf(ending, tx.now) !== undefined && recoverLater(tx, chain, ending)
  // A steered step may end only after its goal was resumed. `resumeIfAborted` then goes on.
  if (yieldsToUser(tx, chain) || ending.outcome === 'aborted') return true
  if (ending.outcome === 'replied') {
    afterGoalStep(tx, chain, goal, { kind: 'silent', rule: 'no-step' }, '')
    return true
  }
  if (ending.outcome === 'interrupted') {
    goOn(tx, chain, { action: STEPS.recover })
    if (tx.session.chain) noteQuietly(tx, chain, RESTARTED)
    return true
  }
  if (ending.outcome !== 'timeout') return isOutage(ending) && recoverLater(tx, chain, ending)
  const timeouts = chain.iterations
    .slice(-MOST_TIMEOUTS)
    .filter(({ result }) => result === 'timeout')
  if (timeouts.length === MOST_TIMEOUTS) return false
  goOn(tx, chain, { action: STEPS.timedOut })
  return true
}

/** After an outage that cut off a step which may have acted. */
function recoverLater(tx: SessionTx, chain: Chain, ending: TurnEnding): boolean {
  if (isRepeatable(ending)) return false
  const last = chain.iterations.at(-1)
  const isUnlisted = ending.outcome === 'failed' && !ending.calls
  // The model answered in this step, so this is a new outage.
  if (!isUnlisted) chain.outage = undefined
  // With an agent that lists no calls, every try looks like this. Together they count as one step.
  const isAgain = chain.outage && last
  if (!retryLater(tx, chain, 'step', ending)) return false
  const planned = chain.outage
  if (isAgain) last.result = NOT_RUN
  else addIteration(tx, chain, { action: STEPS.recover })
  chain.outage = planned
  return true
}
