import type { Button } from '../../ports/channel.ts'
import { LoopgateError } from '../../ports/errors.ts'
import type { Command, LoopSpec } from '../../text/commands/types.ts'
import { count, firstOf } from '../../text/strings.ts'
import { revokeGrant, revokeGrants } from '../approvals/grants.ts'
import { isFromElsewhere } from '../approvals/requests.ts'
import type { Approver, ReadFacts } from '../approvals/types.ts'
import { lapseWaiting } from '../approvals/waiting.ts'
import {
  answeredText,
  approvalButtons,
  NO_SUCH_GRANT,
  NOT_WAITING,
  revokedText,
  waitingText,
} from '../approvals/wording.ts'
import { enforceChainBounds } from '../chains/due.ts'
import { resumeGoal } from '../chains/goal.ts'
import { goalConfirmation } from '../chains/goal-wording.ts'
import { startGoal } from '../chains/start-goal.ts'
import { blockingApprovals, outerLoopStatus } from '../chains/status-wording.ts'
import { dropChain } from '../chains/stop.ts'
import { confirmation, keptBoth } from '../loops/confirmation.ts'
import { changeOf, type Editor, editLoop } from '../loops/edit.ts'
import { edited, timezoneReply } from '../loops/edit-wording.ts'
import { keepBothButton, restoreReplaced } from '../loops/keep-both.ts'
import { controlLoop, emitLoopEvent, startLoop } from '../loops/lifecycle.ts'
import { loopButtons, loopsNamed } from '../loops/loop.ts'
import { buttonsOf, pageOf } from '../loops/pages.ts'
import { answerReminder, repeatLines, stopRepeats } from '../loops/reminders.ts'

import type { Loop } from '../loops/types.ts'
import { canceled, controlled, noLoop, overview, status } from '../loops/wording.ts'
import { enqueueMessage } from '../outbox/outbox.ts'
import { stopWork } from '../progress/status.ts'
import { requestsOf, valueKey, waitingFor } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { workspaceLine } from '../session/workspace.ts'
import type { Price } from '../spending/types.ts'
import { undoPatterns } from '../watches/learned.ts'
import { answerApproval, waitingApproval } from './approvals.ts'
import { applyChatSetting } from './chat-settings.ts'
import { resetSession, stopSession } from './interrupt.ts'
import { endsRepeats, targetsOf, whyForbidden } from './permissions.ts'

export interface CommandReply {
  reply: string
  buttons: Button[]
  /** The command could not be applied. */
  isRefusal?: boolean
}

/** `/loop history` reads the journal, so it has its text by now. A model's price was asked. */
export type ReadyCommand =
  | Exclude<
      Command,
      {
        type:
          | 'outerloop.diff'
          | 'loop.history'
          | 'loop.start'
          | 'loop.edit'
          | 'outerloop.goal'
          | 'loop.timezone'
      }
    >
  /** `reread` has the commands that wait for the zone, by id, as they read in it. */
  | { type: 'loop.timezone'; timezone?: string; reread?: Record<string, ReadyCommand> }
  | { type: 'loop.history'; text: string }
  | { type: 'patterns.undo'; id: string }
  | { type: 'memory.undo'; id: string }
  | { type: 'loop.restore'; id: string }
  | { type: 'work.stop'; id: string }
  | (Extract<Command, { type: 'loop.start' | 'loop.edit' | 'outerloop.goal' }> & ReadFacts)

export type Sender = Pick<Loop, 'creator' | 'route' | 'rights' | 'cause'> & Editor

/** Discord's limit for one message. */
export const MOST_BUTTONS = 24

function answer(reply: string, buttons: Button[] = []): CommandReply {
  return { reply, buttons: buttons.slice(0, MOST_BUTTONS) }
}

export function applyCommand(
  tx: SessionTx,
  command: ReadyCommand,
  sender: Sender,
  by: Approver = {},
): CommandReply {
  const { session } = tx
  const forbidden = whyForbidden(tx, command, sender)
  if (forbidden) return refusal(`Error: ${forbidden}`)
  switch (command.type) {
    case 'reply':
    case 'loop.unclear':
    case 'loop.history':
      return answer(command.text)
    case 'loop.start':
      return orRefusal(() => start(tx, command.spec, command.price, sender))
    case 'loop.edit':
      return orRefusal(() => edit(tx, command, sender))
    case 'reminder.done':
    case 'reminder.snooze':
      return orRefusal(() => answer(answerReminder(tx, command)))
    case 'memory.show':
    case 'memory.clear':
    case 'memory.undo':
    case 'chat.quiet':
    case 'chat.name':
      return orRefusal(() => applyChatSetting(tx, command, sender))
    case 'patterns.undo': {
      const { text, loop } = undoPatterns(tx, command.id)
      if (loop) emitLoopEvent(tx, loop, 'patterns undone')
      return answer(text)
    }
    case 'loop.restore':
      return orRefusal(() => {
        const loop = restoreReplaced(tx, command.id, sender.rights)
        return answer(keptBoth(tx, loop), loopButtons(loop))
      })
    case 'loop.timezone':
      session.timezone = command.timezone ?? session.timezone
      return answer(timezoneReply(tx, command.timezone !== undefined))
    case 'loop.status': {
      const loops = loopsNamed(session, command.name)
      const [first, another] = loops
      const repeats = repeatLines(tx, command.name)
      const withRepeats = (text: string): string => [text, ...repeats].join('\n')
      if (!first) return answer(withRepeats(noLoop(tx, command.name)))
      if (!another && !command.isList)
        return answer(withRepeats(status(tx, first)), loopButtons(first))
      const page = pageOf(loops, command.page)
      return answer(withRepeats(overview(tx, loops, page)), buttonsOf(page))
    }
    case 'loop.control':
      return control(tx, command, sender)
    case 'outerloop.set': {
      const key = valueKey.outerLoop(session.agentId)
      const { type: _type, ...change } = command
      const given = Object.entries(change).filter(([, value]) => value !== undefined)
      tx.write(key, { ...tx.read<object>(key), ...Object.fromEntries(given) })
      if (command.enabled === false) dropChain(tx, 'disabled')
      if (session.chain) enforceChainBounds(tx, session.chain)
      return answer(outerLoopStatus(tx, 'set'))
    }
    case 'outerloop.goal':
      return orRefusal(() => {
        const replaced = session.chain?.goal
        const { goal } = startGoal(tx, command.spec, command.price, sender)
        return answer(goalConfirmation(goal, replaced, workspaceLine(tx.context, goal.workspace)))
      })
    case 'outerloop.resume':
      return answer(resumeGoal(tx, sender.rights, command.id))
    case 'outerloop.status': {
      const [only, another] = blockingApprovals(session)
      return answer(outerLoopStatus(tx), only && !another ? approvalButtons(only) : [])
    }
    case 'approval.list': {
      const requests = requestsOf(session)
      const [only, another] = requests
      return answer(waitingText(requests), only && !another ? approvalButtons(only) : [])
    }
    case 'approval.answer': {
      const approval = waitingApproval(tx, command.id)
      if (!approval) return answer(NOT_WAITING)
      answerApproval(tx, approval, command.answer, by)
      const text = answeredText(tx, approval, command.answer, by)
      // The chat that was asked hears of an answer from elsewhere.
      const { route } = approval.job
      if (route && isFromElsewhere(by, route))
        enqueueMessage(tx, { role: 'notice', origin: 'user', route, text })
      return answer(text)
    }
    case 'approval.revoke': {
      const { name } = command
      if (name === undefined || loopsNamed(session, name).length > 0)
        return answer(revokedText(tx, revokeGrants(session, name)))
      const call = revokeGrant(session, name)
      if (call !== undefined) return answer(revokedText(tx, [call]))
      return refusal(/^[\da-f]{8}$/.test(name) ? NO_SUCH_GRANT : noLoop(tx, name))
    }
    case 'work.stop':
      return answer(stopWork(tx, command.id))
    case 'stop':
      return answer(stopSession(tx).text)
    case 'new':
      return answer(resetSession(tx, sender).text)
  }
}

export function refusal(reply: string): CommandReply {
  return { ...answer(reply), isRefusal: true }
}

function orRefusal(apply: () => CommandReply): CommandReply {
  try {
    return apply()
  } catch (error) {
    if (error instanceof LoopgateError) return refusal(`Error: ${error.message}`)
    throw error
  }
}

function start(
  tx: SessionTx,
  spec: LoopSpec,
  price: Price,
  { isOperator: _, ...maker }: Sender,
): CommandReply {
  const { loop, replaced } = startLoop(tx, spec, price, maker)
  const buttons = [...loopButtons(loop), ...(replaced ? [keepBothButton(replaced)] : [])]
  return answer(confirmation(tx, loop, price, replaced, spec.remarks), buttons)
}

function edit(
  tx: SessionTx,
  { name, request, price, givenAt }: Extract<ReadyCommand, { type: 'loop.edit' }>,
  editor: Editor,
): CommandReply {
  const [loop] = loopsNamed(tx.session, name)
  if (!loop) return refusal(noLoop(tx, name))
  const [before, change] = [{ ...loop }, changeOf(tx, loop, request, givenAt)]
  editLoop(tx, loop, change, price, editor)
  return answer(edited(tx, loop, before, change.remarks), loopButtons(loop))
}

function control(
  tx: SessionTx,
  command: Extract<ReadyCommand, { type: 'loop.control' }>,
  sender: Sender,
): CommandReply {
  const { action, name } = command
  const loops = targetsOf(tx, command, sender)
  const spared = loopsNamed(tx.session, name).length - loops.length
  if (action === 'cancel' && name === undefined)
    for (const waiting of waitingFor(tx.session, 'zone'))
      if (waiting.job.userId === sender.creator) lapseWaiting(tx, waiting, 'you sent /loop stop')
  const stopped = stopRepeats(tx.session, (one) => endsRepeats(tx, command, sender, one)).length
  const repeats = stopped > 0 && `${count(stopped, 'reminder')} will not be repeated.`
  if (loops.length === 0) return repeats ? answer(repeats) : refusal(noLoop(tx, name))
  for (const loop of loops) controlLoop(tx, loop, action)
  const text =
    action === 'cancel'
      ? canceled(loops, tx.now)
      : firstOf(loops, (loop) => controlled(tx, loop, action)).join('\n\n')
  const unchanged = spared > 0 && `Unchanged: ${count(spared, 'loop')} of other users.`
  return answer([text, repeats, unchanged].filter(Boolean).join('\n'))
}
