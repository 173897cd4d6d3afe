import { parseValue, valueKey } from '../core/session/session.ts'
import {
  carryDay,
  dayAhead,
  FURTHEST_DAY_END,
  spendingDay,
  spendingDayEnd,
} from '../core/spending/today.ts'
import type { Tally } from '../core/spending/types.ts'
import { DAY } from '../ports/clock.ts'
import type { Calendar, EngineConfig } from '../ports/config.ts'
import type { Store } from '../ports/store.ts'
import { dayIn, isTimezone, nextMidnight } from '../text/schedule/index.ts'
import { lastSpentAt } from './journal.ts'
import type { Runtime } from './runtime.ts'

/** Undefined, without a query, unless there is a daily budget. */
export async function readSpentByAll(
  source: Pick<Store, 'readUsage'>,
  config: EngineConfig,
  now: number,
): Promise<Tally | undefined> {
  if (!config.dailyBudget) return undefined
  const today = spendingDay(now, config)
  const row = (await source.readUsage(today)).find(({ day }) => day === today)
  return { tokens: row?.unattendedTokens ?? 0, cost: row?.unattendedCost ?? 0 }
}

/** At the start, since the zone may have changed: the day under way keeps its spending. */
export async function resumeSpendingDay(runtime: Runtime): Promise<void> {
  const { store, scheduler, clock, config } = runtime
  const { timezone } = config
  const key = valueKey.calendar
  const stored = parseValue<Calendar>((await store.readValues([key])).get(key))
  const old = stored && isTimezone(stored.timezone) ? stored : undefined
  if (old?.timezone === timezone) {
    config.carriedDay = old.carriedDay
    return
  }
  const now = clock.now()
  const carriedDay = old ? carryDay(now, old, timezone) : await inferCarriedDay(runtime, now)
  config.carriedDay = carriedDay
  await scheduler.submit({
    sessionId: '',
    routine: true,
    othersDueAt: old && spendingDayEnd(now, old),
    apply: (tx) => tx.write(key, { timezone, carriedDay } satisfies Calendar),
  })
}

/** Before format 3 no zone was stored, so only spending under another date than this zone's shows a change. */
async function inferCarriedDay(
  { store, config: { timezone } }: Runtime,
  now: number,
): Promise<Calendar['carriedDay']> {
  const today = dayIn(now, timezone)
  const latest = dayIn(now + FURTHEST_DAY_END - DAY, timezone)
  const rows = await store.readUsage(dayIn(now - FURTHEST_DAY_END + DAY, timezone))
  const day = rows.filter((row) => row.day <= latest).at(-1)?.day
  if (!day || day >= today) return day ? dayAhead(now, day, timezone) : undefined
  const spentAt = await lastSpentAt(store)
  if (spentAt === undefined || dayIn(spentAt, timezone) !== today) return undefined
  // When that day ends in the old zone is not known.
  return { day, until: nextMidnight(now, timezone) }
}

/** At the start, since a limit may have been raised: nothing else touches a paused session before midnight. */
export async function releaseDailyLimits({
  store,
  scheduler,
  clock,
  config,
}: Runtime): Promise<void> {
  const now = clock.now()
  const days = await store.readUsage(spendingDay(now, config))
  if (!days.some(({ tokens, cost }) => tokens + cost > 0)) return
  const othersDueAt = spendingDayEnd(now, config)
  await scheduler.submit({ sessionId: '', routine: true, othersDueAt, apply: () => {} })
}
