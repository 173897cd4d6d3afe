import { randomUUID } from 'node:crypto'
import type { Inbound, Receipt } from '../../ports/channel.ts'
import { urlDigestsIn } from '../../text/typed-urls.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import { lapsesAt } from '../approvals/requests.ts'
import { removeWaiting } from '../approvals/waiting.ts'
import { lapsedExchange } from '../approvals/wording.ts'
import { checkRoom } from '../jobs/queue.ts'
import type { Cause } from '../jobs/types.ts'
import { enqueueMessage, fileMessage, readButton, recordMessage } from '../outbox/outbox.ts'
import { valueKey, waitingFor } from '../session/session.ts'
import { authorOf, noteUser, rightsOf } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'
import type { CommandReply, ReadyCommand, Sender } from './apply.ts'
import { markAttended, noteHosts, userWrote } from './attendance.ts'
import { commandOfButton, unclearIdOf } from './buttons.ts'
import { hasOutsideText, ownText, textForModel } from './message.ts'
import { filesToShow } from './recent-files.ts'
import { aimedByReply } from './reply-target.ts'
import { runCommand } from './run.ts'
import type { Received } from './types.ts'

type Via = Pick<Sender, 'rights' | 'isOperator' | 'cause'>

export function enqueue(
  tx: SessionTx,
  inbound: Received,
  cause: Cause | undefined,
  wasCommand?: boolean,
): Receipt {
  const { session } = tx
  const { route, from } = inbound
  const text = textForModel(inbound)
  checkRoom(session)
  markAttended(tx, route)
  noteUser(tx, inbound)
  const rights = rightsOf(tx, inbound)
  const { contents } = inbound
  const written = inbound.forwarded
    ? textForModel({ ...inbound, contents: undefined })
    : ownText(inbound)
  const lapsed = userWrote(tx, written, rights, ownText(inbound), {
    files: contents?.files[0] && contents.files,
    author: authorOf(from),
  })
  if (hasOutsideText(inbound)) session.hasOutsideText = true
  const id = randomUUID()
  tx.write(valueKey.turn(id), text)
  // The user may have mended the cause, so the messages that wait are tried at once.
  session.messagesWaitUntil = undefined
  session.queue.push({
    kind: 'message',
    id,
    at: tx.now,
    job: {
      kind: 'user',
      rights,
      route: session.route,
      cause,
      userId: from?.id,
      files: filesToShow(session, contents?.shown ?? []),
      typedUrls: urlDigestsIn(ownText(inbound)),
    },
    wasCommand,
    speaker: from?.name,
    lapsed: lapsed.length > 0 ? lapsed.map(lapsedExchange) : undefined,
  })
  return { kind: 'queued' }
}

export function replyToButton(
  tx: SessionTx,
  inbound: Inbound,
  cause: Cause | undefined,
): CommandReply {
  const id = unclearIdOf(inbound.text)
  if (id === undefined)
    return replyToCommand(tx, inbound, commandOfButton(tx.session, inbound.text))
  const say = (text: string): CommandReply => replyToCommand(tx, inbound, { type: 'reply', text })
  const unclear = waitingFor(tx.session, 'button').find(
    (one) => one.id === id && lapsesAt(one) > tx.now,
  )
  if (!unclear)
    return say('That button was used already, or has expired. Write to the agent instead.')
  if (unclear.job.userId !== inbound.from?.id)
    return say('Only the user who typed that command can send it to the agent.')
  enqueue(tx, { ...inbound, text: unclear.text }, cause, true)
  removeWaiting(tx.session, id)
  return say('Sent to the agent.')
}

export function replyToTyped(
  tx: SessionTx,
  inbound: Inbound,
  command: ReadyCommand,
  via: Via,
): CommandReply {
  recordMessage(tx, {
    role: 'user',
    origin: 'user',
    text: maskUrls(inbound.text),
    author: authorOf(inbound.from),
  })
  if (command.type === 'loop.start' || command.type === 'loop.edit')
    noteHosts(tx, inbound.text, via.rights)
  if (command.type === 'outerloop.goal') noteHosts(tx, command.spec.condition, via.rights)
  return replyToCommand(tx, inbound, aimedByReply(tx, inbound, command), via)
}

export function replyToCommand(
  tx: SessionTx,
  inbound: Inbound,
  command: ReadyCommand,
  via: Via = { rights: rightsOf(tx, inbound) },
): CommandReply {
  markAttended(tx, inbound.route)
  noteUser(tx, inbound)
  const { outbox, route } = tx.session
  const [waiting, recorded] = [outbox.length, tx.journal.length]
  const { isRefusal: _, ...result } = runCommand(
    tx,
    inbound.text,
    command,
    {
      creator: inbound.from?.id,
      route,
      ...via,
    },
    { user: inbound.from, channel: inbound.route?.channel },
  )
  const notice = { role: 'notice', origin: 'user', text: result.reply } as const
  // The reply goes ahead of the notices that the command set off.
  if (inbound.deliverReply && route) {
    const consequences = tx.session.outbox.splice(waiting)
    // Whoever pressed an approval's button is looking at the chat.
    const silent = command.type === 'approval.answer' && readButton(inbound.text).verb !== ''
    enqueueMessage(tx, { ...notice, route, buttons: result.buttons, silent: silent || undefined })
    tx.session.outbox.push(...consequences)
  } else {
    const consequences = tx.journal.splice(recorded)
    recordMessage(tx, notice)
    tx.journal.push(...consequences)
  }
  if (command.type === 'reply' && command.file)
    enqueueMessage(tx, { origin: 'user', route: inbound.route, ...fileMessage(command.file) })
  return result
}

/** An admin answers, in their own chat, a request that waits in `asker`. */
export function answerElsewhere(
  asker: SessionTx,
  inbound: Inbound,
  command: Extract<ReadyCommand, { type: 'approval.answer' }>,
): ReadyCommand {
  const { from: user, route } = inbound
  const sender = { creator: user?.id, route, rights: rightsOf(asker, inbound) }
  const by = { user, channel: route?.channel, isElsewhere: true }
  markAttended(asker)
  return { type: 'reply', text: runCommand(asker, inbound.text, command, sender, by).reply }
}
