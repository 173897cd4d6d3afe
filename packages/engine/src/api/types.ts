import type { Agent } from '../ports/agent.ts'
import type { Channel, Delivery, Destination, Inbound, Receipt } from '../ports/channel.ts'
import type { Clock } from '../ports/clock.ts'
import type { EngineConfig } from '../ports/config.ts'
import type {
  ApprovalView,
  AttentionItem,
  ChainLog,
  DayUsage,
  EngineEvent,
  GoalDiff,
  GrantView,
  LoopListQuery,
  LoopPage,
  LoopPreview,
  LoopView,
  Message,
  Page,
  Run,
  RunningChain,
  Setup,
  UserUsage,
} from '../ports/events.ts'
import type { Transcriber } from '../ports/files.ts'
import type { EventPage, Hooks } from '../ports/hooks.ts'
import type { ChatProxy, Host } from '../ports/host.ts'
import type { Logger } from '../ports/logger.ts'
import type { Sources } from '../ports/sources.ts'
import type { Store } from '../ports/store.ts'
import type { Workspace } from '../ports/workspace.ts'
import type { GoalRequest } from '../text/commands/goal.ts'
import type {
  ApplyResult,
  LoopAction,
  LoopChange,
  LoopDefinition,
  LoopRequest,
} from '../text/commands/types.ts'
import type { Memories, Reminders } from './chat-state.ts'
import type { Sessions } from './sessions.ts'

export interface EngineOptions {
  /** The engine closes it on `stop`. */
  store: Store
  agent: Agent
  /** Reads the pages and commands that `--watch` names. Without it, that option is refused. */
  sources?: Sources
  /** The folders that `--in` can name, from `openWorkspaces`. */
  workspaces?: readonly Workspace[]
  /** Turns voice messages into text. Get it from `createTranscriber`. */
  transcriber?: Transcriber
  /** Chain logs go to `<home>/logs/outer-loop/`. Without it they are only in the store. */
  home?: string
  /** Values to remove from every reply, notice and approval. */
  secrets?: readonly (string | undefined)[]
  /** The secrets that `--secret` may name. Any user can name them, and all are hidden like `secrets`. */
  hookSecrets?: Record<string, string | undefined>
  rules?: Partial<EngineConfig>
  /** Default: the server's time on PostgreSQL, and otherwise this machine's. */
  clock?: Clock
  logger?: Logger
}

/** Methods reject with a `LoopgateError`, whose message can be shown to the user. */
export interface Engine {
  /** Recovers what a crash left and begins to run turns. Safe to repeat. */
  start(): Promise<void>
  /** Lets turns finish for `graceMs` (5 s), aborts the rest and closes the store. Safe to repeat. */
  stop(options?: { graceMs?: number }): Promise<void>
  /** Applies a command or queues a turn. What it acknowledges is stored. */
  receive(inbound: Inbound): Promise<Receipt>
  /** A button was pressed; `text` is its `data`. A stale or forged one gets a reply and changes nothing. */
  press(inbound: Inbound): Promise<Receipt>
  readonly channels: Channels
  readonly loops: Loops
  readonly approvals: Approvals
  readonly records: Records
  /** @internal */
  readonly definitions: Definitions
  /** @internal */
  readonly goals: Goals
  /** @internal */
  readonly hooks: Hooks
  /** @internal */
  readonly proxy: ChatProxy
  /** @internal */
  readonly host: Host
  /** @internal */
  readonly monitor: Monitor
  /** @internal */
  readonly sessions: Sessions
  /** @internal */
  readonly reminders: Reminders
  /** @internal */
  readonly memory: Memories
  /** @internal */
  readonly clock: Clock
}

export interface Channels {
  /** Best called before `start`: a message for a missing channel waits, and holds its loop. */
  add(channel: Channel): void
  /**
   * The beginnings of session ids that belong to a channel.
   * @internal
   */
  prefixes(): { name: string; sessionPrefix: string }[]
  /** The user sent something that is not text. The reply says so, and is handled like a command's. */
  unreadable(inbound: Omit<Inbound, 'text'>): Promise<Receipt>
  /** The chat cannot hear: pauses the loops of this session and of those named `<sessionId>:…`. */
  gone(sessionId: string, reason: string): Promise<void>
  /** The chat has a new identity: its loops, history and waiting messages follow. Safe to repeat. */
  moved(sessionId: string, to: Destination): Promise<void>
  /**
   * Runs `work` on one worker at a time, while the others stand by. Its signal aborts when the
   * engine stops, `signal` aborts or the lock is lost; after a lost lock it stands by again.
   * @internal
   */
  exclusive(
    name: string,
    work: (signal: AbortSignal) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<void>
  /**
   * Sends a copy of each stored event from now on, in order, at least once and across restarts.
   * `later` is retried with backoff; any other status moves on. It never holds up a loop.
   * @internal
   */
  subscribe(
    name: string,
    send: (event: EngineEvent, signal: AbortSignal) => Promise<Delivery>,
  ): void
}

export interface Loops {
  /** A repeat with the same idempotency `key` starts nothing, and returns the first result. */
  create(sessionId: string, request: LoopRequest, key?: string): Promise<LoopView>
  /**
   * Reads the request as `create` does, and starts nothing.
   * @internal
   */
  preview(sessionId: string, request: LoopRequest): Promise<LoopPreview>
  /** Changes only what `change` names. Without a name, the session must have one live loop. `id` is as for `control`. */
  edit(sessionId: string, change: LoopChange, name?: string, id?: string): Promise<LoopView>
  /** Without a name: the unnamed loop if it is live, else the newest live one, else the last to end. An `id` overrules the name. */
  get(sessionId: string, name?: string, id?: string): Promise<LoopView | undefined>
  /** By session id and name; with the state `ended`, the last to end comes first. */
  list(query?: LoopListQuery): Promise<LoopPage>
  /**
   * Acts on the named loop or on all, as the command does, and returns them; empty if none is live.
   * An `id` overrules the name, and is refused once that loop has ended or was replaced.
   */
  control(sessionId: string, action: LoopAction, name?: string, id?: string): Promise<LoopView[]>
  /** Ticks of the loop that `get` finds, newest first. */
  history(
    sessionId: string,
    query?: Page & { name?: string; id?: string },
  ): Promise<{ runs: Run[]; next: string | null }>
  /**
   * The events that wait in the hook of the loop that `get` finds, oldest first.
   * @internal
   */
  events(sessionId: string, query?: Page & { name?: string; id?: string }): Promise<EventPage>
}

export interface Definitions {
  /** Every live loop, by session and name, with its secrets masked. */
  export(): Promise<LoopDefinition[]>
  /** Creates and updates the loops. With an error in any of them it changes nothing. */
  apply(
    loops: LoopDefinition[],
    options?: { dryRun?: boolean; prune?: boolean },
  ): Promise<ApplyResult>
}

export interface Goals {
  /** As `/outerloop until` does. Returns the chain so far. `key` is as for `loops.create`. */
  start(sessionId: string, request: GoalRequest, key?: string): Promise<ChainLog>
  /** Ends that goal or chain, and nothing else. Rejects with `not_found` unless it is running. */
  stop(sessionId: string, chainId: string): Promise<void>
  /** What that goal changed in its workspace, so far or in all. */
  diff(sessionId: string, chainId: string): Promise<GoalDiff>
}

export interface Approvals {
  list(
    query?: Page & { sessionId?: string },
  ): Promise<{ approvals: ApprovalView[]; next: string | null }>
  /** Rejects with `not_found` unless the request waits in that session. */
  answer(
    sessionId: string,
    id: string,
    answer: 'approve' | 'always' | 'deny',
  ): Promise<ApprovalView>
  /**
   * Takes back what `always` allowed the named loop, or all loops and the chain, and lists it.
   * Rejects with `not_found` for a name that no live loop has.
   */
  revoke(sessionId: string, name?: string): Promise<string[]>
  /** What `always` allows the session's loops and its chain. */
  grants(sessionId: string): Promise<GrantView[]>
  /** Takes back one of `grants`, and returns its call. Rejects with `not_found` if it is gone. */
  revokeOne(sessionId: string, id: string): Promise<string>
}

export interface Records {
  /**
   * Goals on hold, then loops that fail or that Loopgate paused, then loops that a user paused.
   * @internal
   */
  attention(page?: Page): Promise<{ items: AttentionItem[]; next: string | null }>
  /** The newest messages, oldest first; `next` leads to older ones. */
  messages(sessionId: string, page?: Page): Promise<{ messages: Message[]; next: string | null }>
  /** Ended chains, newest first. With a session, `running` is its chain so far, if any. */
  chains(
    query?: Page & { sessionId?: string },
  ): Promise<{ chains: ChainLog[]; running: ChainLog | null; next: string | null }>
  /**
   * The goals and chains of all sessions that have not ended.
   * @internal
   */
  runningChains(page?: Page): Promise<{ chains: RunningChain[]; next: string | null }>
  /** A running or ended chain. Rejects with `not_found` if there is none. */
  chain(sessionId: string, chainId: string): Promise<ChainLog>
  /**
   * Events after the id `after`, or from the moment the promise resolves, until the signal aborts
   * or the engine stops. They are read from the store as they are asked for: a slow reader costs nothing.
   */
  events(query: {
    after?: number
    sessionId?: string
    signal: AbortSignal
  }): Promise<AsyncIterable<EngineEvent>>
  /** The last `days` days, oldest first, idle ones included. */
  usage(days: number): Promise<DayUsage[]>
  /** The same days' totals for each user, the dearest first. */
  usageByUser(days: number): Promise<UserUsage[]>
  /**
   * With a session, the zone is that chat's.
   * @internal
   */
  setup(sessionId?: string): Promise<Setup>
}

export interface Monitor {
  /** What is wrong with the store or the scheduler; undefined when all is well. */
  problem(): Promise<string | undefined>
  /** `runningHere` counts this worker's turns and its watches' reads, `readingHere` only the reads. */
  depths(): Promise<{
    waitingTurns: number
    undelivered: number
    runningHere: number
    readingHere: number
  }>
  /** The ticks that wait for a place, and how long the oldest has. */
  behind(): Promise<{ ticks: number; ms: number }>
  /** Calls back for each turn that this process finishes. The result unsubscribes. */
  onRun(listener: (run: Run) => void): () => void
  /** Resolves once nothing here is being stored or is due. Running turns and deliveries may go on. */
  settled(): Promise<void>
}
