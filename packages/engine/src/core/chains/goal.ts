import { MINUTE } from '../../ports/clock.ts'
import { mayControl, type Rights } from '../../ports/rights.ts'
import { abandonApprovals } from '../approvals/requests.ts'
import type { Decision } from '../jobs/types.ts'
import { button } from '../outbox/outbox.ts'
import { chainIdOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { isAtWork, NOT_RUN } from './chain.ts'
import { STEPS } from './goal-prompt.ts'
import { holdNotice } from './goal-wording.ts'
import { goOn, isDeclared, makeDue, nextOf } from './next.ts'
import { notifyOfChain } from './stop.ts'
import type { Chain, Goal } from './types.ts'

/** A host reports a message before its turn begins, and may never report that turn. */
const USER_TURN_GRACE = MINUTE

/** Takes the next step, waits for the user, or has the goal checked. Only a check can meet it. */
export function followDecision(tx: SessionTx, chain: Chain, goal: Goal, decision: Decision): void {
  const next = nextOf(decision, chain.iterations)
  goal.unclear = decision.kind === 'unknown' ? (goal.unclear ?? 0) + 1 : undefined
  if (next) goOn(tx, chain, next)
  else if (decision.kind === 'ask') putOnHold(tx, chain, decision.rule)
  else if (goal.checkedBy === 'agent') goOn(tx, chain, { action: STEPS.verify, kind: 'verify' })
  else makeDue(tx, chain, 'check')
}

/** The user may have told it to stop, in any words. So only a declaration lets it go on. */
export function followReplyToUser(
  tx: SessionTx,
  chain: Chain,
  goal: Goal,
  decision: Decision,
): void {
  if (decision.kind === 'ask' || isDeclared(decision)) followDecision(tx, chain, goal, decision)
  else putOnHold(tx, chain, 'undeclared')
}

/** `/outerloop resume`. Returns the reply. */
export function resumeGoal(tx: SessionTx, rights: Rights, id = ''): string {
  const { session } = tx
  const { chain } = session
  if (!chain?.goal || !chain.id.startsWith(id) || !mayControl(rights, chain.rights))
    return 'There is no goal to resume. Start one with /outerloop until <condition>'
  if (chain.phase.kind !== 'onHold')
    return 'The goal is not on hold. /outerloop shows what it is doing.'
  session.toldToStop = chain.goal.unclear = undefined
  if (isAtWork(session, chain)) chain.phase = { kind: 'working' }
  else goOn(tx, chain, { action: STEPS.resume })
  return session.chain ? 'Goal resumed.' : 'The goal cannot be resumed: it has reached a limit.'
}

export function putOnHold(tx: SessionTx, chain: Chain, rule: string): void {
  chain.phase = { kind: 'onHold', rule }
  notifyOfChain(tx, chain, holdNotice(rule), [button('Resume', 'goal', chain.id.slice(0, 8))])
}

/** The user wrote: the reply to them decides the next step. A plain "Stop" puts the goal on hold. */
export function steerGoal(tx: SessionTx, chain: Chain, goal: Goal): void {
  abandonApprovals(tx, (job) => chainIdOf(job) === chain.id)
  goal.acted = true
  if (tx.session.toldToStop) putOnHold(tx, chain, 'user-stop')
  else chain.phase = { kind: 'steered', until: tx.now + USER_TURN_GRACE }
  dropNextStep(chain)
}

/** Whether the user wrote while the goal's turn ran, so that this turn does not decide what follows. */
export function yieldsToUser(tx: SessionTx, chain: Chain): boolean {
  const { phase } = chain
  if (phase.kind !== 'steered' && phase.kind !== 'onHold') return false
  if (phase.kind === 'steered') phase.until = tx.now + USER_TURN_GRACE
  dropNextStep(chain)
  return true
}

function dropNextStep(chain: Chain): void {
  if (chain.iterations.at(-1)?.result === NOT_RUN) chain.iterations.pop()
  chain.retries = undefined
}

/** An aborted turn decides nothing, as when a message took back its request for an approval. */
export function resumeIfAborted(tx: SessionTx, chain: Chain): void {
  if (isAtWork(tx.session, chain)) return
  const last = chain.iterations.findLast(({ kind }) => kind !== 'message')
  if (last?.result === 'running') last.result = 'aborted'
  if (chain.phase.kind === 'working') goOn(tx, chain, { action: STEPS.recover })
}
