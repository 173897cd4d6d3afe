import type { ChainLog } from '../../ports/events.ts'
import { formatDuration } from '../../text/schedule/index.ts'
import { count, firstLine } from '../../text/strings.ts'
import type { SessionTx } from '../session/tx.ts'
import { answersGiven, type SpendingObstacle, spendingObstacle } from './chain.ts'
import { goalStopNotice } from './goal-wording.ts'
import type { Chain } from './types.ts'

export function spendingNotice({ why, fix }: SpendingObstacle): string {
  const way = fix ?? 'Send a message for each further step, or wait for midnight'
  return `Outer loop stopped (budget_exhausted): ${why}. ${way}.`
}

export function waitNotice(tx: SessionTx, chain: Chain): string {
  const way = chain.goal ? '/stop ends the goal.' : 'A message or /stop ends the wait.'
  return `${describeWait(tx, chain)} ${way}`
}

export function describeWait(
  { now }: SessionTx,
  { phase, iterations, goal }: Chain,
): string | undefined {
  if (phase.kind === 'steered') return 'Waiting for the reply to your message.'
  if (phase.kind !== 'waiting') return undefined
  const left = formatDuration(phase.until - now)
  const step = firstLine(iterations.at(-1)?.action ?? '').replace(/[.。]$/, '')
  return {
    time: `Waiting: the next step starts in ${left} (${step}).`,
    machine: `Waiting: it checks again in ${left}, and then less often (${step}).`,
    model: `Waiting for the model, which is not answering: it tries again in ${left}${goal ? ', and for up to 24 hours' : ''}.`,
  }[phase.for]
}

/** One line for a stop that leaves work undone and that the user did not cause, or a goal's receipt. */
export function stopNotice(tx: SessionTx, chain: Chain, log: ChainLog): string | undefined {
  const why = whyStopped(tx, chain, log)
  if (chain.goal) return goalStopNotice(chain.goal, log, why)
  const obstacle = log.stopReason === 'budget_exhausted' && spendingObstacle(tx, chain)
  if (obstacle) return spendingNotice(obstacle)
  const raise =
    log.stopReason === 'max_continuations_reached'
      ? ', or raise the limit with /outerloop max <n>'
      : '.'
  return (
    why &&
    `Outer loop stopped (${log.stopReason.split(':', 1)[0]}): ${why}. Send a message to continue${raise}`
  )
}

function whyStopped(tx: SessionTx, chain: Chain, log: ChainLog): string | undefined {
  const { stopReason, because, iterations, totalTurns, errors } = log
  switch (stopReason) {
    case 'goal_met':
    case 'interrupted_by_user':
    case 'disabled':
      return undefined
    case 'no_next_action':
      return because === 'blocked' ? 'the agent says that it is blocked' : undefined
    case 'budget_exhausted': {
      const obstacle = spendingObstacle(tx, chain)
      return obstacle?.fix ? `${obstacle.why}. ${obstacle.fix}` : obstacle?.why
    }
    case 'no_progress':
      return chain.goal
        ? 'the check failed in the same way three times, with nothing done between'
        : 'the same next step came twice in a row'
    case 'max_continuations_reached':
      return `work remains after ${count(totalTurns - answersGiven(log), 'continuation')}`
    case 'wait_expired':
      return `it was still waiting after ${count(iterations.filter(({ kind }) => kind === 'recheck').length, 'check')}`
    case 'stale_expired':
      return errors[0] ?? 'its next step waited for over 10 minutes'
    default:
      return `a continuation did not finish (${errors[0]})`
  }
}
