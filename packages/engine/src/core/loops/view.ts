import { SECOND } from '../../ports/clock.ts'
import type { EngineConfig } from '../../ports/config.ts'
import type { LoopView } from '../../ports/events.ts'
import { editableSchedule } from '../../text/commands/reschedule.ts'
import { optionsOf } from '../../text/options/write.ts'
import { formatDuration, scheduleInWords } from '../../text/schedule/index.ts'
import { count, iso } from '../../text/strings.ts'
import { describeGrants } from '../approvals/grants.ts'
import { requestInTurn } from '../approvals/requests.ts'
import { eventsDueAt } from '../hooks/queue.ts'
import { hookView } from '../hooks/view.ts'
import { limitedUntil } from '../session/retry.ts'
import { loopOf } from '../session/session.ts'
import { ownerView } from '../session/team.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { budgetOf, describeBudget } from '../spending/budget.ts'
import { dailyLimitReached } from '../spending/ceiling.ts'
import { costOf } from '../spending/tally.ts'
import { spendingDayEnd } from '../spending/today.ts'
import { shownPrompt } from '../watches/masking.ts'
import { unreadableNote, watchView } from '../watches/view.ts'
import { haltOf, isTicking, ticksLeft } from './loop.ts'
import { endOf, NEVER } from './timing.ts'
import { hasUndelivered, isParked, tickDueAt } from './trigger.ts'
import type { Loop } from './types.ts'

export function viewOf(snapshot: SessionSnapshot, loop: Loop): LoopView {
  const { session } = snapshot
  const { schedule, creator } = loop
  const status = statusOf(snapshot, loop)
  const nextRunAt = status.reason === null ? nextRunOf(snapshot, loop) : NEVER
  const endsAt = loop.phase.kind === 'ended' ? loop.phase.at : endOf(loop)
  return {
    id: loop.id,
    sessionId: snapshot.id,
    name: loop.name,
    owner: ownerView(session, creator),
    ...status,
    prompt: shownPrompt(loop),
    interval:
      schedule.kind === 'interval' ? schedule.label : schedule.kind === 'auto' ? 'auto' : null,
    cron: schedule.kind === 'cron' ? schedule.expression : null,
    timezone: schedule.timezone ?? null,
    schedule: scheduleInWords(schedule),
    scheduleFields: editableSchedule(schedule),
    say: loop.say ?? false,
    model: loop.model ?? null,
    fresh: loop.fresh ?? false,
    quiet: loop.quiet ?? false,
    forever: loop.forever ?? false,
    until: loop.until ?? null,
    options: optionsOf(loop),
    createdAt: iso(loop.createdAt),
    nextRunAt: nextRunAt === NEVER ? null : iso(nextRunAt),
    endsAt: endsAt === NEVER ? null : iso(endsAt),
    ticking: isTicking(session, loop) && !session.running?.awaitsApproval,
    queuedRun: loop.runNow ? { delay: runDelay(snapshot, loop) ?? null } : null,
    ticks: loop.ticks,
    tokens: loop.tokens,
    tokensEstimated: loop.estimated ?? false,
    ...costOf(loop),
    savedTicks: loop.watch?.saved?.ticks ?? 0,
    savedTokens: loop.watch?.saved?.tokens ?? 0,
    savedCost: loop.watch?.saved?.cost ?? null,
    watch: watchView(loop),
    hook: hookView(snapshot, loop),
    note: loop.note ?? null,
    limit: limitOf(loop, snapshot.config),
    grants: describeGrants(loop),
    recent: [...loop.recent],
  }
}

/** `NEVER` if a limit ends the loop first. */
export function nextRunOf(snapshot: SessionSnapshot, loop: Loop): number {
  const { now, config } = snapshot
  const pausedUntil = waitForMidnight(snapshot, loop) ? spendingDayEnd(now, config) : 0
  const reset = loop.say ? 0 : limitedUntil(snapshot.session, loop.model)
  const dueAt = Math.min(loop.nextRunAt, eventsDueAt(loop) ?? NEVER)
  const at = Math.max(loop.runNow ? now : Math.max(dueAt, reset), pausedUntil)
  return at > endOf(loop) || ticksLeft(loop) <= 0 ? NEVER : at
}

/** Why a tick that was asked for cannot start at once. */
function runDelay(snapshot: SessionSnapshot, loop: Loop): string | undefined {
  const { session } = snapshot
  const midnight = waitForMidnight(snapshot, loop)
  if (midnight) return midnight
  if (isParked(session, loop)) return 'its last tick waits for an approval'
  const busy = session.running && !loop.say ? 'a turn is running in this chat' : undefined
  return blockerOf(session, loop) ?? busy ?? waitForCapacity(snapshot, loop)
}

function waitForMidnight(snapshot: SessionSnapshot, loop: Loop): string | undefined {
  const limit = loop.say ? undefined : dailyLimitReached(snapshot)
  return limit && `${limit}, so it waits for midnight`
}

function waitForLimit({ session, now }: SessionSnapshot, loop: Loop): string | undefined {
  const isLimited = !loop.say && limitedUntil(session, loop.model) > now
  return isLimited ? "it waits for the model's usage limit to reset" : undefined
}

/** Says so if the loop's tick is due and its session is free, but this worker has no capacity. */
function waitForCapacity(snapshot: SessionSnapshot, loop: Loop): string | undefined {
  const { session, now, isWorkerFull } = snapshot
  const dueAt = isWorkerFull && !session.running ? tickDueAt(session, loop) : undefined
  if (dueAt === undefined || dueAt > now) return undefined
  const seconds = loop.runNow ? 0 : Math.floor((now - dueAt) / SECOND)
  const late = seconds > 0 ? `${formatDuration(seconds * SECOND)} behind` : 'behind'
  return `its tick is ${late}: the concurrency limit is reached`
}

function statusOf(
  snapshot: SessionSnapshot,
  loop: Loop,
): Pick<LoopView, 'state' | 'reason' | 'detail'> {
  const { session } = snapshot
  const halt = haltOf(loop)
  if (halt) {
    const { kind, reason, detail } = halt
    const ended = reason === 'replaced' ? 'overridden' : 'terminated'
    return { state: kind === 'paused' ? 'paused' : ended, reason, detail }
  }
  const request = session.approvals.find(({ job }) => loopOf(job)?.id === loop.id)
  const ticking = isTicking(session, loop)
  if (request || (ticking && session.running?.awaitsApproval)) {
    const how = request ? `: /approve ${request.id} or /deny ${request.id}` : ''
    return {
      state: 'paused',
      reason: 'awaiting_approval',
      detail: `it waits for an approval${how}`,
    }
  }
  return {
    state: ticking ? 'running' : 'scheduled',
    reason: null,
    detail:
      waitForMidnight(snapshot, loop) ??
      waitForLimit(snapshot, loop) ??
      waitForCapacity(snapshot, loop) ??
      delayOf(session, loop),
  }
}

/** What in its session keeps any tick from starting. */
function blockerOf(session: Session, loop: Loop): string | undefined {
  if (session.retry && hasUndelivered(session, loop)) {
    return `its last message is not delivered yet (${session.retry.reason})`
  }
  const waiting = session.forwards?.find(({ message }) => message.loop?.id === loop.id)
  if (waiting) return `its last report has not reached "${waiting.to}" yet`
  const request = requestInTurn(session)
  return request && `its ticks wait for the answer to request ${request.id}`
}

function delayOf(session: Session, loop: Loop): string | null {
  const backingOff = loop.outages
    ? `trying less often after ${count(loop.outages, 'failed tick')}`
    : null
  return blockerOf(session, loop) ?? backingOff ?? (loop.watch ? unreadableNote(loop.watch) : null)
}

/** Whether the unattended cap applies. */
export function isCapped(loop: Loop): boolean {
  if (loop.say || loop.schedule.kind === 'once') return false
  return !loop.forever && (loop.times ?? loop.forMs ?? budgetOf(loop)) === undefined
}

function limitOf(loop: Loop, config: EngineConfig): string {
  const budget = budgetOf(loop)
  if (loop.schedule.kind === 'once') return 'ends after its one run'
  if (loop.say && (loop.times ?? loop.forMs) === undefined) return 'runs until you stop it'
  return [
    loop.until !== undefined && `ends when "${loop.until}"`,
    loop.times !== undefined && `ends after ${count(loop.times, 'tick')}`,
    loop.forMs !== undefined && `ends after ${formatDuration(loop.forMs)}`,
    budget && `pauses after ${describeBudget(budget)}`,
    isCapped(loop) &&
      `pauses after ${count(config.unattendedTicks, 'run')} with no message from you, but not before a day has passed`,
    loop.forever &&
      `runs until you stop it, within the daily ceiling of ${count(config.dailyTokens, 'token')}`,
    !loop.say &&
      config.dailyBudget &&
      `shares ${describeBudget(config.dailyBudget)} a day with all sessions`,
  ]
    .filter(Boolean)
    .join('; ')
}
