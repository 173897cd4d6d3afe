import type { DayUsage, UserUsage } from '../../ports/events.ts'
import type { UsageRow, UserUsageRow } from '../../ports/store.ts'
import { roundCost } from './tally.ts'

export type Totals = Omit<UsageRow, 'day'>

export function noTotals(): Totals {
  return {
    turns: 0,
    tokens: 0,
    savedTokens: 0,
    cost: 0,
    pricedTurns: 0,
    estimatedTurns: 0,
    unattendedTokens: 0,
    unattendedCost: 0,
    savedCost: 0,
    pricedSavedTokens: 0,
  }
}

const FIELDS = Object.keys(noTotals()) as (keyof Totals)[]

export function addTotals(total: Totals, more: Totals): void {
  for (const field of FIELDS) total[field] += more[field]
}

/** A turn without tokens counts as priced, so `pricedTurns` alone does not show that a price was known. */
export function dayUsageOf(day: string, totals: Totals = noTotals()): DayUsage {
  const { turns, tokens, savedTokens, cost, pricedTurns, savedCost, pricedSavedTokens } = totals
  const isWhole = pricedTurns === turns
  return {
    day,
    turns,
    tokens,
    tokensEstimated: totals.estimatedTurns > 0,
    cost: cost > 0 || (isWhole && tokens > 0) ? roundCost(cost) : null,
    costPartial: cost > 0 && !isWhole,
    savedTokens,
    savedCost: savedTokens > 0 && pricedSavedTokens === savedTokens ? roundCost(savedCost) : null,
  }
}

export const USER_FIELDS = ['turns', 'tokens', 'cost', 'pricedTurns', 'estimatedTurns'] as const

/** The dearest first. What no user's row covers is the operator's, so the sum is that of the days. */
export function usageByUser(
  days: UsageRow[],
  rows: UserUsageRow[],
  names: Map<string, string>,
): UserUsage[] {
  const rest = noTotals()
  for (const day of days) addTotals(rest, day)
  const byUser = new Map<string | null, Totals>()
  for (const row of rows) {
    const total = byUser.get(row.user) ?? noTotals()
    byUser.set(row.user, total)
    for (const field of USER_FIELDS) {
      total[field] += row[field]
      rest[field] -= row[field]
    }
  }
  if (rest.turns > 0 || rest.tokens > 0) byUser.set(null, { ...rest, cost: roundCost(rest.cost) })
  return Array.from(byUser, ([user, totals]) => {
    const { turns, tokens, tokensEstimated, cost, costPartial } = dayUsageOf('', totals)
    const name = (user && names.get(user)) ?? null
    return { user, name, turns, tokens, tokensEstimated, cost, costPartial }
  }).sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0) || b.tokens - a.tokens)
}
