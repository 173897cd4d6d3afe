import { ATTENTION_LISTS, itemsOnList } from '../core/reconcile/attention.ts'
import type { AttentionItem, Page } from '../ports/events.ts'
import type { AttentionList } from '../ports/store.ts'
import { badCursor, pageSize } from './journal.ts'
import { relistOldSessions } from './relist.ts'
import type { Runtime } from './runtime.ts'
import { listAcross } from './snapshots.ts'

/** Pages through the lists as if they were one. A cursor is a list's name, a dot, and a place in it. */
export async function listAttention(
  runtime: Runtime,
  page: Page,
): Promise<{ items: AttentionItem[]; next: string | null }> {
  const limit = pageSize(page, 100)
  const [name = ATTENTION_LISTS[0], place] = page.cursor?.split('.') ?? []
  const first = ATTENTION_LISTS.indexOf(name as AttentionList)
  if (first < 0) throw badCursor()
  await relistOldSessions(runtime)
  const items: AttentionItem[] = []
  for (const list of ATTENTION_LISTS.slice(first)) {
    const room = limit - items.length
    const cursor = list === name ? place : undefined
    const found = await listAcross(runtime, { list, cursor, limit: room || 1 }, (snapshot) =>
      itemsOnList(snapshot, list),
    )
    if (room === 0 && found.items.length > 0) return { items, next: list }
    items.push(...found.items)
    if (found.next) return { items, next: `${list}.${found.next}` }
  }
  return { items, next: null }
}
