import { zoneOf } from '../core/loops/loop.ts'
import { dayUsageOf, usageByUser } from '../core/spending/days.ts'
import { spendingDay } from '../core/spending/today.ts'
import { DAY } from '../ports/clock.ts'
import { listAttention } from '../runtime/attention.ts'
import { listRunningChains, liveLog, readChain } from '../runtime/chain-logs.ts'
import { followJournal, lastEventId, pageSize, readChains, readTopic } from '../runtime/journal.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { loadSnapshot } from '../runtime/snapshots.ts'
import { readUserNames } from '../runtime/user-names.ts'
import { checkId, iso } from '../text/strings.ts'
import type { Records } from './types.ts'

export function recordsOf(runtime: Runtime): Records {
  const { store, clock, config, agent } = runtime
  const optionalId = (id: string | undefined): string | undefined =>
    id === undefined ? id : checkId(id, 'session id')

  function lastDays(length: number): string[] {
    const today = Date.parse(spendingDay(clock.now(), config))
    return Array.from({ length }, (_, index) =>
      iso(today - (length - 1 - index) * DAY).slice(0, 10),
    )
  }

  return {
    attention: (page = {}) => listAttention(runtime, page),

    async messages(sessionId, page) {
      const query = {
        sessionId: checkId(sessionId, 'session id'),
        cursor: page?.cursor,
        limit: pageSize(page, 1000),
      }
      const { items, next } = await readTopic(store, { type: 'message', ...query })
      return { messages: items.reverse(), next }
    },

    async chains(query = {}) {
      const sessionId = optionalId(query.sessionId)
      const snapshot = sessionId === undefined ? undefined : await loadSnapshot(runtime, sessionId)
      const page = { sessionId, cursor: query.cursor, limit: pageSize(query, 50) }
      const { items: chains, next } = await readChains(store, page)
      return { chains, running: liveLog(snapshot), next }
    },

    runningChains: (page = {}) => listRunningChains(runtime, page),

    chain: (sessionId, chainId) => readChain(runtime, sessionId, chainId),

    async events({ after, sessionId, signal }) {
      const last = await lastEventId(store)
      // An id from the future belongs to another database, as after a restore.
      return followJournal(runtime, {
        after: Math.min(after ?? last, last),
        sessionId: optionalId(sessionId),
        signal,
      })
    },

    async usage(days) {
      const names = lastDays(days)
      const stored = new Map((await store.readUsage(names[0] ?? '')).map((row) => [row.day, row]))
      return names.map((day) => dayUsageOf(day, stored.get(day)))
    },

    async usageByUser(days) {
      const names = lastDays(days)
      const [from = ''] = names
      const isShown = ({ day }: { day: string }): boolean => names.includes(day)
      // In this order, since a commit between the two must not leave the rest below zero.
      const rows = (await store.readUserUsage(from)).filter(isShown)
      const totals = (await store.readUsage(from)).filter(isShown)
      const users = rows.map(({ user }) => user)
      return usageByUser(totals, rows, await readUserNames(runtime, users))
    },

    async setup(sessionId) {
      const snapshot = sessionId === undefined ? undefined : await loadSnapshot(runtime, sessionId)
      return {
        timezone: snapshot ? zoneOf(snapshot) : config.timezone,
        remindersOnly: agent.remindersOnly ?? false,
        problem: agent.unavailable?.() ?? null,
      }
    },
  }
}
