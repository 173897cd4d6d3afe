import { checkInbound } from '../commands/inbound.ts'
import { answerTyped, type Inbox } from '../commands/inbox.ts'
import { commandName } from '../commands/parse/index.ts'
import { takeUnseen } from '../delivery/outbox.ts'
import type { Runtime } from '../runtime.ts'
import { noteHosts } from '../sessions/attendance.ts'
import { look } from '../sessions/look.ts'
import { replaceHistory } from '../turns/history.ts'
import { asCause } from '../turns/tracing.ts'
import type { ChatProxy } from './host.ts'
import { guidanceFor } from './hosted.ts'
import { beginProxied, entriesOf } from './proxied-turn.ts'

const MOST_IDLE_REMEMBERED = 10_000

export function proxyOf(runtime: Runtime, inbox: Inbox): ChatProxy {
  return {
    isEngaged: engagement(runtime),
    begin: (inbound, signal) => beginProxied(runtime, inbound, signal),
    async command(raw, conversation) {
      if (!commandName(raw.text)) return undefined
      const inbound = checkInbound(raw)
      const command = await inbox.read(inbound)
      if (!command) return undefined
      return asCause('loopgate.receive', (cause) =>
        runtime.scheduler.submit({
          sessionId: inbound.sessionId,
          agentId: inbound.agentId,
          apply: (step) => {
            const unseen = takeUnseen(step.session)
            const { reply } = answerTyped(step, inbound, command, cause)
            // Only a new loop needs the conversation now; a later turn will bring its own.
            if (command.type === 'loop.start' && conversation.length > 0) {
              replaceHistory(step, entriesOf(conversation))
              for (const { role, content } of conversation)
                if (role === 'user') noteHosts(step, content)
            }
            return [reply, ...unseen].join('\n\n')
          },
        }),
      )
    },
  }
}

/** Most requests are in sessions that have nothing to do with loops, so that answer is remembered. */
function engagement(runtime: Runtime): (sessionId: string) => Promise<boolean> {
  const idle = new Map<string, object>()
  const CONFIRMED = {}
  runtime.bell.on(undefined, (sessionId) =>
    sessionId === undefined ? idle.clear() : idle.delete(sessionId),
  )
  return async (sessionId) => {
    if (idle.get(sessionId) === CONFIRMED) return false
    // A commit during the read removes this mark.
    const reading = {}
    if (idle.size >= MOST_IDLE_REMEMBERED) idle.clear()
    idle.set(sessionId, reading)
    const session = (await look(runtime, sessionId))?.session
    const isEngaged =
      Boolean(session?.loops[0] ?? session?.unseen?.items[0] ?? session?.running) ||
      (await guidanceFor(runtime, session?.agentId ?? sessionId)) !== undefined
    // News of another worker's commit may come later than its client's next request.
    if (!isEngaged && !runtime.store.shared && idle.get(sessionId) === reading)
      idle.set(sessionId, CONFIRMED)
    return isEngaged
  }
}
