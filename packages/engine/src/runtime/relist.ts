import { ATTENTION_LISTS } from '../core/reconcile/attention.ts'
import { newSession } from '../core/session/session.ts'
import type { Changes, ListName, Store, StoredSession, Transaction } from '../ports/store.ts'
import { readDocuments, sessionOf } from './documents.ts'
import type { Runtime } from './runtime.ts'
import { noChanges } from './scheduler/changes.ts'
import { addListings, belongsOn } from './scheduler/listings.ts'

/** The migration to format 2 leaves this value where it finds sessions. */
const UNLISTED = 'unlisted'
/** Lists that came later. Each `key` is present once every session is on its lists. */
const LATER: { key: string; lists: readonly ListName[] }[] = [
  { key: 'attention-listed', lists: ATTENTION_LISTS },
  { key: 'chains-listed', lists: ['chains'] },
]
const SESSIONS_PER_PAGE = 500

const attempts = new WeakMap<Store, Promise<void>>()

/**
 * Puts the sessions and loops of an older format on the lists that it lacked, once. It applies no rule,
 * so a list can ask for it before the engine has started. If cut off, it begins again.
 */
export function relistOldSessions(runtime: Runtime): Promise<void> {
  const { store } = runtime
  const attempt =
    attempts.get(store) ??
    relist(runtime).catch((error) => {
      attempts.delete(store)
      throw error
    })
  attempts.set(store, attempt)
  return attempt
}

async function relist({ store, clock }: Runtime): Promise<void> {
  const marks = await store.readValues([UNLISTED, ...LATER.map(({ key }) => key)])
  if (marks.has(UNLISTED)) {
    await visitSessions(store, [{ key: UNLISTED, value: null }], async (changes, rows) => {
      for (const row of rows) addSession(changes, row, Math.floor(clock.now()))
    })
  }
  const missing = LATER.filter(({ key }) => !marks.has(key))
  if (missing.length === 0) return
  const lists = missing.flatMap((later) => later.lists)
  await visitSessions(
    store,
    missing.map(({ key }) => ({ key, value: 'true' })),
    (changes, rows, transaction) => addToLists(lists, changes, rows, transaction),
  )
}

/** One commit for each page of sessions. The last also writes `marks`. */
async function visitSessions(
  store: Store,
  marks: Changes['values'],
  visit: (changes: Changes, rows: StoredSession[], transaction: Transaction) => Promise<void>,
): Promise<void> {
  let ids: string[] = []
  do {
    ids = await store.sessionIds(ids.at(-1) ?? '', SESSIONS_PER_PAGE)
    await store.transact(async (transaction) => {
      const changes = noChanges()
      if (ids.length > 0) await visit(changes, await transaction.lock(ids), transaction)
      if (ids.length < SESSIONS_PER_PAGE) changes.values.push(...marks)
      return changes
    })
  } while (ids.length === SESSIONS_PER_PAGE)
}

async function addToLists(
  lists: ListName[],
  changes: Changes,
  rows: StoredSession[],
  transaction: Transaction,
): Promise<void> {
  for (const document of await readDocuments(transaction, rows)) {
    try {
      for (const list of lists) {
        if ('session' in document && belongsOn(document.session, list))
          changes.listings.push({ list, sessionId: document.id, search: '' })
      }
    } catch {
      // A damaged session must not stop the start. It is quarantined when it is next read.
    }
  }
}

function addSession(changes: Changes, { id, state }: StoredSession, now: number): void {
  const untouched = { id, now, journal: [], ended: [] }
  try {
    addListings(changes, { ...untouched, session: sessionOf(JSON.parse(state)) }, undefined)
  } catch {
    // It is quarantined when it is next read, and can be found and erased until then.
    addListings(changes, { ...untouched, session: newSession(id, now) }, undefined)
  }
}
