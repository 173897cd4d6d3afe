import type {
  Conversation,
  HistoryEntry,
  Memory,
  ModelUse,
  TurnProgress,
  TurnResult,
} from '../../ports/agent.ts'
import type { Route } from '../../ports/channel.ts'
import type { CommandRun, RunOutcome } from '../../ports/events.ts'
import type { FileRef } from '../../ports/files.ts'
import type { EventExcerpt } from '../../ports/hooks.ts'
import type { Rights } from '../../ports/rights.ts'
import type { Changes, GoalCheck, Verdict } from '../chains/types.ts'
import type { LoopRef, Trigger } from '../loops/types.ts'
import type { Claim, Outage } from '../session/types.ts'
import type { Tally } from '../spending/types.ts'
import type { Read } from '../watches/types.ts'

/** What a turn is for. It stays the same when the turn is parked and goes on. */
export type Job = UserJob | TickJob | StepJob | CheckJob

interface JobBase {
  route?: Route
  rights: Rights
  /** The name of the workspace that it runs in. */
  workspace?: string
  cause?: Cause
}

/** Answers a user's message. */
export interface UserJob extends JobBase {
  kind: 'user'
  /** Who wrote the message, and so owns a loop that the model starts for it. */
  userId?: string
  /** What the user asked for, in case a chain must restate it. Known once the turn has run. */
  request?: string
  /** The goal that the message steers, and this turn's number in it. */
  steers?: { chainId: string; n: number }
  /** The chat has the confirmation of a `loop_command`, so the model need add nothing. */
  confirmed?: boolean
  outage?: Outage
  /** The images and PDFs that the model sees. */
  files?: (FileRef & { isEarlier?: boolean })[]
  /** Digests of the URLs in the user's own words. */
  typedUrls?: string[]
  /** Its calls of `loop_command`, by the command's digest, so that a repeated call acts once. */
  commands?: Record<string, CommandOutcome>
}

export interface CommandOutcome extends ToolOutcome {
  needsApproval?: boolean
  /** The answer, if a user gave it while the turn still ran. */
  approved?: boolean
}

/** Runs a loop's prompt. */
export interface TickJob extends JobBase {
  kind: 'tick'
  loop: LoopRef
  n: number
  trigger: Trigger
  /** What the model and the chat are told first: how late the tick is. */
  late?: string
}

/** Takes a chain's next step. Users know it as a continuation. */
export interface StepJob extends JobBase {
  kind: 'step'
  chainId: string
  n: number
}

/** Checks a goal, with the user's command or one model call. The agent does not run. */
export interface CheckJob extends JobBase {
  kind: 'check'
  chainId: string
  /** The step that it follows. */
  n?: number
}

/** What a reply means. `rule` names what it was read from. */
export type Decision = { rule: string } & (
  | { kind: 'done' }
  /** A loop's next step is its prompt again. */
  | { kind: 'continue'; step: string }
  /** Without `ms`, it waits for a machine, and nobody knows for how long. */
  | { kind: 'wait'; step: string; ms?: number }
  /** It needs a person: a question, a request for permission, or a blocker. */
  | { kind: 'ask' }
  /** There is nothing to tell. */
  | { kind: 'silent' }
  /** No rule could read it. This never counts as `done`. */
  | { kind: 'unknown' }
)

/** Ticks and steps are not queued here: they wait in their loop or chain. */
export type WaitingTurn = { id: string; at: number } & (
  | ({ job: UserJob } & MessageInput)
  /** A parked turn whose request was answered. */
  | { kind: 'answer'; job: Job; approved: boolean }
  /** A turn that a host or the proxy runs itself, in that worker. */
  | { kind: 'hosted'; job: UserJob; worker: string }
)

/** The text is stored under the turn's id. */
interface MessageInput {
  kind: 'message'
  speaker?: string
  /** It is an unclear command, which its author sent on with the button. */
  wasCommand?: boolean
  /** The parked turns that this message made lapse. They join the history ahead of it. */
  lapsed?: HistoryEntry[]
}

export interface RunningTurn<OfJob extends Job = Job> extends Claim {
  job: OfJob
  startedAt: number
  historyId: string
  /** The user whose work it is, as `UserUsageRow` names them. */
  user?: string
  /** What its message was queued with, in case an outage queues it again. */
  message?: MessageInput
  /** It was told to stop: whatever it returns is only counted. */
  aborted?: boolean
  /** A user wrote during this step: it starts no further tool call. */
  steered?: boolean
  /** What its agent last said of it, and what it has spent. */
  progress?: TurnProgress & { spent?: Tally }
  /** It goes on after an approval. */
  resumed?: boolean
  /** A host or the proxy runs it. */
  proxied?: boolean
  /** It stays open while it waits for an approval. */
  awaitsApproval?: boolean
  /** To the last request that it made while running. */
  answer?: { id: string; approved: boolean }
  /** It called `loop_wait`, so saying nothing is no failure. */
  waited?: boolean
  /** The names of the loops that it ended, and what the model gave `loop_control` to tell the user. */
  closing?: { loops: string[]; report?: string }
  /** What it has spent that is counted already. */
  counted?: Tally
}

/** What a job's `prepare` gives the runner. */
export type TurnInput =
  /** `context` describes the chat's loops and goal. */
  | (MessageInput & { context?: string })
  | { kind: 'tick'; text: string; textWithoutTools: string }
  /** `restated` is for a turn that compacts the history. */
  | { kind: 'step'; text: string; restated: string }
  | { kind: 'check'; check: GoalCheck }
  /** The parked state is stored under the turn's id. */
  | { kind: 'answer'; approved: boolean }

export interface Prepared {
  job: Job
  input: TurnInput
}

/** All that the runner needs for one turn. */
export interface TurnPlan {
  sessionId: string
  agentId: string
  turn: RunningTurn
  input: TurnInput
  prompt?: string
  model?: string
  fresh?: boolean
  /** As the loop's. */
  historyById?: boolean
  /** The key of the loop's last reports, if they are not in the history. */
  reportsKey?: string
  timezone: string
  guidance?: string
  /** The client's history, for the operator's turn to start from if it has none of its own. */
  clientHistoryId?: string
  conversation: Pick<Conversation, 'id' | 'state'>
  canAsk: boolean
  namedHosts: string[]
  typedUrls?: string[]
  /** Also those that a client typed, for its own work, and those in the loop's or the goal's own words. */
  namedUrls: () => string[]
  /** The turn's own message holds text that no user wrote. */
  hasOutsideText: boolean
  grants: string[]
  /** The goal whose changes this turn adds to. */
  goal?: { chainId: string; changes?: Changes }
}

export type TurnEnding =
  | TurnResult
  | { outcome: 'timeout' | 'aborted' | 'interrupted'; memory?: Memory }
  /** `limit` says which one was reached. */
  | { outcome: 'over_budget'; limit: string; memory?: Memory }
  | ({ outcome: 'checked' } & Verdict)
  /** A host's turn that decides nothing. */
  | { outcome: 'undecided' }

export interface TurnReport extends Tally {
  ending: TurnEnding
  /** The user's text, for a turn that began with one. */
  request?: string
  /** What the model wrote beside the engine's tools, in a turn that came to no reply. */
  unfinishedReply?: string
  answeredBy?: ModelUse
  commands?: CommandRun[]
  /** What the tick's watch found. */
  read?: Read
  /** What the history keeps of the tick's events. */
  eventExcerpts?: EventExcerpt[]
  /** How many of the tick's events, from the first, the model was shown or read. */
  eventsSeen?: number
  /** This turn's span, as the cause of a continuation. */
  span?: Cause
}

/** What the rules made of a finished turn. */
export interface RunResult {
  outcome: RunOutcome
  summary: string
  rule?: string
  /** Its reply went to the chat, so the turn belongs in the history. */
  delivered?: boolean
  /** It changed nothing and runs again, so it stays out of the history. */
  repeated?: boolean
  /** The id of the turn that will resume it. */
  parkedAs?: string
}

/** The span that led to a turn. */
export interface Cause {
  traceId: string
  spanId: string
  traceFlags: number
}

/** What a `loop_` tool tells the model. */
export interface ToolOutcome {
  ok: boolean
  text: string
}
