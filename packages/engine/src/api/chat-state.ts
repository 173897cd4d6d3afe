import { markAttended } from '../core/commands/attendance.ts'
import { answerReminder, isRepeating, repeatAt } from '../core/loops/reminders.ts'
import { announceMemory, replaceMemory } from '../core/session/memory.ts'
import type { SessionTx } from '../core/session/tx.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { loadSnapshot } from '../runtime/snapshots.ts'
import { snoozeFor } from '../text/commands/chat.ts'
import { foldName } from '../text/commands/name.ts'
import { impossible, shown } from '../text/commands/refusal.ts'
import type { ReminderAnswer } from '../text/commands/types.ts'
import { checkId, iso } from '../text/strings.ts'

interface ReminderView {
  name: string
  /** Tells it from the reminder of an earlier loop of that name. */
  loopId: string
  text: string
  repeatsAt: string | null
  /** It was marked done, and can still be snoozed. */
  done: boolean
}

export interface Reminders {
  /** Those that were sent and can be answered, oldest first. */
  list(sessionId: string): Promise<ReminderView[]>
  /** As `/loop done`. Returns its reply. A `loopId` overrules the name. */
  done(sessionId: string, name?: string, loopId?: string): Promise<string>
  /** As `/loop snooze`, with a time such as `10m` or `tomorrow 9am`. Returns its reply. */
  snooze(sessionId: string, time: string, name?: string, loopId?: string): Promise<string>
}

export interface Memories {
  /** The chat's lasting notes. Empty if it has none. */
  get(sessionId: string): Promise<string>
  /**
   * An empty text clears them. The chat is told, with an Undo button. Returns them as stored.
   * With `previous`, it rejects with `conflict` unless that is what they still are.
   */
  set(sessionId: string, text: string, previous?: string): Promise<string>
}

export function remindersOf(runtime: Runtime): Reminders {
  const answer = (
    sessionId: string,
    { name, loopId }: Pick<ReminderAnswer, 'name' | 'loopId'>,
    read: (tx: SessionTx) => ReminderAnswer,
  ): Promise<string> =>
    runtime.scheduler.submit({
      sessionId: checkId(sessionId, 'session id'),
      apply: (tx) => {
        const reply = answerReminder(tx, { ...read(tx), name: name && foldName(name), loopId })
        markAttended(tx)
        return reply
      },
    })

  return {
    async list(sessionId) {
      const { reminders = [] } = (await loadSnapshot(runtime, sessionId))?.session ?? {}
      return reminders.map((one) => ({
        name: one.loop.name,
        loopId: one.loop.id,
        text: one.message.text,
        repeatsAt: isRepeating(one) ? iso(repeatAt(one)) : null,
        done: one.isDone ?? false,
      }))
    },
    done: async (sessionId, name, loopId) =>
      answer(sessionId, { name, loopId }, () => ({ type: 'reminder.done' })),
    snooze: async (sessionId, time, name, loopId) =>
      answer(sessionId, { name, loopId }, ({ now, config, session: { timezone } }) => {
        const snooze = snoozeFor(time.trim(), { now, config, timezone })
        if (snooze) return snooze
        throw impossible(`A snooze takes a time to come, such as 10m, not ${shown(time)}.`)
      }),
  }
}

export function memoriesOf(runtime: Runtime): Memories {
  return {
    get: async (sessionId) => (await loadSnapshot(runtime, sessionId))?.session.memory?.text ?? '',
    set: async (sessionId, text, previous) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          if (tx.context.agent.deliversReplies)
            throw impossible('Memory is not available here: the host keeps the conversation.')
          if (previous !== undefined && previous !== (tx.session.memory?.text ?? ''))
            throw new LoopgateError(
              'conflict',
              'The memory has changed meanwhile. Nothing was saved.',
            )
          const notice = replaceMemory(tx, { text: runtime.sanitize(text) })
          markAttended(tx)
          if (notice) announceMemory(tx, tx.session.route, notice)
          return tx.session.memory?.text ?? ''
        },
      }),
  }
}
