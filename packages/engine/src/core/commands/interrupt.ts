import { OPERATOR } from '../../ports/rights.ts'
import { count } from '../../text/strings.ts'
import { abandonApprovals } from '../approvals/requests.ts'
import { lapseWaiting } from '../approvals/waiting.ts'
import { stopChain } from '../chains/stop.ts'
import { forgetConversation } from '../jobs/history.ts'
import { isRetried } from '../jobs/retry-message.ts'
import type { Job, WaitingTurn } from '../jobs/types.ts'
import type { Editor } from '../loops/edit.ts'
import { endLoop, pauseLoop } from '../loops/lifecycle.ts'
import { isActive, isPausedFor, isRoutine } from '../loops/loop.ts'
import { stopRepeats } from '../loops/reminders.ts'
import { restartList } from '../loops/restart.ts'
import type { Loop } from '../loops/types.ts'
import { keptList } from '../loops/wording.ts'
import { abortTurn, loopOf, valueKey } from '../session/session.ts'
import { isOwn } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'
import { dropDrafts } from './drafts.ts'

export interface Interruption {
  text: string
  /** The loops that it paused, ended or kept. */
  loops: Loop[]
}

/** Spares the ticks of the `kept` loops. Returns whether any work was under way. */
function dropWork(tx: SessionTx, because: string, kept: Loop[] = []): boolean {
  const { running, chain, approvals, waitingCommands = [] } = tx.session
  const isDropped = (job: Job): boolean => !kept.some(({ id }) => id === loopOf(job)?.id)
  if (running && isDropped(running.job)) abortTurn(tx)
  abandonApprovals(tx, isDropped)
  for (const waiting of waitingCommands) lapseWaiting(tx, waiting, 'you stopped the work here')
  stopChain(tx, 'interrupted_by_user', { because })
  return Boolean(
    running ?? chain ?? approvals[0] ?? waitingCommands.find((one) => one.for !== 'button'),
  )
}

/** `/stop` */
export function stopSession(tx: SessionTx): Interruption {
  const repeats = stopRepeats(tx.session).length
  const hadWork = dropWork(tx, 'stop-command') || repeats > 0
  const retried =
    dropMessages(tx, isRetried) + dropDrafts(tx.session, ({ outage }) => Boolean(outage))
  // A loop that waits for the user would otherwise start again with their next message.
  const loops = tx.session.loops.filter(
    (loop) => isActive(loop) || loop.runNow || isPausedFor(loop, 'waiting_for_user'),
  )
  for (const loop of loops) pauseLoop(tx, loop, 'stopped', 'paused by /stop')
  const way = 'Continue with /loop resume, or end for good with /loop cancel'
  const paused = loops.length > 0 && `Stopped, and paused ${count(loops.length, 'loop')}. ${way}`
  // They are kept: people send a correction, and then /stop to get to it sooner.
  const waiting = tx.session.queue.filter(isStoredMessage).length
  const lines = [
    paused || (hadWork || retried > 0 ? 'Stopped.' : 'Nothing was running.'),
    repeats > 0 && `${count(repeats, 'reminder')} will not be repeated.`,
    retried > 0 && `Dropped ${count(retried, 'message')} that waited for the model.`,
    waiting > 0 && `${count(waiting, 'waiting message')} will still be answered; /new drops them.`,
  ]
  return { text: lines.filter(Boolean).join('\n'), loops }
}

/** `/new`. It ends no loop of another user. */
export function resetSession(tx: SessionTx, sender: Editor = { rights: OPERATOR }): Interruption {
  const { session } = tx
  const { loops } = session
  const kept = loops.filter(
    (loop) => outlivesConversation(loop, tx.now) || !isOwn(tx, sender, loop),
  )
  const ended = loops.filter((loop) => !kept.includes(loop))
  const hadChain = session.chain !== undefined
  dropWork(tx, 'new-command', kept)
  for (const loop of ended) endLoop(tx, loop, 'reset', '/new began a fresh conversation')
  stopRepeats(session, ({ loop }) => ended.some(({ id }) => id === loop.id))
  forgetConversation(tx)
  session.firedReminders = undefined
  session.compacted = session.endedWait = session.lastTurnTokens = undefined
  const dropped = dropMessages(tx, isStoredMessage) + dropDrafts(session, () => true)
  const sentences = [
    'Started a fresh conversation.',
    dropped > 0 && `Dropped ${count(dropped, 'waiting message')} of the old one.`,
    session.unseen && 'A client that resends the conversation needs a new chat too.',
    hadChain && 'Stopped the unfinished work.',
  ]
  const lines = [
    sentences.filter(Boolean).join(' '),
    kept.length > 0 && keptList(kept),
    ended.length > 0 && `Ended ${count(ended.length, 'loop')}. ${restartList(ended)}`,
  ]
  return { text: lines.filter(Boolean).join('\n'), loops }
}

/** Returns how many. */
function dropMessages(tx: SessionTx, isDropped: (turn: WaitingTurn) => boolean): number {
  const { session } = tx
  const dropped = session.queue.filter(isDropped)
  session.queue = session.queue.filter((turn) => !dropped.includes(turn))
  session.messagesWaitUntil = undefined
  for (const { id } of dropped) tx.write(valueKey.turn(id), undefined)
  return dropped.length
}

function outlivesConversation(loop: Loop, now: number): boolean {
  return (
    Boolean(loop.say || loop.onChange || loop.hook) ||
    loop.schedule.kind === 'once' ||
    isRoutine(loop, now)
  )
}

/** A proxy's turn has a client waiting for it, and brings its own history. */
function isStoredMessage({ kind }: WaitingTurn): boolean {
  return kind === 'message'
}
