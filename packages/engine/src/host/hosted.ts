import { randomUUID } from 'node:crypto'
import type { Inbound } from '../api.ts'
import { OUTER_LOOP_GUIDANCE } from '../chains/wording.ts'
import { checkInbound } from '../commands/inbound.ts'
import { say } from '../delivery/outbox.ts'
import { limits } from '../limits.ts'
import { bindTools } from '../loops/bind-tools.ts'
import type { Runtime } from '../runtime.ts'
import { attend, userWrote } from '../sessions/attendance.ts'
import { resetSession, stopSession } from '../sessions/interrupt.ts'
import { parseValue, valueKey } from '../sessions/session.ts'
import { outerLoopOf, type Step } from '../sessions/step.ts'
import { checkId, clip } from '../text.ts'
import { conclude } from '../turns/settle.ts'
import type { RunningTurn } from '../turns/turn.ts'
import type { Host } from './host.ts'
import { reportOf } from './report.ts'

/** The host has accepted the message already, so a long one is cut, not refused. */
function checkHosted(inbound: Inbound): Inbound {
  return checkInbound({ ...inbound, text: clip(inbound.text, limits.messageCharacters) })
}

export async function guidanceFor(
  { store, rules }: Runtime,
  agentId: string,
): Promise<string | undefined> {
  const key = valueKey.outerLoop(checkId(agentId, 'agent id'))
  const { enabled } = outerLoopOf(parseValue((await store.readValues([key])).get(key)), rules)
  return enabled ? OUTER_LOOP_GUIDANCE : undefined
}

export function hostOf(runtime: Runtime): Host {
  const { scheduler } = runtime
  const act = async (sessionId: string, apply: (step: Step) => void): Promise<void> =>
    scheduler.submit({ sessionId: checkId(sessionId, 'session id'), apply })
  return {
    async userWrote(raw) {
      const { sessionId, agentId, route, text } = checkHosted(raw)
      await scheduler.submit({
        sessionId,
        agentId,
        apply: (step) => {
          attend(step, route)
          userWrote(step, text)
        },
      })
    },

    async userTurnEnded(raw, result) {
      const { sessionId, agentId, route, text, key } = checkHosted(raw)
      const seenKey = valueKey.receipt(sessionId, `ended:${key ?? randomUUID()}`)
      await scheduler.submit({
        sessionId,
        agentId,
        reads: [seenKey],
        apply: (step) => {
          if (step.read(seenKey)) return
          step.write(seenKey, true, true)
          const turn: RunningTurn = {
            id: randomUUID(),
            worker: step.world.workerId,
            purpose: { origin: 'user', route: route ?? step.session.route },
            startedAt: step.now,
            historyId: step.session.historyId,
            proxied: true,
          }
          conclude(step, turn, reportOf(text, result))
        },
      })
    },

    hold: (sessionId) => hold(runtime, checkId(sessionId, 'session id')),

    interrupt: (sessionId, command) =>
      act(sessionId, (step) => {
        attend(step)
        const { text, loops } = command === 'stop' ? stopSession(step) : resetSession(step)
        const routes = new Map(loops.map(({ route }) => [JSON.stringify(route), route]))
        for (const route of routes.values())
          say(step, { role: 'notice', origin: 'user', route, text })
      }),

    compacted: (sessionId) =>
      act(sessionId, ({ session }) => {
        session.compacted = true
      }),

    guidance: (agentId) => guidanceFor(runtime, agentId),
    tools: (sessionId) => bindTools(scheduler, checkId(sessionId, 'session id')),
  }
}

function hold({ scheduler, claims, clock, rules }: Runtime, sessionId: string): () => void {
  const id = randomUUID()
  let isReleased = false
  const held = scheduler.persist({
    sessionId,
    apply: ({ session, world }) => {
      session.holds = [...(session.holds ?? []), { id, worker: world.workerId }]
    },
  })
  const free = ({ session }: Step): void => {
    session.holds &&= session.holds.filter((claim) => claim.id !== id)
  }
  const release = (): void => {
    if (isReleased) return
    isReleased = true
    cancelTimer()
    void held
      .then(() => scheduler.persist({ sessionId, apply: free }))
      .then(() => claims.release(id))
  }
  // A host that never reports the end must not silence the session's loops.
  const cancelTimer = clock.after(rules.turnTimeoutMs, release)
  claims.hold(id, { abort: release })
  return release
}
