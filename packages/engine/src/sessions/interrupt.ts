import { abandonApprovals } from '../approvals/waiting.ts'
import { stopChain } from '../chains/stop.ts'
import { endLoop, pauseLoop } from '../loops/lifecycle.ts'
import type { Loop } from '../loops/loop.ts'
import { count } from '../text.ts'
import { abortTurn } from '../turns/abort.ts'
import { replaceHistory } from '../turns/history.ts'
import type { Step } from './step.ts'

export interface Interruption {
  text: string
  /** The loops that it paused or ended. */
  loops: Loop[]
}

/** Returns whether any work was under way. Messages that wait their turn are kept. */
function dropWork(step: Step): boolean {
  const { running, chain, approvals } = step.session
  abortTurn(step)
  abandonApprovals(step, () => true)
  stopChain(step, 'interrupted_by_user')
  return Boolean(running ?? chain ?? approvals[0])
}

/** `/stop` */
export function stopSession(step: Step): Interruption {
  const hadWork = dropWork(step)
  // A loop that waits for the user would otherwise start again with their next message.
  const loops = step.session.loops.filter(
    ({ halt, runNow }) => !halt || runNow || halt.reason === 'waiting_for_user',
  )
  for (const loop of loops) pauseLoop(step, loop, 'stopped', 'paused by /stop')
  if (loops.length === 0) return { text: hadWork ? 'Stopped.' : 'Nothing was running.', loops }
  const way = 'Go on with /loop resume, or end for good with /loop cancel'
  return { text: `Stopped, and paused ${count(loops.length, 'loop')}. ${way}`, loops }
}

/** `/new` */
export function resetSession(step: Step): Interruption {
  const { session } = step
  const { loops } = session
  dropWork(step)
  for (const loop of loops) endLoop(step, loop, 'reset', '/new began a fresh conversation')
  replaceHistory(step, undefined)
  session.namedHosts = session.compacted = session.lastTurnTokens = undefined
  const ended = `Ended ${count(loops.length, 'loop')}; start one again with /loop`
  return { text: `Started a fresh conversation.${loops.length > 0 ? ` ${ended}` : ''}`, loops }
}
