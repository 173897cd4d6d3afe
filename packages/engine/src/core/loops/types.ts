import type { Route } from '../../ports/channel.ts'
import type { RunOutcome } from '../../ports/events.ts'
import type { Json } from '../../ports/json.ts'
import type { Rights } from '../../ports/rights.ts'
import type { LoopSpec } from '../../text/commands/types.ts'
import type { Grant } from '../approvals/types.ts'
import type { HookState, TickEvents } from '../hooks/types.ts'
import type { Cause } from '../jobs/types.ts'
import type { NewMessage } from '../outbox/types.ts'
import type { Tally, Unpriced } from '../spending/types.ts'
import type { Watch } from '../watches/types.ts'

export type PauseReason =
  | 'paused_by_user'
  | 'stopped'
  | 'waiting_for_user'
  | 'budget_reached'
  | 'unattended'
  | 'failing'
  | 'key_refused'
  | 'credit_spent'
  | 'no_price'
  | 'chat_gone'
  | 'creator_not_allowed'
  | 'denied'
  | 'approval_lapsed'

export type EndReason =
  | 'completed'
  | 'canceled'
  | 'replaced'
  | 'reset'
  | 'times_reached'
  | 'time_elapsed'
  | 'schedule_ended'

/** Whether a tick runs or waits for an approval is not stored here: the session's turns say that. */
export type LoopPhase =
  | { kind: 'scheduled' }
  /** `nextRunAt` is another try of the slot at `dueAt`. */
  | { kind: 'retrying'; count: number; dueAt: number }
  | Pause
  /** `pause` is the one that a replaced loop was in, for "Keep both". */
  | { kind: 'ended'; reason: EndReason; detail: string; at: number; pause?: Pause }

/** `detail` is the reason in words. `untold` until the turn that paused it ends. */
type Pause = { kind: 'paused'; reason: PauseReason; detail: string; at: number; untold?: boolean }

/** Why a loop ticks. */
export type Trigger = Slot | QueuedTrigger | HookTrigger

/** A trigger that follows from the loop's own fields, and so needs no storing. */
export type Slot =
  /** Its schedule. `retries` counts the earlier tries of this slot. */
  | { kind: 'time'; dueAt: number; retries: number }
  /** `/loop run` or `--now`. */
  | { kind: 'asked' }

/** A trigger that arises outside the turn, and is stored until its tick starts. */
export type QueuedTrigger =
  /** The watch's read for `slot` has something for the model. The `Read` is stored beside the session. */
  { kind: 'change'; slot: Slot }

export type HookTrigger =
  | ({ kind: 'event' } & TickEvents)
  /** With `--expect`, no event came for `slot`. `alarm` says so in words. */
  | { kind: 'silence'; slot: Slot; alarm: string }

/** What a message or a job keeps of its loop. */
export interface LoopRef {
  id: string
  name: string
}

/** A loop's last message that expects an answer. It outlives the loop. */
export interface Reminder {
  loop: LoopRef
  message: NewMessage
  creator?: string
  nagMs?: number
  /** The next repeat. None is sent from `until` on. */
  nag?: { at: number; left: number; until: number }
  snoozedUntil?: number
  isDone?: true
}

export interface Loop
  extends Omit<LoopSpec, 'now' | 'ownName' | 'remarks' | 'resetPatterns'>,
    Tally {
  /** New for each `/loop`, so that a late result or an old button cannot touch a replacement. */
  id: string
  createdAt: number
  /** Its owner: the user who started it, or who last changed its prompt, sources or condition. */
  creator?: string
  /** No history entry that has only a name is its own. */
  historyById?: boolean
  /** The id of the history from which its reports were moved to a value of their own. */
  reportsAside?: string
  /** For a member's loop: digests of the URLs that an admin let it read with the operator's headers. */
  approvedUrls?: string[]
  /** Set by `loopgate apply`: digests of the file's definition and of the loop that it gave. */
  applied?: { given: string; result: string; isCreator?: boolean }
  route?: Route
  rights: Rights
  /** It has a client's rights only because a client edited it. */
  begunElsewhere?: boolean
  cause?: Cause
  phase: LoopPhase
  nextRunAt: number
  /** One tick is owed outside the schedule. */
  runNow?: boolean
  queued?: QueuedTrigger
  ticks: number
  /** `tokens`, or `cost` with a budget in dollars, when the budget was last renewed. */
  budgetFrom?: number
  /** Its last tick came without a cost, although a budget in dollars needed one. */
  unpriced?: Unpriced
  /** Model-run ticks since a user was last seen. */
  unattended: number
  /** Ticks that an outage failed before they changed anything. They do not use up `times`. */
  excusedTicks?: number
  /** The chat was told of a run that the present outage cost. */
  missed?: boolean
  outages?: number
  failures?: number
  denials?: number
  grants?: Grant[]
  /** With `--fresh`, as the session's. */
  agentState?: Json
  /** Digest of the last delivered reply, with `quiet`. */
  lastReply?: string
  /** The run of equal replies. It stays once the chat was told of it. */
  equalReplies?: { digest: string; count: number }
  /** Its last request for permission, until a user writes. */
  asked?: string
  /** The present gap of an `auto` schedule. */
  gapMs?: number
  /** It outlasts `onChange`, for what it saved. */
  watch?: Watch
  /** Present with `hook`. */
  events?: HookState
  /** What the model keeps with `loop_note`. */
  note?: string
  recent: RunOutcome[]
}
