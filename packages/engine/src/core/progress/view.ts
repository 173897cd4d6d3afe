import type { ChainLog, Progress } from '../../ports/events.ts'
import { failingLine } from '../../text/failing-lines.ts'
import { clip, iso } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import { isResting, stepsRun } from '../chains/chain.ts'
import type { Chain, Goal } from '../chains/types.ts'
import type { RunningTurn } from '../jobs/types.ts'
import { zoneOf } from '../loops/loop.ts'
import { placeInChain } from '../session/session.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { addTo, costOf, remainderOf } from '../spending/tally.ts'
import type { Tally } from '../spending/types.ts'

const LONGEST_CONDITION = 80
const LONGEST_ACTION = 100
const LONGEST_FAILURE = 160
const OVER = { state: 'ended', activity: '', waitingMessages: 0, waitingApprovals: 0 } as const

/** What has a status: a goal, or else a user's turn. A host shows its own turns itself. */
export type Work = Pick<Chain, 'id' | 'startedAt' | 'route'>

export function workOf({ chain, running }: Session): Work | undefined {
  if (chain?.goal) return chain
  if (running?.job.kind !== 'user' || running.proxied) return undefined
  return { id: running.id, startedAt: running.startedAt, route: running.job.route }
}

/** One short line, without the keys in its URLs. */
export function statusLine(text: string, length: number): string {
  return clip(maskUrls(text).replace(/\s+/g, ' ').trim(), length)
}

export function progressOf(snapshot: SessionSnapshot, id: string, work: Work): Progress {
  const { queue, approvals, running } = snapshot.session
  const chain = snapshot.session.chain?.id === work.id ? snapshot.session.chain : undefined
  const turn = running?.job.kind === 'tick' ? undefined : running
  const spent = chain ? spentBy(chain, turn) : (turn?.progress?.spent ?? { tokens: 0 })
  const isAsking = turn
    ? turn.awaitsApproval
    : approvals.some(({ job }) => placeInChain(job)?.chainId === work.id)
  const wait = isAsking ? 'Waiting for an approval' : !turn && chain && waitOf(snapshot, chain)
  return {
    id,
    state: wait ? 'waiting' : 'working',
    startedAt: iso(work.startedAt),
    goal: chain ? goalOf(chain.goal, chain) : null,
    activity: wait || activityOf(turn, chain),
    plan: turn?.progress?.plan ?? [],
    tokens: spent.tokens,
    estimated: spent.estimated,
    ...costOf(spent),
    waitingMessages: queue.filter(({ kind }) => kind !== 'answer').length,
    waitingApprovals: approvals.length,
  }
}

/** A user's turn is counted only at its end. */
function spentBy(chain: Chain, turn: RunningTurn | undefined): Tally {
  const spent = { tokens: 0, ...chain.spent }
  if (turn?.job.kind === 'user' && turn.job.steers?.chainId === chain.id && turn.progress?.spent)
    addTo(spent, remainderOf(turn.progress.spent, turn.counted))
  return spent
}

function activityOf(turn: RunningTurn | undefined, chain: Chain | undefined): string {
  if (!turn) return 'Waiting for its turn'
  if (turn.aborted) return 'Stopping'
  if (turn.job.kind === 'check') return 'Checking the goal'
  const isAnswer = chain && turn.job.kind === 'user'
  return turn.progress?.activity || (isAnswer ? 'Answering your message' : 'Thinking')
}

function waitOf(snapshot: SessionSnapshot, chain: Chain): string | undefined {
  const { phase } = chain
  if (!isResting(chain)) return undefined
  if (phase.kind === 'onHold') return 'On hold: it waits for you'
  if (phase.kind !== 'waiting') return 'Waiting for the reply to your message'
  const timeZone = zoneOf(snapshot)
  const time = new Date(phase.until).toLocaleTimeString('en-GB', { timeZone, timeStyle: 'short' })
  return `Waiting ${phase.for === 'model' ? 'for the model ' : ''}until ${time} (${timeZone})`
}

export function ended(last: Omit<Progress, keyof typeof OVER | 'plan'>): Progress {
  return { ...last, ...OVER, plan: [] }
}

export function endOfGoal(id: string, log: ChainLog): Progress {
  const { goal, startedAt, tokens = 0, estimated, cost = null, costPartial } = log
  return ended({
    id,
    startedAt: iso(startedAt),
    goal: goalOf(goal, log),
    tokens,
    estimated,
    cost,
    costPartial,
  })
}

function goalOf(
  goal: Pick<Goal, 'condition' | 'max' | 'check'> | undefined,
  chain: Pick<Chain, 'iterations'>,
): Progress['goal'] {
  if (!goal) return null
  const check = chain.iterations.findLast((one) => one.check)?.check
  const failure = check?.met === false && (goal.check ? failingLine(check.reason) : check.reason)
  return {
    condition: statusLine(goal.condition, LONGEST_CONDITION),
    step: Math.max(1, stepsRun(chain)),
    max: goal.max,
    action: statusLine(chain.iterations.at(-1)?.action ?? '', LONGEST_ACTION),
    failure: failure ? statusLine(failure, LONGEST_FAILURE) : undefined,
  }
}
