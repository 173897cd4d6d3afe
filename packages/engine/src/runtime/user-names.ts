import { shownName } from '../core/session/team.ts'
import type { Runtime } from './runtime.ts'
import { loadSnapshots } from './snapshots.ts'

const PAGE = 20
const MOST_SESSIONS = 200

/**
 * The names of users such as `telegram:111`, as far as the latest sessions know them. Only a
 * session keeps a name, so that erasing it erases the name too.
 */
export async function readUserNames(
  runtime: Runtime,
  users: string[],
): Promise<Map<string, string>> {
  const names = new Map<string, string>()
  const unnamed = new Set(users)
  if (unnamed.size === 0) return names
  const latest = await runtime.store.listActivity({ limit: MOST_SESSIONS })
  const ids = latest.map(({ sessionId }) => sessionId)
  while (ids.length > 0 && unnamed.size > 0) {
    const page = ids.splice(0, PAGE)
    const snapshots = await loadSnapshots(runtime, page)
    for (const sessionId of page) {
      const session = snapshots.get(sessionId)?.session
      for (const known of session?.users ?? []) {
        const user = `${session?.route?.channel}:${known.id}`
        const name = shownName(known)
        if (name && unnamed.delete(user)) names.set(user, name)
      }
    }
  }
  return names
}
