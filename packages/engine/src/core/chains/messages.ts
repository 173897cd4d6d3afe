import type { RunOutcome } from '../../ports/events.ts'
import { clip } from '../../text/strings.ts'
import type { RunningTurn, TurnReport, UserJob } from '../jobs/types.ts'
import { iterationOf } from '../session/session.ts'
import { maySteer } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'
import { STEPS } from './goal-prompt.ts'
import { addIteration } from './next.ts'
import { beginIteration, endIteration, endOfReply } from './record.ts'
import type { Chain } from './types.ts'

// The turn that answers a message to a goal is one of the goal's turns, and is paid from its budget.

const LOGGED_MESSAGE = 500
const MOST_MESSAGES = 20

/** Called when a user's turn starts, goes on after an approval, or is tried again. */
export function joinGoal(tx: SessionTx, { job, resumed, startedAt }: RunningTurn): void {
  const { session } = tx
  const { chain } = session
  if (job.kind !== 'user' || !chain?.goal) return
  // In any other phase, the message is older than the goal.
  const awaitsUser = chain.phase.kind === 'steered' || chain.phase.kind === 'onHold'
  if (job.steers?.chainId !== chain.id && awaitsUser && !resumed && maySteer(job.rights, chain)) {
    addIteration(tx, chain, { action: STEPS.answer, kind: 'message' })
    job.steers = { chainId: chain.id, n: chain.iterations.at(-1)?.n ?? 1 }
    omitOldMessages(chain)
  }
  const iteration = iterationOf(session, job)
  if (iteration) beginIteration(iteration, iteration.startedAt ?? startedAt)
}

/** No limit of the goal bounds its messages, or the turns that verify their answers. The last check stays. */
function omitOldMessages(chain: Chain): void {
  const { iterations } = chain
  const lastChecked = iterations.findLast(({ check }) => check)
  const messages = iterations.filter(({ kind }) => kind === 'message')
  for (const message of messages.slice(0, -MOST_MESSAGES)) {
    const start = iterations.indexOf(message)
    let end = start + 1
    while (iterations[end]?.kind === 'verify') end++
    if (lastChecked && iterations.slice(start, end).includes(lastChecked)) continue
    chain.omitted ??= { messages: 0, turns: 0 }
    chain.omitted.messages++
    chain.omitted.turns += iterations.splice(start, end - start).length
  }
}

/** Notes how the turn went, before its reply can end the goal. */
export function noteAnswer(
  tx: SessionTx,
  job: UserJob,
  report: TurnReport,
  outcome: RunOutcome,
  reply?: string,
): void {
  const iteration = iterationOf(tx.session, job)
  if (!iteration) return
  endIteration(iteration, report, tx.now)
  iteration.result = outcome
  iteration.message = job.request && clip(job.request, LOGGED_MESSAGE)
  iteration.reply = reply && endOfReply(reply)
}
