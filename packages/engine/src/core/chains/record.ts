import type { ChainIteration } from '../../ports/events.ts'
import type { Job, TurnReport } from '../jobs/types.ts'
import { placeInChain } from '../session/session.ts'
import type { Session } from '../session/types.ts'
import { hasUnpricedTokens, roundCost } from '../spending/tally.ts'
import type { Tally } from '../spending/types.ts'

// What a chain's log keeps of each turn.

const LOGGED_REPLY = 500
const MOST_COMMANDS = 12
const FENCE = /^ {0,3}```/gm

export function beginIteration(iteration: ChainIteration, at: number): void {
  iteration.result = 'running'
  iteration.startedAt = at
  iteration.endedAt = undefined
}

export function endIteration(iteration: ChainIteration, report: TurnReport, at: number): void {
  const { commands = [], ending } = report
  if (ending.outcome !== 'parked') iteration.endedAt = at
  if (commands.length === 0) return
  iteration.commands = commands.slice(-MOST_COMMANDS)
  iteration.earlierCommands = Math.max(0, commands.length - MOST_COMMANDS) || undefined
}

/** It is cut at the start of a line if it can be, and is still the same Markdown. */
export function endOfReply(text: string): string {
  if (text.length <= LOGGED_REPLY) return text
  const earliest = text.length - LOGGED_REPLY
  const lineStart = text.indexOf('\n', earliest) + 1
  const cut = lineStart > 0 && lineStart < earliest + LOGGED_REPLY * 0.8 ? lineStart : earliest
  const isInCode = (text.slice(0, cut).match(FENCE)?.length ?? 0) % 2 === 1
  return (isInCode ? '```\n' : '') + text.slice(cut).toWellFormed()
}

/** The job's entry in the log of a chain that was stopped while the job ran. */
export function unfinishedIteration({ lastChain }: Session, job: Job): ChainIteration | undefined {
  const place = placeInChain(job)
  if (!lastChain || lastChain.chainId !== place?.chainId) return undefined
  return lastChain.iterations.find(({ n, result }) => n === place.n && result === 'running')
}

/** Adds what a turn spent after its chain was stopped. */
export function spendAfterStop(session: Session, job: Job, spent: Tally): void {
  const log = session.lastChain
  if (!log || spent.tokens === 0 || !unfinishedIteration(session, job)) return
  const hadUnpriced = log.costPartial || (log.cost === null && Boolean(log.tokens))
  log.tokens = (log.tokens ?? 0) + spent.tokens
  log.estimated ||= spent.estimated
  if (spent.cost !== undefined) log.cost = roundCost((log.cost ?? 0) + spent.cost)
  log.costPartial = Boolean(log.cost && (hadUnpriced || hasUnpricedTokens(spent)))
}
