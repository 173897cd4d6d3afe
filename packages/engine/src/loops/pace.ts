import { backoff, HOUR, MINUTE, SECOND } from '../clock.ts'
import { nextSlot, periodMs } from '../schedule/index.ts'
import type { Session } from '../sessions/session.ts'
import { isTicking, type Loop } from './loop.ts'

export const AUTO_GAP = { shortest: MINUTE, longest: HOUR }
const LONGEST_BACKOFF = 15 * MINUTE

/** Stands for the next slot of a schedule that has none left. */
export const NEVER = Number.MAX_SAFE_INTEGER

export function slotAfter(
  loop: Pick<Loop, 'schedule' | 'createdAt' | 'gapMs'>,
  at: number,
): number {
  if (loop.schedule.kind === 'auto') return at + (loop.gapMs ?? AUTO_GAP.shortest)
  return nextSlot(loop.schedule, loop.createdAt, at) ?? NEVER
}

/** When the loop's next tick may start, or undefined while something holds it. */
export function tickDueAt(session: Session, loop: Loop): number | undefined {
  if (loop.parked || (loop.halt && !loop.runNow) || hasUndelivered(session, loop)) return undefined
  return Math.max(loop.runNow ? 0 : loop.nextRunAt, session.spending?.heldUntil ?? 0)
}

export function hasUndelivered(session: Session, loop: Loop): boolean {
  return session.outbox.some((item) => item.loop?.id === loop.id)
}

/** When `--for` ends the loop. A running tick finishes first, and a slot on the stroke still starts. */
export function expiresAt(session: Session, loop: Loop): number | undefined {
  if (loop.forMs === undefined || isTicking(session, loop)) return undefined
  const end = loop.createdAt + loop.forMs
  return !loop.halt && loop.nextRunAt === end ? end + SECOND : end
}

/** An `auto` loop slows down while it has nothing to say. */
export function adaptGap(loop: Loop, hadNews: boolean, now: number): void {
  if (loop.schedule.kind !== 'auto') return
  const doubled = Math.min((loop.gapMs ?? AUTO_GAP.shortest) * 2, AUTO_GAP.longest)
  loop.gapMs = hadNews ? AUTO_GAP.shortest : doubled
  loop.nextRunAt = slotAfter(loop, now)
}

/** Skips slots, so that the loop keeps its rhythm and the gap stays within the longest backoff. */
export function backOff(loop: Loop, now: number): void {
  const period =
    loop.schedule.kind === 'auto' ? (loop.gapMs ?? AUTO_GAP.shortest) : periodMs(loop.schedule, now)
  const gap = backoff(loop.outages ?? 1, period, LONGEST_BACKOFF)
  loop.nextRunAt = Math.max(
    loop.nextRunAt,
    slotAfter(loop, now + Math.max(0, Math.floor(gap - period))),
  )
}
