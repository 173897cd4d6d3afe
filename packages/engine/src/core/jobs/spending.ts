import type { ModelUse } from '../../ports/agent.ts'
import { spendingObstacle } from '../chains/chain.ts'
import { spendAfterStop } from '../chains/record.ts'
import { isPausedFor, liveOrEndedLoop, loopOfJob } from '../loops/loop.ts'
import { slotOf } from '../loops/trigger.ts'
import type { Loop } from '../loops/types.ts'
import { chainOfJob, placeInChain } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { budgetOf, describeBudget, isUsedUp, usedOf } from '../spending/budget.ts'
import { dailyLimitReached, spendUnattended } from '../spending/ceiling.ts'
import type { Totals } from '../spending/days.ts'
import { addTotals, noTotals } from '../spending/days.ts'
import { hasDollarBudget } from '../spending/price.ts'
import { addTo, hasUnpricedTokens, remainderOf } from '../spending/tally.ts'
import type { Tally } from '../spending/types.ts'
import type { RunningTurn } from './types.ts'

/**
 * Adds what the turn has spent since it was last counted to its loop or chain and to the day. A turn
 * is counted between its model calls too, so that other turns see it and a crash does not lose it.
 */
export function countSpending(tx: SessionTx, turn: RunningTurn, total: Tally): void {
  const { job } = turn
  const loop = job.kind === 'tick' ? liveOrEndedLoop(tx.session, job.loop.id) : undefined
  const { chain } = tx.session
  // Where ticks have a price, one that used no tokens was free.
  const isFree = total.tokens === 0 && loop?.cost !== undefined
  const spent = remainderOf(isFree ? { cost: 0, ...total } : total, turn.counted)
  turn.counted ??= { tokens: 0 }
  addTo(turn.counted, spent)
  if (loop) addTo(loop, spent)
  if (chain && chain.id === placeInChain(job)?.chainId) {
    chain.spent ??= { tokens: 0 }
    addTo(chain.spent, spent)
  } else spendAfterStop(tx.session, job, spent)
  if (job.kind !== 'user') spendUnattended(tx, spent)
  addUsage(tx, turn, { tokens: spent.tokens, cost: spent.cost ?? 0 })
}

/** Adds to the day's totals, and to those of the turn's user. */
export function addUsage(tx: SessionTx, { user }: RunningTurn, more: Partial<Totals>): void {
  const totals = { ...noTotals(), ...more }
  addTotals(tx.usage, totals)
  if (user) tx.userUsage.push({ ...totals, user })
}

/** Counts a running turn, and names the budget that forbids its next model call, if one does. */
export function reachedBudget(
  tx: SessionTx,
  turnId: string,
  total: Tally,
  answeredBy?: ModelUse,
): string | undefined {
  const { running } = tx.session
  if (running?.id !== turnId) return undefined
  countSpending(tx, running, total)
  const chain = chainOfJob(tx.session, running.job)
  const loop = loopOfJob(tx.session, running.job)
  // The main model's price was checked when the work began, but a fallback's was not.
  const isUnpriced = answeredBy?.insteadOf && hasUnpricedTokens(total)
  if (isUnpriced && hasDollarBudget(loop ?? chain?.goal ?? {}, tx.config))
    return 'the fallback model has no price, so a budget in dollars cannot be enforced'
  if (chain) return spendingObstacle(tx, chain)?.why
  return dailyLimitReached(tx) ?? (loop && reachedLoopBudget(loop, running, total))
}

function reachedLoopBudget(loop: Loop, { job }: RunningTurn, total: Tally): string | undefined {
  const budget = budgetOf(loop)
  if (!budget) return undefined
  // A tick that a user asks of a loop paused by its budget gets that budget to itself.
  const isExtra =
    isPausedFor(loop, 'budget_reached') &&
    job.kind === 'tick' &&
    slotOf(job.trigger)?.kind !== 'time'
  const from = isExtra ? usedOf(budget, loop) - usedOf(budget, total) : loop.budgetFrom
  return isUsedUp(budget, loop, from)
    ? `its budget of ${describeBudget(budget)} is used up`
    : undefined
}
