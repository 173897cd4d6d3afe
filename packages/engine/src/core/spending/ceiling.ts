import { formatTime } from '../../text/schedule/index.ts'
import { count } from '../../text/strings.ts'
import { enqueueMessage } from '../outbox/outbox.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { describeBudget, isUsedUp } from './budget.ts'
import { addTo } from './tally.ts'
import { spendingDay, spendingDayEnd } from './today.ts'
import type { Tally } from './types.ts'

// Two limits bound a day's ticks and continuations: the ceiling of each session, and the budget of all.

export function spentToday({ session: { spending }, config, now }: SessionSnapshot): Tally {
  return spending && spending.day === spendingDay(now, config) ? spending : { tokens: 0 }
}

/** The daily limit that pauses the session's ticks and continuations, if one does. */
export function dailyLimitReached(snapshot: SessionSnapshot): string | undefined {
  const { config, spentByAll } = snapshot
  if (isAtCeiling(snapshot)) return 'the daily token ceiling was reached'
  return config.dailyBudget && spentByAll && isUsedUp(config.dailyBudget, spentByAll)
    ? `the daily budget of ${describeBudget(config.dailyBudget)} for all sessions was reached`
    : undefined
}

function isAtCeiling(snapshot: SessionSnapshot): boolean {
  return spentToday(snapshot).tokens >= snapshot.config.dailyTokens
}

function spendingOf({ session, now, config }: SessionTx): NonNullable<Session['spending']> {
  const day = spendingDay(now, config)
  if (session.spending?.day !== day) session.spending = { day, tokens: 0 }
  return session.spending
}

/** Counts a tick or a continuation. */
export function spendUnattended(tx: SessionTx, spent: Tally): void {
  if (spent.tokens === 0 && !spent.cost) return
  addTo(spendingOf(tx), spent)
  if (tx.spentByAll) addTo(tx.spentByAll, spent)
  tx.usage.unattendedTokens += spent.tokens
  tx.usage.unattendedCost += spent.cost ?? 0
}

/** Pauses the session's ticks until midnight while a daily limit is reached, and says so once. */
export function enforceDailyLimits(tx: SessionTx): void {
  const { session, config } = tx
  const limit = dailyLimitReached(tx)
  if (!limit && session.spending) session.spending.pausedUntil = session.spending.told = undefined
  if (!limit || session.loops.length === 0) return
  const spending = spendingOf(tx)
  spending.pausedUntil = spendingDayEnd(tx.now, config)
  const waiting = session.loops.find((loop) => loop.phase.kind !== 'paused' && !loop.say)
  if (!waiting || spending.told) return
  spending.told = true
  const isOwn = isAtCeiling(tx)
  tx.log('warn', `daily ${isOwn ? 'ceiling' : 'budget'} reached`, { tokens: spending.tokens })
  const why = isOwn
    ? `This chat reached its daily ceiling of ${count(config.dailyTokens, 'token')}. Its`
    : `For today, ${limit}. This chat's`
  enqueueMessage(tx, {
    role: 'notice',
    origin: 'loop',
    route: waiting.route,
    text: `${why} loops wait for midnight (${formatTime(spending.pausedUntil, config.timezone)}) and then continue. Your own messages are still answered.`,
  })
}
