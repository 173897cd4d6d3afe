import type { HistoryEntry, Origin } from '../../ports/agent.ts'
import type { Route } from '../../ports/channel.ts'
import { CLIENT, OPERATOR } from '../../ports/rights.ts'
import { withTrueDays } from '../../text/commands/timing/cron-window.ts'
import type { Approval } from '../approvals/types.ts'
import type { Chain, ChainPhase, Goal, WaitReason } from '../chains/types.ts'
import type { Cause, Job, RunningTurn, UserJob, WaitingTurn } from '../jobs/types.ts'
import type { EndReason, Loop, LoopPhase, LoopRef, PauseReason, Trigger } from '../loops/types.ts'
import type { OutboxItem } from '../outbox/types.ts'
import { parseValue } from './session.ts'
import type { Session } from './types.ts'
import type { OldWatchFields } from './upgrade-watch.ts'
import { upgradeWatch } from './upgrade-watch.ts'

// Documents of formats 1 and 2 are upgraded when they are read, and stored anew with their next change.

interface OldPurpose {
  origin: Origin
  route?: Route
  restricted?: boolean
  loop?: LoopRef
  chainId?: string
  checksGoal?: boolean
  n?: number
  cause?: Cause
  request?: string
  closes?: string[]
  userId?: string
  confirmed?: boolean
  dueAt?: number
  retries?: number
  late?: string
}

type OldLoop = Omit<Loop, 'phase' | 'rights' | 'watch'> &
  OldWatchFields & {
    restricted?: boolean
    halt?: { reason: PauseReason | EndReason; detail: string; at: number; untold?: boolean }
    retry?: { count: number; dueAt: number }
    parked?: boolean
  }

type OldChain = Omit<Chain, 'phase' | 'rights' | 'goal'> & {
  restricted?: boolean
  waitingSince?: number
  wait?: { for: WaitReason | 'user'; until: number }
  goal?: Goal & { claimed?: boolean; held?: string; steered?: boolean }
}

interface OldWaitingTurn {
  id: string
  at: number
  purpose: OldPurpose
  speaker?: string
  lapsed?: HistoryEntry[]
  approved?: boolean
  proxiedBy?: string
}

type Changed = 'format' | 'loops' | 'ended' | 'chain' | 'queue' | 'running' | 'approvals'

export type OldSession = Omit<Session, Changed> & {
  format?: undefined
  loops: OldLoop[]
  ended: OldLoop[]
  chain?: OldChain
  queue: OldWaitingTurn[]
  running?: Omit<RunningTurn, 'job'> & { purpose: OldPurpose; held?: boolean; lateMs?: number }
  approvals: (Omit<Approval, 'job'> & { purpose: OldPurpose })[]
  outbox: { held?: boolean }[]
  spending?: { heldUntil?: number }
}

export function upgradeSession(old: OldSession): Session {
  if (old.unseen && !old.client) separateClient(old)
  const { loops, ended, chain, queue, running, approvals } = old
  const outbox: (OutboxItem & { held?: boolean })[] = old.outbox
  const { heldUntil, ...spending } = old.spending ?? {}
  return {
    ...old,
    format: 3,
    loops: loops.map((loop) => upgradeLoop(loop, 'paused')),
    ended: ended.map((loop) => upgradeLoop(loop, 'ended')),
    chain: chain && upgradeChain(chain, old.attendedAt),
    queue: queue.map(upgradeWaiting),
    running: running && upgradeRunning(running),
    approvals: approvals.map(({ purpose, ...rest }) => ({ ...rest, job: jobOf(purpose) })),
    outbox: outbox.map(({ held, ...item }) => ({ ...item, suspended: held })),
    spending: 'day' in spending ? { ...spending, pausedUntil: heldUntil } : undefined,
  }
}

/** An ended loop from its row in the `loops` table, which is never written again. */
export function readEndedLoop(data: string | null | undefined): Loop | undefined {
  const loop = parseValue<Loop | OldLoop>(data)
  return !loop || 'phase' in loop ? loop : upgradeLoop(loop, 'ended')
}

/** Format 1 restricted all the work of a session that a client had used, and kept one history. */
function separateClient(session: OldSession): void {
  const { loops, chain, historyId } = session
  session.client = { historyId }
  session.hasOutsideText = true
  session.historyId = `${historyId}-own`
  for (const work of chain ? [...loops, chain] : loops) work.restricted = true
}

function upgradeLoop(
  { restricted, halt, retry, parked: _, ...loop }: OldLoop,
  halted: 'paused' | 'ended',
): Loop {
  const active: LoopPhase = retry ? { kind: 'retrying', ...retry } : { kind: 'scheduled' }
  const phase = halt ? ({ kind: halted, ...halt } as LoopPhase) : active
  const schedule =
    loop.schedule.kind === 'cron' ? withTrueDays(loop.schedule, loop.createdAt) : loop.schedule
  return { ...upgradeWatch(loop), schedule, rights: restricted ? CLIENT : OPERATOR, phase }
}

function upgradeChain(old: OldChain, attendedAt: number): Chain {
  const { restricted, waitingSince: _since, wait, ...chain } = old
  const { claimed: _claimed, held: _held, steered: _steered, ...goal } = old.goal ?? {}
  // The step that follows a user's message is now added only once it is due.
  if (wait?.for === 'user' && chain.iterations.at(-1)?.result === 'not_run') chain.iterations.pop()
  return {
    ...chain,
    goal: 'condition' in goal ? goal : undefined,
    rights: restricted ? CLIENT : OPERATOR,
    phase: phaseOf(old, attendedAt),
  }
}

function phaseOf({ goal, wait, waitingSince }: OldChain, attendedAt: number): ChainPhase {
  const next = goal?.claimed ? 'check' : 'step'
  if (goal?.held) return { kind: 'onHold', rule: goal.held }
  if (waitingSince !== undefined) return { kind: 'due', since: waitingSince, next }
  if (wait?.for === 'user' || goal?.steered)
    return { kind: 'steered', until: wait?.until ?? attendedAt }
  return wait ? { kind: 'waiting', for: wait.for, until: wait.until, next } : { kind: 'working' }
}

function upgradeWaiting(old: OldWaitingTurn): WaitingTurn {
  const { id, at, purpose, speaker, lapsed, approved, proxiedBy } = old
  if (approved !== undefined) return { kind: 'answer', id, at, job: jobOf(purpose), approved }
  const job = userJobOf(purpose)
  if (proxiedBy !== undefined) return { kind: 'hosted', id, at, job, worker: proxiedBy }
  return { kind: 'message', id, at, job, speaker, lapsed }
}

function upgradeRunning(old: NonNullable<OldSession['running']>): RunningTurn {
  const { purpose, held, lateMs: _, ...turn } = old
  const closing = purpose.closes && { loops: purpose.closes }
  return { ...turn, job: jobOf(purpose), awaitsApproval: held, closing }
}

function jobOf(purpose: OldPurpose): Job {
  const { loop, chainId, n = 0, dueAt, retries = 0, late } = purpose
  const { route, rights, cause } = userJobOf(purpose)
  if (purpose.origin === 'loop' && loop) {
    const trigger: Trigger =
      dueAt === undefined ? { kind: 'asked' } : { kind: 'time', dueAt, retries }
    return { kind: 'tick', route, rights, cause, loop, n, trigger, late }
  }
  if (!chainId) return userJobOf(purpose)
  return { kind: purpose.checksGoal ? 'check' : 'step', route, rights, cause, chainId, n }
}

function userJobOf({ route, restricted, cause, request, userId, confirmed }: OldPurpose): UserJob {
  const rights = restricted ? CLIENT : OPERATOR
  return { kind: 'user', route, rights, cause, request, userId, confirmed }
}
