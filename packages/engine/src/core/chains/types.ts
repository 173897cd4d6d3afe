import type { Route } from '../../ports/channel.ts'
import type { ChainIteration, ChainLog, ChangesView, GoalView } from '../../ports/events.ts'
import type { Rights } from '../../ports/rights.ts'
import type { GoalSpec } from '../../text/commands/goal.ts'
import type { Grant } from '../approvals/types.ts'
import type { Cause } from '../jobs/types.ts'
import type { Outage } from '../session/types.ts'
import type { Tally, Unpriced } from '../spending/types.ts'

export interface Chain {
  id: string
  startedAt: number
  route?: Route
  rights: Rights
  /** Whose message began it. A goal has a `creator`. */
  userId?: string
  phase: ChainPhase
  /** The user's message that began it. */
  request: string
  iterations: ChainIteration[]
  omitted?: ChainLog['omitted']
  grants?: Grant[]
  /** The chat knows that it waits, and no step has run at once since. */
  toldOfWait?: boolean
  /** How often in a row a restart cut off its check. */
  retries?: number
  /** Of the turn that it tries again. */
  outage?: Outage & { of: 'step' | 'check' }
  goal?: Goal
  spent?: Tally
  /** The ends of the reply that began it, and of the agent's last. */
  firstReply?: string
  lastReply?: string
  /** The turn before the waiting one. */
  cause?: Cause
  /** Its last continuation came without a cost. */
  unpriced?: Unpriced
}

/** `next` is the job that runs next. */
export type ChainPhase =
  /** Its turn starts as soon as the session is free. */
  | { kind: 'due'; since: number; next: 'step' | 'check' }
  /** Its turn runs, or waits for an approval. */
  | { kind: 'working' }
  | { kind: 'waiting'; for: WaitReason; until: number; next: 'step' | 'check' }
  /** The user wrote during a goal, and the reply decides how it goes on. With none by `until`, it is put on hold. */
  | { kind: 'steered'; until: number }
  /** A goal waits until the user writes. `rule` says why. */
  | { kind: 'onHold'; rule: string }

export type WaitReason = 'time' | 'machine' | 'model'

export type StopReason =
  | 'no_next_action'
  | 'no_progress'
  | 'budget_exhausted'
  | 'max_continuations_reached'
  | 'interrupted_by_user'
  | 'run_failed'
  | `enqueue_failed:${string}`
  | 'disabled'
  | 'stale_expired'
  | 'wait_expired'
  | 'goal_met'

/** What a chain works towards. Only a user's command sets the fields of its `GoalSpec`. */
export interface Goal extends GoalSpec {
  checkedBy: GoalView['checkedBy']
  creator?: string
  /** The newest tool results, oldest first and cut short, for a model to judge by. */
  evidence?: string[]
  /** A tool ran, or the user wrote, since the last check. */
  acted?: boolean
  /** How many of the agent's last replies did not say how the goal stands. */
  unclear?: number
  /** The last failed check, and how often it came in a row with nothing done between. */
  failure?: { reason: string; digest: string; times: number; told?: boolean }
}

/** What the runner needs to check a claim. */
export type GoalCheck = { command: string } | { system: string; text: string }

export interface Verdict {
  met: boolean
  /** A command's ending and output, or the words of whoever judged. */
  reason: string
}

/** What a goal has changed in its workspace, as of its last turn. */
export interface Changes extends ChangesView {
  chainId: string
  workspace: string
  /** The goal ended while they were pending, so its chat is still owed the list. */
  owed?: { route?: Route; retryAt: number }
}
