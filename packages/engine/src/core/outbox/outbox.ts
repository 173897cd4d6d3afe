import type { Button, Route } from '../../ports/channel.ts'
import { backoff, MINUTE, SECOND } from '../../ports/clock.ts'
import type { Message } from '../../ports/events.ts'
import type { FileRef } from '../../ports/files.ts'
import { maskHookIds } from '../../text/events/hook-id.ts'
import { count, iso, shortId } from '../../text/strings.ts'
import type { Job } from '../jobs/types.ts'
import { loopOf, originOf, valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import { isHushed } from './quiet-hours.ts'
import type { NewMessage, OutboxItem, Unseen } from './types.ts'

export const MOST_UNSEEN = 20
const MOST_SUSPENDED = 20
/** Stands for the id of another chat's loop. */
export const ELSEWHERE = 'elsewhere'

/** Sends words to the chat. Without a route, storing them is delivery. */
export function enqueueMessage(tx: SessionTx, message: NewMessage): void {
  const { session } = tx
  const { route } = message
  const hostPostsIt = message.role === 'assistant' && tx.context.agent.deliversReplies
  if (route && !hostPostsIt) {
    session.outbox.push({ ...message, route, id: shortId() })
    return
  }
  recordMessage(tx, message)
  const answersAnotherClient = message.origin === 'user' && message.role === 'assistant'
  if (session.unseen && !answersAnotherClient) keepUnseen(session.unseen, shownText(message))
}

export function fileMessage(file: FileRef): Pick<NewMessage, 'role' | 'text' | 'file'> {
  return { role: 'notice', text: `File: ${file.name}`, file }
}

/** Where the messages of a job go, and what they are filed under. */
export function addressOf(job: Job): Pick<NewMessage, 'origin' | 'route' | 'loop'> {
  return { origin: originOf(job), route: job.route, loop: loopOf(job) }
}

export function notifyOfJob(tx: SessionTx, job: Job, text: string, buttons?: Button[]): void {
  enqueueMessage(tx, { role: 'notice', ...addressOf(job), text, buttons })
}

/** `commandOfButton` says what it does. */
export function button(label: string, verb: string, id: string): Button {
  return { label, data: `loopgate:${verb}:${id}` }
}

export function readButton(data: string): { verb: string; id: string } {
  const [, verb = '', id = ''] = /^loopgate:(\w+):(\w+)$/.exec(data) ?? []
  return { verb, id }
}

export function shownText({ label, text }: Pick<OutboxItem, 'label' | 'text'>): string {
  if (!label) return text
  // A heading, a list or a fence must open its line.
  return `[${label}]${/^\p{L}/u.test(text) ? ' ' : '\n\n'}${text}`
}

/** Keeps which loop a message on the platform came from, for a command in reply to it. */
export function noteSent(
  tx: SessionTx,
  { loop, from }: OutboxItem,
  messageId: string | undefined,
): void {
  const id = from === undefined || from === tx.id ? loop?.id : ELSEWHERE
  if (id && messageId) tx.write(valueKey.sent(tx.id, messageId), id, true)
}

export function recordMessage(
  tx: SessionTx,
  {
    role,
    origin,
    text,
    loop,
    file,
    files = file && [file],
    author,
  }: Pick<NewMessage, 'origin' | 'text' | 'loop' | 'file'> &
    Pick<Message, 'role' | 'files' | 'author'>,
): void {
  const at = iso(tx.now)
  const data = { id: 0, role, origin, text, at, loop: loop?.name, loopId: loop?.id, files, author }
  tx.record({ type: 'message', data })
}

function keepUnseen(unseen: Unseen, text: string): void {
  unseen.items.push({ id: shortId(), text: maskHookIds(text) })
  if (unseen.items.length <= MOST_UNSEEN) return
  unseen.items.shift()
  unseen.skipped = (unseen.skipped ?? 0) + 1
}

export function unseenTexts({ items, skipped }: Unseen): string[] {
  const texts = items.map((item) => item.text)
  if (!skipped) return texts
  return [`(${count(skipped, 'earlier message')} left out; the dashboard has them all.)`, ...texts]
}

export function takeUnseen(session: Session): string[] {
  const texts = session.unseen ? unseenTexts(session.unseen) : []
  session.unseen = { items: [] }
  return texts
}

export function markSeen(session: Session, seen: Unseen): void {
  const isSeen = (id: string): boolean => seen.items.some((item) => item.id === id)
  session.unseen = { items: session.unseen?.items.filter((item) => !isSeen(item.id)) ?? [] }
}

/** When the next delivery can be tried, if one waits. */
export function deliveryDueAt(session: Session): number | undefined {
  if (session.sending || !session.outbox.some((item) => !item.suspended)) return undefined
  return session.retry?.at ?? 0
}

export function claimDelivery(tx: SessionTx): void {
  const { session } = tx
  const item = session.outbox.find((waiting) => !waiting.suspended)
  if (!item || (deliveryDueAt(session) ?? Infinity) > tx.now) return
  session.sending = { id: shortId(), worker: tx.context.workerId, itemId: item.id }
  const silent = isHushed(tx, item) || item.silent
  tx.effects.push({
    type: 'deliver',
    job: { sessionId: tx.id, claimId: session.sending.id, item: { ...item, silent } },
  })
}

/** The message under this claim, unless the claim was lost. */
export function claimedItem(session: Session, claimId: string): OutboxItem | undefined {
  const { sending, outbox } = session
  return sending?.id === claimId ? outbox.find((item) => item.id === sending.itemId) : undefined
}

export function markSent(tx: SessionTx, item: OutboxItem): void {
  tx.session.outbox = tx.session.outbox.filter((other) => other !== item)
  tx.session.retry = undefined
  recordMessage(tx, item)
}

export function retryDelivery(tx: SessionTx, reason: string, retryInMs: number | undefined): void {
  const attempts = (tx.session.retry?.attempts ?? 0) + 1
  const wait = Number.isFinite(retryInMs) ? retryInMs : undefined
  const at = tx.now + Math.max(1, Math.ceil(wait ?? backoff(attempts, SECOND, MINUTE / 2)))
  tx.session.retry = { at, attempts, reason }
  if (attempts === 3) tx.log('warn', 'a message cannot be delivered; still trying', { reason })
}

export function suspendDelivery(session: Session, isGone: (route?: Route) => boolean): void {
  for (const item of session.outbox) if (isGone(item.route)) item.suspended = true
  const dropped = new Set(session.outbox.filter((item) => item.suspended).slice(0, -MOST_SUSPENDED))
  session.outbox = session.outbox.filter((item) => !dropped.has(item))
  session.retry = undefined
}

export function resumeDelivery(session: Session): void {
  for (const item of session.outbox) item.suspended = undefined
}
