import { LoopgateError } from '../../ports/errors.ts'
import { EVERY_LOOP } from '../../text/commands/name.ts'
import type { ReminderAnswer } from '../../text/commands/types.ts'
import { formatRun } from '../../text/schedule/index.ts'
import { clip } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import { forward } from '../outbox/forwards.ts'
import { button, enqueueMessage } from '../outbox/outbox.ts'
import type { NewMessage } from '../outbox/types.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { isActive, liveLoop, refOf, ticksLeft, zoneOf } from './loop.ts'
import { NEVER } from './timing.ts'
import { hasUndelivered } from './trigger.ts'
import type { Loop, Reminder } from './types.ts'

// Messages that expect an answer: a reminder, and any report of a loop with `--nag`.

const MOST_NAGS = 12
/** Of those that will not come again unless they are snoozed. */
const MOST_AT_REST = 20
const SNOOZES = ['10m', '1h']

/** Sends what a loop has to say, to its own chat or to those of `--to`. */
export function sendReport(tx: SessionTx, loop: Loop, report: NewMessage): void {
  const { session } = tx
  const { creator, nagMs } = loop
  if (loop.to || !(loop.say || nagMs)) {
    if (loop.to) forward(tx, loop.to, report)
    else enqueueMessage(tx, report)
    return
  }
  const buttons = [
    button('Done', 'done', loop.id),
    ...SNOOZES.map((time) => button(`Snooze ${time}`, `snooze_${time}`, loop.id)),
  ]
  const message = { ...report, buttons, urgent: true }
  enqueueMessage(tx, message)
  // A host posts the model's words only once, as the model says them.
  const role = tx.context.agent.deliversReplies ? 'notice' : message.role
  const { snoozedUntil } = session.reminders?.find((one) => one.loop.id === loop.id) ?? {}
  const reminder: Reminder = {
    loop: refOf(loop),
    message: { ...message, role },
    creator,
    nagMs,
    snoozedUntil,
  }
  startNag(tx, reminder)
  putLast(session, reminder)
}

function putLast(session: Session, reminder: Reminder): void {
  const others = session.reminders?.filter(({ loop }) => loop.id !== reminder.loop.id) ?? []
  const dropped = others.filter((one) => !isRepeating(one)).slice(0, -MOST_AT_REST)
  session.reminders = [...others.filter((one) => !dropped.includes(one)), reminder]
}

function startNag({ session, now }: SessionTx, reminder: Reminder): void {
  const loop = liveLoop(session, reminder.loop.id)
  const until = loop && ticksLeft(loop) > 0 ? loop.nextRunAt : NEVER
  planNag(reminder, now, MOST_NAGS, until)
}

function planNag(reminder: Reminder, now: number, left: number, until: number): void {
  const at = now + (reminder.nagMs ?? Infinity)
  reminder.nag = left > 0 && at < until ? { at, left, until } : undefined
}

export function repeatAt({ nag, snoozedUntil }: Reminder): number {
  return Math.min(nag?.at ?? Infinity, snoozedUntil ?? Infinity)
}

export function isRepeating(reminder: Reminder): boolean {
  return repeatAt(reminder) < Infinity
}

/** Repeats that were missed while Loopgate was down come as one. */
export function sendDueRepeats(tx: SessionTx): void {
  const { session, now } = tx
  for (const reminder of session.reminders ?? []) {
    const loop = liveLoop(session, reminder.loop.id)
    if (loop) Object.assign(reminder, { loop: refOf(loop), nagMs: loop.nagMs })
    if (reminder.nagMs === undefined) reminder.nag = undefined
    if (repeatAt(reminder) > now) continue
    const { nag, creator, message, snoozedUntil = Infinity } = reminder
    if (creator !== undefined && !tx.context.allows(message.route, creator)) {
      reminder.nag = reminder.snoozedUntil = undefined
    } else if (snoozedUntil <= now) {
      reminder.snoozedUntil = undefined
      enqueueMessage(tx, message)
      startNag(tx, reminder)
      putLast(session, reminder)
    } else if (nag) {
      // Copies must not pile up behind one that the chat has not had yet.
      if (now < nag.until && !hasUndelivered(session, reminder.loop)) enqueueMessage(tx, message)
      planNag(reminder, now, nag.left - 1, nag.until)
    }
  }
}

/** Returns the ones that would have come again. */
export function stopRepeats(
  { reminders = [] }: Session,
  isMeant: (reminder: Reminder) => boolean = () => true,
): Reminder[] {
  const stopped = reminders.filter((one) => isRepeating(one) && isMeant(one))
  for (const reminder of stopped) reminder.nag = reminder.snoozedUntil = undefined
  return stopped
}

/** Done or Snooze. Returns the reply, or throws a `LoopgateError` before it changes anything. */
export function answerReminder(tx: SessionTx, answer: ReminderAnswer): string {
  const { session, now } = tx
  const until = answer.type === 'reminder.snooze' ? answer.until : undefined
  const at = until && ('at' in until ? until.at : now + until.afterMs)
  const lines = remindersMeant(session, answer).map((reminder) => {
    reminder.nag = undefined
    reminder.snoozedUntil = at
    reminder.isDone = at ? undefined : true
    if (at) return `Snoozed — ${titled(reminder)} comes again on ${formatRun(at, zoneOf(tx))}.`
    const loop = liveLoop(session, reminder.loop.id)
    const next = loop && isActive(loop) && loop.nextRunAt !== NEVER && loop.nextRunAt
    return `Done — ${titled(reminder)}.${next ? ` Next run: ${formatRun(next, zoneOf(tx, loop))}.` : ''}`
  })
  return lines.join('\n')
}

function remindersMeant({ reminders = [] }: Session, { name, loopId }: ReminderAnswer): Reminder[] {
  const isAll = name === EVERY_LOOP
  const named = reminders.filter(({ loop }) =>
    loopId === undefined ? isAll || name === undefined || loop.name === name : loop.id === loopId,
  )
  const last = named.at(-1)
  if (!last) {
    const which = loopId ? 'of that message' : name && !isAll ? `named "${name}"` : 'here'
    throw new LoopgateError(
      'not_found',
      `No reminder ${which} waits for an answer. /loop status shows what is to come.`,
    )
  }
  const nagging = named.filter(({ nag }) => nag)
  if (isAll) return named.filter((one) => isRepeating(one) || one === last)
  if (name !== undefined || nagging.every((one) => one === last))
    return [named.findLast((one) => name !== undefined && isRepeating(one)) ?? last]
  // A wrong guess would silence a reminder that nobody has answered.
  const names = [...new Set([...nagging, last])].map(({ loop }) => loop.name)
  throw new LoopgateError(
    'invalid_request',
    `Several reminders wait: ${names.join(', ')}. Give a name or all, or press a button.`,
  )
}

function titled({ message }: Reminder): string {
  return `"${clip(maskUrls(message.text).replace(/\s+/g, ' '), 80)}"`
}

/** A line for each reminder that will come again, for status. */
export function repeatLines(snapshot: SessionSnapshot, name?: string): string[] {
  return (snapshot.session.reminders ?? [])
    .filter((one) => isRepeating(one) && (name === undefined || one.loop.name === name))
    .map(
      (one) =>
        `"${one.loop.name}" comes again on ${formatRun(repeatAt(one), zoneOf(snapshot))}. To end that: /loop done ${one.loop.name}`,
    )
}
