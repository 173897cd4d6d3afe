import type { Origin, PlanEntry } from './agent.ts'
import type { FileRef } from './files.ts'
import type { EventExcerpt, HookView } from './hooks.ts'
import type { Json } from './json.ts'
import type { ChangedFile } from './workspace.ts'

// What the engine shows to the outside. Times are ISO 8601, except in a chain log.

export interface Message {
  id: number
  role: 'user' | 'assistant' | 'notice'
  origin: Origin
  text: string
  at: string
  /** The loop's name, on a tick's reply or a notice about a loop. */
  loop?: string
  /** That loop's id. A message that format 1 stored has none. */
  loopId?: string
  files?: FileRef[]
  /** Who wrote a user's message, if its channel says so. */
  author?: { id: string; name?: string }
}

export type RunOutcome =
  | 'ok'
  | 'silent'
  | 'unchanged'
  /** A watch could not read a source. */
  | 'unreadable'
  | 'parked'
  | 'empty'
  | 'failed'
  | 'timeout'
  | 'aborted'
  | 'interrupted'

/** One finished turn. */
export interface Run {
  turnId: string
  origin: Origin
  loop?: string
  /** The tick's or continuation's number. */
  n?: number
  outcome: RunOutcome
  startedAt: string
  durationMs: number
  /** How long after its slot a tick started. */
  lateMs?: number
  /** How many events a tick was given. */
  events?: number
  /** The first 20 of them at most. */
  eventExcerpts?: EventExcerpt[]
  /** With `--expect`: the alarm that the tick raised, in words. */
  alarm?: string
  /** The start of the change that a watch found. */
  change?: string
  /** The first five sources that a watch could not read. */
  unreadable?: { name: string; failure: string }[]
  /** The model that answered last, if the agent names it. */
  model?: string
  tokens: number
  estimated?: boolean
  /** US dollars; null without a price. */
  cost: number | null
  /** Some tokens had no price, so `cost` is only a part. */
  costPartial?: boolean
  /** The reply's first line, or what went wrong. */
  summary: string
  /** The rule that read the reply as an end, a next step or neither. */
  rule?: string
}

export interface LoopView {
  /** Tells it from earlier and later loops of its name. */
  id: string
  sessionId: string
  name: string
  /** A user of the session's channel. Null for the operator's. */
  owner?: { id: string; name: string | null } | null
  state: 'scheduled' | 'running' | 'paused' | 'overridden' | 'terminated'
  /** A code such as `completed`; null while scheduled or running. */
  reason: string | null
  /** The reason, or what the next tick waits for, in words. */
  detail: string | null
  prompt: string
  /** `5m` or `auto`; null for cron and for a one-shot. */
  interval: string | null
  cron: string | null
  timezone: string | null
  /** The whole schedule in words, with its window and zone. */
  schedule: string
  /** The schedule as the fields of an edit. Each can be changed without the others. */
  scheduleFields?: { interval?: string; between?: string; days?: string; tz?: string }
  /** A reminder: the prompt is delivered as written, with no model call. */
  say: boolean
  /** Its `--model`; null for the agent's own. */
  model: string | null
  fresh: boolean
  quiet?: boolean
  forever?: boolean
  /** Its `--until` condition. */
  until?: string | null
  /** Its options as the fields of a request, except those that are part of `schedule`. */
  options?: Partial<Record<string, boolean | number | string | string[]>>
  createdAt: string
  /** Null also when a limit ends the loop first. */
  nextRunAt: string | null
  /** When it ended, or when `--for` will end it. */
  endsAt?: string | null
  /** A tick runs now, as one still may in a paused loop. */
  ticking?: boolean
  /** A tick that was asked for and has not started. `delay` says why it cannot start at once. */
  queuedRun?: { delay: string | null } | null
  ticks: number
  tokens: number
  tokensEstimated: boolean
  /** As in a `Run`. */
  cost: number | null
  costPartial: boolean
  /** Slots that `--on-change` answered without the model, and an estimate of what they would have cost. */
  savedTicks: number
  savedTokens: number
  savedCost: number | null
  /** Null unless the loop has `--watch` or `--on-change`. */
  watch?: {
    /** A `call` is one of the model's own, which `--on-change` repeats. `failure` is set while one cannot be read. */
    sources: {
      kind: 'url' | 'command' | 'call'
      name: string
      failure: string | null
      failingSince?: string | null
      /** Why the watch may miss a change in it. */
      warning?: string | null
      /** It is read in a browser. */
      rendered?: boolean
    }[]
    /** The user's patterns and the model's. */
    ignore: string[]
    only: string[]
    /** The start of the last change that was found. */
    lastChange: { at: string; difference: string } | null
    /** Why every slot calls the model at present. */
    savesNothing?: string | null
  } | null
  /** Null unless the loop has `--hook`. */
  hook?: HookView | null
  /** What the model keeps with `loop_note`. */
  note?: string | null
  /** The bound that applies, in words. */
  limit: string
  /** The calls approved with `always`, each as its tool and the start of its arguments. */
  grants: string[]
  /** The last ticks, oldest first. */
  recent: RunOutcome[]
}

export interface ChainLog {
  chainId: string
  sessionKey: string
  agentId: string
  /** Epoch milliseconds. */
  startedAt: number
  endedAt: number
  stopReason: string
  /** The turns that started: continuations, and answers to the messages that steered a goal. */
  totalTurns: number
  iterations: ChainIteration[]
  /** What `iterations` no longer holds: a goal's older messages, and the turns that they took. */
  omitted?: { messages: number; turns: number }
  errors: string[]
  /** The rule that stopped it, such as `finished`, `question` or `blocked`, or that holds its goal. */
  because?: string
  /** The start of the message that began it. */
  request?: string
  /** The end of the reply to that message. */
  firstReply?: string
  /** The end of the agent's last reply, where a question or a blocker stands. */
  lastReply?: string
  /** Of its turns and checks, as in a `Run`. */
  tokens?: number
  estimated?: boolean
  cost?: number | null
  costPartial?: boolean
  goal?: GoalView
  /** As a loop's. */
  owner?: LoopView['owner']
  /** What its goal changed in a workspace, as of its last turn. */
  changes?: ChangesView
  /** While its goal runs. */
  progress?: Progress
  /** While it runs: what its next turn waits for. `until` is null for a goal that is on hold. */
  waiting?: { for: 'time' | 'machine' | 'model' | 'user'; until: number | null }
  /** While it runs: the calls approved with `always`. */
  grants?: string[]
}

/** A goal or chain that has not ended, without its steps. */
export interface RunningChain
  extends Pick<ChainLog, 'chainId' | 'totalTurns' | 'owner' | 'waiting'> {
  sessionId: string
  /** The start of a goal's condition, or of another chain's first step. */
  title: string
  progress: Progress
}

export interface GoalView {
  condition: string
  /** Its `--check` command. */
  check?: string
  checkedBy: 'command' | 'model' | 'agent'
  /** Its `--in`. */
  workspace?: string
  max: number
  /** In tokens. A goal has at most one of this and `costBudget`, in US dollars. */
  budget?: number
  costBudget?: number
}

export interface ChangesView {
  /** Git trees of the files at the goal's start and after its last turn. */
  from?: string
  to?: string
  /** The first of them. */
  files: ChangedFile[]
  total: { files: number; added: number; removed: number }
  /** A turn is changing them, or was when a crash cut it off. */
  isPending?: boolean
  /** Why they are not known. */
  problem?: string
}

export interface GoalDiff {
  /** As `git diff` prints it. Empty if no file changed. */
  patch: string
  /** The patch is only the start of a longer one. */
  isCut: boolean
  /** Shows all of it, in the workspace's folder. */
  command: string
}

export interface CommandRun {
  command: string
  /** Such as `Exit code 1`, if the agent says. */
  ending?: string
}

export interface ChainIteration {
  n: number
  action: string
  enqueuedAt: number
  /** When its turn ran. A log of an earlier release has neither. */
  startedAt?: number
  endedAt?: number
  /** `ok`, another run outcome, `running`, or `not_run`. */
  result: string
  /** It looks again at what a wait is for, verifies a goal, or answers a user. None counts against `max`. */
  kind?: 'recheck' | 'verify' | 'message'
  /** The start of the message that it answers. */
  message?: string
  /** The last commands that it ran, and how many came before them. */
  commands?: CommandRun[]
  earlierCommands?: number
  /** How long it was put off. */
  waitMs?: number
  /** The end of its reply. */
  reply?: string
  /** How the goal's check went after this turn. A failed command's `reason` has its failing lines. */
  check?: { met: boolean; reason: string; endedAt?: number }
}

export interface ApprovalView {
  id: string
  sessionId: string
  origin: Origin
  loop?: string
  tool: string
  input: Json
  /** For `loop_command`: what the command would do, in words. */
  proposal?: string
  /** Why the model wants it, in its own words. */
  reason?: string
  state: 'waiting' | 'approved' | 'denied' | 'lapsed'
  requestedAt: string
  expiresAt: string
  /** Who approved or denied it, and through which channel. */
  answeredBy?: string
  /** In the result of answering it: what the chat was told, such as why the call cannot run. */
  reply?: string
}

/** A call that was approved with `always`. */
export interface GrantView {
  id: string
  /** The loop's name. Null for the chain. */
  loop: string | null
  /** The tool and its whole arguments. */
  call: string
}

/** How a goal, or a user's turn that takes over five seconds, stands. Each replaces the last of its `id`. */
export interface Progress {
  id: string
  state: 'working' | 'waiting' | 'ended'
  startedAt: string
  /** Null for a user's turn. `step` counts against `max`. */
  goal: {
    condition: string
    step: number
    max: number
    action: string
    /** One line of the last check, if that failed. */
    failure?: string
  } | null
  /** What it does or waits for, in words. */
  activity: string
  plan: PlanEntry[]
  /** As in a `Run`. */
  tokens: number
  estimated?: boolean
  cost: number | null
  costPartial?: boolean
  waitingMessages: number
  waitingApprovals: number
}

export type EventBody =
  | { type: 'message'; data: Message }
  | { type: 'run'; data: Run }
  /** A loop started, paused, resumed or ended. */
  | { type: 'loop'; data: LoopView }
  /** A chain ended. */
  | { type: 'chain'; data: ChainLog }
  | { type: 'approval'; data: ApprovalView }
  | { type: 'progress'; data: Progress }

/** Ids rise in the order of storing. A message's id is its event's id. */
export type EngineEvent = EventBody & { id: number; sessionId: string }

export interface DayUsage {
  /** `YYYY-MM-DD` in the configured zone. The day on which that changes keeps its date. */
  day: string
  turns: number
  tokens: number
  /** Some of `tokens` are an estimate. */
  tokensEstimated?: boolean
  /** As in a `Run`. */
  cost: number | null
  costPartial: boolean
  savedTokens: number
  savedCost: number | null
}

export interface UserUsage extends Omit<DayUsage, 'day' | 'savedTokens' | 'savedCost'> {
  /** The channel and the id, as in `telegram:111`. Null for work that no chat user owns. */
  user: string | null
  /** What the user is called, if a recent session knows. */
  name: string | null
}

export interface Setup {
  /** The zone in which a new schedule is read. */
  timezone: string
  /** No model is set, so a tick delivers its prompt as written. */
  remindersOnly: boolean
  /** Why no turn can run. */
  problem: string | null
}

export interface Page {
  /** The `next` of the page before. */
  cursor?: string
  limit?: number
}

export interface LoopListQuery extends Page {
  /** Matches the session's id, the name and the prompt. */
  search?: string
  sessionId?: string
  /** Default: the active and the paused. */
  state?: 'active' | 'paused' | 'ended' | 'all'
}

export interface LoopPreview {
  /** As in a `LoopView`. */
  schedule: string
  /** The live loop that has its name. */
  replaces: LoopView | null
}

export interface LoopPage {
  loops: LoopView[]
  next: string | null
  /** With `state`: how many loops each state has, under the other filters. */
  totals?: Record<NonNullable<LoopListQuery['state']>, number>
}

/** Something that waits for a person, other than an approval. It has a `loop` or a `goal`. */
export interface AttentionItem {
  /** A goal on hold, an unreadable source or ntfy topic, a raised `--expect` alarm, a paused loop. */
  kind: 'hold' | 'source' | 'ntfy' | 'alarm' | 'pause'
  sessionId: string
  /** In words, with a line for each source. */
  reason: string
  /** Null where it is not known. */
  since: string | null
  loop: LoopView | null
  goal: { chainId: string; condition: string } | null
}

export interface SessionView {
  sessionId: string
  /** When it was last used. A routine tick does not count. */
  lastAt: string
  /** How many have not ended, and how many wait. */
  loops: number
  approvals: number
  running: boolean
}
