import { loopOf, originOf, requestsOf, valueKey } from '../core/session/session.ts'
import type { Origin } from '../ports/agent.ts'
import type { Page, SessionView } from '../ports/events.ts'
import type { Eraser } from '../runtime/eraser.ts'
import { readFile } from '../runtime/files/storage.ts'
import { badCursor, pageSize } from '../runtime/journal.ts'
import { relistOldSessions } from '../runtime/relist.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { cursorOf, loadSnapshot, loadSnapshots, readCursor } from '../runtime/snapshots.ts'
import { checkId, clean, iso } from '../text/strings.ts'

interface SessionActivity {
  running: { origin: Origin; loop?: string; startedAt: string } | null
  /** Messages and answered approvals whose turn has not begun. */
  waiting: number
}

export interface Sessions {
  /** Latest first. `search` matches the id. */
  list(
    query?: Page & { search?: string },
  ): Promise<{ sessions: SessionView[]; next: string | null }>
  /** What the session is doing now. No event announces the start of a turn. */
  activity(sessionId: string): Promise<SessionActivity>
  /** The bytes of a file that one of its messages lists. Undefined if it is unknown or has expired. */
  readFile(sessionId: string, fileId: string): Promise<Uint8Array | undefined>
  /** Ends the session's work and erases all of it. Safe to repeat. */
  erase(sessionId: string): Promise<void>
  /** Calls back with the sessions that any worker erases. The result unsubscribes. */
  onErased(listener: (sessionIds: string[]) => void): () => void
  /** Tells the session from an erased one of the same id. Null while it does not exist. */
  uid(sessionId: string): Promise<string | null>
}

export function sessionsOf(runtime: Runtime, eraser: Eraser): Sessions {
  return {
    async list(query = {}) {
      const limit = pageSize(query, 100)
      await relistOldSessions(runtime)
      const found = await runtime.store.listActivity({
        below: query.cursor === undefined ? undefined : positionOf(query.cursor),
        search: clean(query.search ?? '').trim(),
        limit: limit + 1,
      })
      const rows = found.slice(0, limit)
      const snapshots = await loadSnapshots(
        runtime,
        rows.map(({ sessionId }) => sessionId),
      )
      const sessions = rows.map(({ sessionId, lastAt }) => {
        const session = snapshots.get(sessionId)?.session
        return {
          sessionId,
          lastAt: iso(lastAt),
          loops: session?.loops.length ?? 0,
          approvals: session ? requestsOf(session).length : 0,
          running: session?.running !== undefined,
        }
      })
      const last = found.length > limit && rows.at(-1)
      return { sessions, next: last ? cursorOf(last.sessionId, String(last.lastAt)) : null }
    },

    async activity(sessionId) {
      const {
        running,
        queue = [],
        drafts = [],
      } = (await loadSnapshot(runtime, sessionId))?.session ?? {}
      if (!running) return { running: null, waiting: queue.length + drafts.length }
      const { job } = running
      const startedAt = iso(running.startedAt)
      return {
        running: { origin: originOf(job), loop: loopOf(job)?.name, startedAt },
        waiting: queue.length + drafts.length,
      }
    },

    async readFile(sessionId, fileId) {
      const key = valueKey.fileOwner(sessionId, checkId(fileId, 'file id'))
      const isForwarded = (await runtime.store.readValues([key])).get(key)
      return readFile(runtime, fileId, isForwarded ? undefined : sessionId)
    },

    async uid(sessionId) {
      const snapshot = await loadSnapshot(runtime, sessionId)
      return snapshot ? (snapshot.session.createdAt ?? 0).toString(36) : null
    },

    erase: async (sessionId) => eraser.erase(checkId(sessionId, 'session id')),
    onErased: (listener) => runtime.scheduler.onErased(listener),
  }
}

function positionOf(cursor: string): { sessionId: string; lastAt: number } {
  const [sessionId = '', time = ''] = readCursor(cursor, 2)
  if (!/^\d{1,15}$/.test(time)) throw badCursor()
  return { sessionId, lastAt: Number(time) }
}
