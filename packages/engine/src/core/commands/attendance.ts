import type { Route } from '../../ports/channel.ts'
import type { Message } from '../../ports/events.ts'
import type { Rights } from '../../ports/rights.ts'
import { may, mayControl, mayManage } from '../../ports/rights.ts'
import { hostsIn } from '../../text/named-hosts.ts'
import { isStopRequest } from '../../text/replies/index.ts'
import { urlDigestsIn } from '../../text/typed-urls.ts'
import { lapseRequests } from '../approvals/requests.ts'
import type { Approval } from '../approvals/types.ts'
import { steerGoal } from '../chains/goal.ts'
import { dropChain } from '../chains/stop.ts'
import type { Chain } from '../chains/types.ts'
import { yieldToMessage } from '../jobs/ask.ts'
import { resumeLoop } from '../loops/lifecycle.ts'
import { isPausedFor } from '../loops/loop.ts'
import { recordMessage, resumeDelivery } from '../outbox/outbox.ts'
import { historyOwner } from '../session/session.ts'
import { maySteer } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'

const MOST_HOSTS = 200
const MOST_URLS = 100

/** A user is there, be it with a message, a command or a button. */
export function markAttended(tx: SessionTx, route?: Route): void {
  const { session } = tx
  session.attendedAt = tx.now
  session.route = route ?? session.route
  for (const loop of session.loops) loop.unattended = 0
  resumeDelivery(session)
}

/** Only a user's own words get here: a host that a page or the model names is not one that they named. */
export function noteHosts({ session }: SessionTx, text: string, writer: Rights): void {
  const named = hostsIn(text)
  const owner = historyOwner(session, writer)
  if (named.length === 0) return
  owner.namedHosts = withLatest(owner.namedHosts, named, MOST_HOSTS)
  owner.typedUrls = withLatest(owner.typedUrls, urlDigestsIn(text), MOST_URLS)
}

function withLatest(known: string[] | undefined, latest: string[], most: number): string[] {
  const older = known?.filter((each) => !latest.includes(each)) ?? []
  return [...older, ...latest].slice(-most)
}

/** A real message, not a command. Returns the requests of the user's own turns that it made lapse. */
export function userWrote(
  tx: SessionTx,
  text: string,
  writer: Rights,
  ownWords = text,
  details?: Pick<Message, 'files' | 'author'>,
): Approval[] {
  const { session } = tx
  recordMessage(tx, { role: 'user', origin: 'user', text, ...details })
  noteHosts(tx, ownWords, writer)
  if (may(writer, 'controlAllWork')) yieldToMessage(tx)
  // Anyone who can see a goal may put it on hold.
  const reaches = (chain: Chain): boolean =>
    maySteer(writer, chain) || (mayControl(writer, chain.rights) && isStopRequest(ownWords))
  const steers = !session.chain || reaches(session.chain)
  if (steers) steerStep(tx, writer)
  // A turn of theirs that they have answered already still goes on.
  const lapsed = lapseRequests(tx, (job) => job.kind === 'user' && mayControl(writer, job.rights))
  if (steers) interruptChain(tx, ownWords)
  for (const loop of session.loops) {
    if (!mayManage(writer, loop.creator)) continue
    loop.asked = undefined
    if (isPausedFor(loop, 'waiting_for_user')) resumeLoop(tx, loop)
  }
  return lapsed
}

/** The step may finish the tool call that it is in, but starts no other. */
function steerStep({ session: { running }, effects }: SessionTx, writer: Rights): void {
  // One whose request has just lapsed is ending already, once its agent has heard the refusal.
  if (running?.job.kind !== 'step' || running.aborted || !mayControl(writer, running.job.rights))
    return
  running.steered = true
  effects.push({ type: 'steer', turnId: running.id })
}

/** A user's message ends a chain, and steers a goal. */
function interruptChain(tx: SessionTx, ownWords: string): void {
  const { session } = tx
  const { chain } = session
  session.toldToStop = isStopRequest(ownWords) || undefined
  if (chain?.phase.kind === 'waiting') session.endedWait = chain.iterations.at(-1)?.action
  if (chain?.goal) {
    steerGoal(tx, chain, chain.goal)
    return
  }
  dropChain(tx, 'interrupted_by_user', { because: 'user-message' })
  session.compacted = undefined
}
