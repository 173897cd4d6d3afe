import type { LoopView } from '../events/event.ts'
import type { Rules } from '../rules.ts'
import { formatDuration } from '../schedule/index.ts'
import type { Session } from '../sessions/session.ts'
import { count, iso } from '../text.ts'
import { isTicking, type Loop } from './loop.ts'
import { hasUndelivered, NEVER } from './pace.ts'

export const AT_CEILING = 'the daily token ceiling was reached, so it waits for midnight'

/** A step, or a session that was only read. */
export interface Sight {
  id: string
  session: Session
  rules: Rules
  now: number
}

export function viewOf(sight: Sight, loop: Loop): LoopView {
  const { schedule } = loop
  const standing = standingOf(sight.session, loop)
  const nextRunAt = standing.reason === null ? nextRunOf(sight, loop) : NEVER
  return {
    sessionId: sight.id,
    name: loop.name,
    ...standing,
    prompt: loop.prompt,
    interval:
      schedule.kind === 'interval' ? schedule.label : schedule.kind === 'auto' ? 'auto' : null,
    cron: schedule.kind === 'cron' ? schedule.expression : null,
    timezone: schedule.kind === 'cron' ? schedule.timezone : null,
    createdAt: iso(loop.createdAt),
    nextRunAt: nextRunAt === NEVER ? null : iso(nextRunAt),
    ticks: loop.ticks,
    tokens: loop.tokens,
    tokensEstimated: loop.estimated ?? false,
    savedTicks: loop.savedTicks ?? 0,
    savedTokens: loop.savedTokens ?? 0,
    limit: limitOf(loop, sight.rules),
    recent: [...loop.recent],
  }
}

export function nextRunOf({ session, now }: Sight, loop: Loop): number {
  return Math.max(loop.runNow ? now : loop.nextRunAt, session.spending?.heldUntil ?? 0)
}

function standingOf(session: Session, loop: Loop): Pick<LoopView, 'state' | 'reason' | 'detail'> {
  if (loop.halt) {
    const { reason, detail } = loop.halt
    const ended = reason === 'replaced' ? 'overridden' : 'terminated'
    return { state: session.loops.includes(loop) ? 'paused' : ended, reason, detail }
  }
  const request = session.approvals.find(({ purpose }) => purpose.loop?.id === loop.id)
  const ticking = isTicking(session, loop)
  if (request || (ticking && session.running?.held)) {
    const how = request ? `: /approve ${request.id} or /deny ${request.id}` : ''
    return {
      state: 'paused',
      reason: 'awaiting_approval',
      detail: `it waits for an approval${how}`,
    }
  }
  return { state: ticking ? 'running' : 'scheduled', reason: null, detail: delayOf(session, loop) }
}

function delayOf(session: Session, loop: Loop): string | null {
  if (session.spending?.heldUntil) return AT_CEILING
  if (session.retry && hasUndelivered(session, loop)) {
    return `its last message is not delivered yet (${session.retry.reason})`
  }
  return loop.outages ? `backing off after ${count(loop.outages, 'failed tick')}` : null
}

/** Whether the unattended cap applies. */
export function isCapped(loop: Loop): boolean {
  return !loop.forever && (loop.times ?? loop.forMs ?? loop.budget) === undefined
}

function limitOf(loop: Loop, rules: Rules): string {
  return [
    loop.until !== undefined && `ends when "${loop.until}"`,
    loop.times !== undefined && `ends after ${count(loop.times, 'tick')}`,
    loop.forMs !== undefined && `ends after ${formatDuration(loop.forMs)}`,
    loop.budget !== undefined && `pauses after ${count(loop.budget, 'token')}`,
    isCapped(loop) &&
      `pauses after ${count(rules.unattendedTicks, 'tick')} and 24 hours unattended`,
    loop.forever && `only the daily ceiling of ${count(rules.dailyTokens, 'token')}`,
  ]
    .filter(Boolean)
    .join('; ')
}
