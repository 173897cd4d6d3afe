import type { ChainLog } from '../../ports/events.ts'
import { clip } from '../../text/strings.ts'
import { describeGrants } from '../approvals/grants.ts'
import type { TurnReport } from '../jobs/types.ts'
import { chainIdOf, openJobs } from '../session/session.ts'
import { ownerView } from '../session/team.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { budgetOf, describeBudget, isUsedUp } from '../spending/budget.ts'
import { dailyLimitReached } from '../spending/ceiling.ts'
import { hasDollarBudget, priceFix, unpricedIn } from '../spending/price.ts'
import { costOf } from '../spending/tally.ts'
import { changesOf } from './changes.ts'
import type { Chain, ChainPhase } from './types.ts'

export const NOT_RUN = 'not_run'
const LOGGED_REQUEST = 1000

/** The continuations that count against `max`: not those that only check, nor a user's turns. */
export function stepsRun({ iterations }: Pick<Chain, 'iterations'>): number {
  return iterations.filter(({ result, kind }) => result !== NOT_RUN && !kind).length
}

/** The turns that answered a user's message to a goal. */
export function answersGiven({
  iterations,
  omitted,
}: Pick<Chain, 'iterations' | 'omitted'>): number {
  return iterations.filter(({ kind }) => kind === 'message').length + (omitted?.messages ?? 0)
}

/** Nothing of it runs or is about to: it waits for a time or for the user. */
export function isResting({ phase }: Chain): boolean {
  return phase.kind !== 'due' && phase.kind !== 'working'
}

/** One of its turns runs, waits for an approval or has its answer. */
export function isAtWork(session: Session, chain: Chain): boolean {
  return openJobs(session).some((job) => chainIdOf(job) === chain.id)
}

/** Notes whether a step or a check came with a price. */
export function notePrice(chain: Chain, report: TurnReport): void {
  if (report.tokens > 0) chain.unpriced = unpricedIn(report)
}

export interface SpendingObstacle {
  rule: 'daily-limit' | 'no-price' | 'goal-budget'
  why: string
  /** What lifts it, other than time. */
  fix?: string
}

/** Why no further continuation may be paid for, if none may. */
export function spendingObstacle(
  snapshot: SessionSnapshot,
  chain?: Chain,
): SpendingObstacle | undefined {
  const why = dailyLimitReached(snapshot)
  if (why) return { rule: 'daily-limit', why }
  const budget = budgetOf(chain?.goal ?? {})
  if (budget && chain?.spent && isUsedUp(budget, chain.spent))
    return { rule: 'goal-budget', why: `its budget of ${describeBudget(budget)} is used up` }
  if (!chain?.unpriced || !hasDollarBudget(chain.goal ?? {}, snapshot.config)) return undefined
  const bound = budget?.cost ? 'its budget' : 'the daily budget'
  return {
    rule: 'no-price',
    why: `the model has no price, so ${bound} cannot be enforced`,
    fix: priceFix(chain.unpriced),
  }
}

export function logOf(
  snapshot: SessionSnapshot,
  chain: Chain,
  stop: Pick<ChainLog, 'stopReason' | 'because' | 'errors'>,
): ChainLog {
  const { goal, iterations, omitted, spent = { tokens: 0 } } = chain
  return {
    chainId: chain.id,
    sessionKey: snapshot.id,
    agentId: snapshot.session.agentId,
    startedAt: chain.startedAt,
    endedAt: Math.max(snapshot.now, chain.startedAt),
    ...stop,
    totalTurns:
      iterations.filter(({ result }) => result !== NOT_RUN).length + (omitted?.turns ?? 0),
    iterations,
    omitted,
    request: clip(chain.request, LOGGED_REQUEST),
    firstReply: chain.firstReply,
    lastReply: chain.lastReply,
    tokens: spent.tokens,
    estimated: spent.estimated,
    ...costOf(spent),
    owner: ownerView(snapshot.session, goal?.creator ?? chain.userId),
    changes: changesOf(snapshot.session, chain.id),
    goal: goal && {
      condition: goal.condition,
      check: goal.check,
      workspace: goal.workspace,
      checkedBy: goal.checkedBy,
      max: goal.max,
      budget: goal.budget,
      costBudget: goal.costBudget,
    },
  }
}

/** The chain so far. */
export function runningLog(snapshot: SessionSnapshot, chain: Chain): ChainLog {
  const { phase } = chain
  const because = phase.kind === 'onHold' ? phase.rule : undefined
  return {
    ...logOf(snapshot, chain, { stopReason: 'running', because, errors: [] }),
    waiting: waitOf(phase),
    grants: describeGrants(chain),
  }
}

function waitOf(phase: ChainPhase): ChainLog['waiting'] {
  if (phase.kind === 'waiting') return { for: phase.for, until: phase.until }
  if (phase.kind === 'steered') return { for: 'user', until: phase.until }
  return phase.kind === 'onHold' ? { for: 'user', until: null } : undefined
}
