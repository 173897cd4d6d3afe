import { checkInbound } from '../commands/inbound.ts'
import { answerTyped, type Inbox } from '../commands/inbox.ts'
import { commandName } from '../commands/parse/index.ts'
import { takeUnseen } from '../delivery/outbox.ts'
import type { Runtime } from '../runtime.ts'
import { noteHosts } from '../sessions/attendance.ts'
import { look } from '../sessions/look.ts'
import { replaceHistory } from '../turns/history.ts'
import { asCause } from '../turns/tracing.ts'
import { backlogOf } from './backlog.ts'
import { Engagement } from './engagement.ts'
import type { ChatProxy } from './host.ts'
import { beginProxied, entriesOf } from './proxied-turn.ts'

/** Every session's commands wait while these are read. */
const MESSAGES_READ_FOR_HOSTS = 500

export function proxyOf(runtime: Runtime, inbox: Inbox): ChatProxy {
  const engagement = new Engagement(runtime)
  return {
    isEngaged: (sessionId) => engagement.has(sessionId),
    begin: (inbound, signal) => beginProxied(runtime, inbound, signal),
    async command(raw, conversation) {
      if (!commandName(raw.text)) return undefined
      const inbound = checkInbound(raw)
      const command = await inbox.read(inbound)
      if (!command) return undefined
      const backlog = await backlogOf(runtime, await look(runtime, inbound.sessionId))
      return asCause('loopgate.receive', (cause) =>
        runtime.scheduler.submit({
          sessionId: inbound.sessionId,
          agentId: inbound.agentId,
          apply: (step) => {
            step.session.unseen ??= backlog
            const unseen = takeUnseen(step.session)
            const { reply } = answerTyped(step, inbound, command, cause)
            // Only a new loop needs the conversation now; a later turn will bring its own.
            if (command.type === 'loop.start' && conversation.length > 0) {
              replaceHistory(step, entriesOf(conversation))
            }
            // What the user wrote before this command passed through unread.
            if (command.type === 'loop.start' || command.type === 'outerloop.set') {
              const written = conversation.filter(({ role }) => role === 'user')
              for (const { content } of written.slice(-MESSAGES_READ_FOR_HOSTS))
                noteHosts(step, content)
            }
            return [reply, ...unseen].join('\n\n')
          },
        }),
      )
    },
  }
}
