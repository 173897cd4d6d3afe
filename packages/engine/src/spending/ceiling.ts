import { say } from '../delivery/outbox.ts'
import type { Sight } from '../loops/view.ts'
import { dayIn, formatTime, nextMidnight } from '../schedule/index.ts'
import type { Step } from '../sessions/step.ts'
import { count } from '../text.ts'

export function spentToday({ session: { spending }, rules, now }: Sight): number {
  return spending && spending.day === dayIn(now, rules.timezone) ? spending.tokens : 0
}

export function isAtCeiling(sight: Sight): boolean {
  return spentToday(sight) >= sight.rules.dailyTokens
}

/** Counts the tokens of a tick or a continuation. */
export function spendUnattended(step: Step, tokens: number): void {
  const { session } = step
  if (tokens === 0) return
  const day = dayIn(step.now, step.rules.timezone)
  if (session.spending?.day !== day) session.spending = { day, tokens: 0 }
  session.spending.tokens += tokens
}

/** Holds the session's ticks until midnight while it is at the ceiling, and says so once a day. */
export function enforceCeiling(step: Step): void {
  const { session, rules } = step
  const { spending } = session
  if (!spending) return
  if (!isAtCeiling(step)) {
    spending.heldUntil = undefined
    return
  }
  spending.heldUntil = nextMidnight(step.now, rules.timezone)
  const waiting = session.loops.find((loop) => !loop.halt)
  if (!waiting || spending.told) return
  spending.told = true
  step.log('warn', 'daily ceiling reached', { tokens: spending.tokens })
  say(step, {
    role: 'notice',
    origin: 'loop',
    route: waiting.route,
    text: `This session reached its daily ceiling of ${count(rules.dailyTokens, 'token')}. Its loops wait for midnight (${formatTime(spending.heldUntil, rules.timezone)}) and then go on by themselves.`,
  })
}
