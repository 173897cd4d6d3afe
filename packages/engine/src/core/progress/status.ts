import { MINUTE, SECOND } from '../../ports/clock.ts'
import type { Progress } from '../../ports/events.ts'
import { clip, shortId } from '../../text/strings.ts'
import { dropChain } from '../chains/stop.ts'
import type { Chain } from '../chains/types.ts'
import type { RunningTurn } from '../jobs/types.ts'
import { enqueueMessage, recordMessage } from '../outbox/outbox.ts'
import { abortTurn, chainOfJob } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { claimUpdate, markBehind } from './message.ts'
import type { Status } from './types.ts'
import type { Work } from './view.ts'
import { ended, endOfGoal, progressOf, workOf } from './view.ts'
import { statusText } from './wording.ts'

/** Quicker work shows no status. */
const SHOW_AFTER = 5 * SECOND
const LONGEST_REPLY = 700

/** Publishes what has changed, at a pace that chats allow, and brings the messages up to date. */
export function refreshStatuses(tx: SessionTx): void {
  const { session } = tx
  const work = workOf(session)
  if (!work && !session.statuses) return
  for (const status of session.statuses ?? [])
    if (!status.ended && !isOf(status, work)) end(tx, status)
  if (work) publish(tx, statusOf(session, work), work)
  for (const status of session.statuses ?? []) claimUpdate(tx, status)
  const left = session.statuses?.filter(({ ended, behind }) => !ended || behind)
  session.statuses = left?.length ? left : undefined
}

export function statusDueAt({ statuses }: Session): number | undefined {
  return (
    statuses &&
    Math.min(
      ...statuses.flatMap(({ dueAt, behind }) => [dueAt ?? Infinity, behind?.retryAt ?? Infinity]),
    )
  )
}

/**
 * Runs `settle` for a step. If its goal goes on by itself, the reply is taken out of the outbox:
 * it goes to the status message and the transcript. Only the outcome tells a question from a report.
 */
export function withQuietReply<T>(
  tx: SessionTx,
  { job, closing }: RunningTurn,
  settle: () => T,
): T {
  const { session } = tx
  const chain = chainOfJob(session, job)
  if (!chain?.goal || tx.context.editWindow(chain.route) === undefined) return settle()
  const earlier = new Set(session.outbox)
  const result = settle()
  const reply = session.outbox.find((item) => item.role === 'assistant' && !earlier.has(item))
  if (!reply) return result
  const isQuiet = session.chain === chain && chain.phase.kind !== 'onHold' && !closing
  statusOf(session, chain).reply = isQuiet ? clip(reply.text, LONGEST_REPLY) : undefined
  if (!isQuiet) return result
  session.outbox = session.outbox.filter((item) => item !== reply)
  recordMessage(tx, reply)
  return result
}

/** News of a goal that goes on by itself. Where a status message can show it, it notifies nobody. */
export function noteQuietly(tx: SessionTx, chain: Chain, text: string): void {
  const notice = { role: 'notice', origin: 'continuation', route: chain.route, text } as const
  if (tx.context.editWindow(chain.route) === undefined) {
    enqueueMessage(tx, notice)
    return
  }
  statusOf(tx.session, chain).reply = text
  recordMessage(tx, notice)
}

/** The Stop button. Unlike `/stop`, it leaves the chat's loops alone. */
export function stopWork(tx: SessionTx, statusId: string): string {
  const { session } = tx
  const work = workOf(session)
  if (!session.statuses?.some(({ id, of }) => id === statusId && of === work?.id))
    return 'That work has already ended.'
  if (session.running && session.running.job.kind !== 'tick') abortTurn(tx)
  if (session.chain?.goal) dropChain(tx, 'interrupted_by_user', { because: 'stop-button' })
  return 'Stopped.'
}

/** How the session's goal stands at this moment, which may be later than its last event. */
export function goalProgress(snapshot: SessionSnapshot): Progress | undefined {
  const { chain, statuses } = snapshot.session
  const status = statuses?.find(({ of, ended }) => of === chain?.id && !ended)
  return chain?.goal && progressOf(snapshot, status?.id ?? chain.id, chain)
}

/** A chat that has moved needs a new message. */
function isOf({ of, route }: Status, work: Work | undefined): boolean {
  return of === work?.id && route?.address === work.route?.address
}

function statusOf(session: Session, work: Work): Status {
  session.statuses ??= []
  const known = session.statuses.find((status) => !status.ended && isOf(status, work))
  if (known) return known
  const status = { id: shortId(), of: work.id, route: work.route }
  session.statuses.push(status)
  return status
}

function publish(tx: SessionTx, status: Status, work: Work): void {
  const { now } = tx
  const { published, reply } = status
  status.dueAt = work.startedAt + SHOW_AFTER
  if (!published && now < status.dueAt) return
  const progress = progressOf(tx, status.id, work)
  const isSame =
    published?.reply === reply && JSON.stringify(published?.progress) === JSON.stringify(progress)
  if (published) {
    status.dueAt = nextAt(published.at, work, progress, isSame)
    if (now < (status.dueAt ?? Infinity)) return
  }
  status.published = { at: now, progress, reply }
  status.dueAt = nextAt(now, work, progress, true)
  tx.record({ type: 'progress', data: progress })
  if (tx.context.editWindow(status.route) !== undefined) markBehind(tx, status)
}

/** Long work is published less often. With no change, only the time of running work moves on. */
function nextAt(
  last: number,
  { startedAt }: Work,
  { state }: Progress,
  isSame: boolean,
): number | undefined {
  const age = last - startedAt
  if (!isSame) return last + (age < 10 * MINUTE ? 5 : 15) * SECOND
  return state === 'working' ? last + (age < MINUTE ? 10 * SECOND : MINUTE) : undefined
}

/** A reply that only the status showed stays in the chat. Any other status message is deleted. */
function end(tx: SessionTx, status: Status): void {
  const { published, reply } = status
  const log = tx.session.lastChain?.chainId === status.of ? tx.session.lastChain : undefined
  const progress = log ? endOfGoal(status.id, log) : published && ended(published.progress)
  if (published && progress) tx.record({ type: 'progress', data: progress })
  status.ended = { text: reply && progress && statusText(progress, tx.now, reply) }
  status.dueAt = status.published = status.reply = undefined
  if (status.behind) status.behind.attempts = 0
  if (status.message || status.ended.text) markBehind(tx, status)
}
