import type { Route } from '../../ports/channel.ts'
import type { EngineConfig } from '../../ports/config.ts'
import type { ChainLog } from '../../ports/events.ts'
import type { FileRef } from '../../ports/files.ts'
import type { Json } from '../../ports/json.ts'
import type { QuietHours } from '../../text/commands/types.ts'
import type { Approval, WaitingCommand } from '../approvals/types.ts'
import type { Chain, Changes } from '../chains/types.ts'
import type { Draft } from '../commands/types.ts'
import type { RunningTurn, WaitingTurn } from '../jobs/types.ts'
import type { Loop, Reminder } from '../loops/types.ts'
import type { Forward, OutboxItem, Unseen } from '../outbox/types.ts'
import type { Status } from '../progress/types.ts'
import type { Tally } from '../spending/types.ts'

/**
 * All that the rules know about one conversation. It is stored as JSON, so its field names, and
 * those of the types below it, are part of the database format. Large texts are stored beside it.
 */
export interface Session {
  format: 3
  agentId: string
  /** Names the stored history. A new id makes a running turn's view of it stale. */
  historyId: string
  /** Tells it from an erased session of the same id. Older sessions have none. */
  createdAt?: number
  /** What an agent that keeps the history itself saved with `Conversation.save`. */
  agentState?: Json
  /** The same for each workspace, where such an agent has a conversation of its own. */
  inWorkspaces?: { name: string; agentState?: Json }[]
  /** The last route that a user wrote from. */
  route?: Route
  /** Set on a session that was re-keyed, so that work in flight can follow it. */
  movedTo?: string
  attendedAt: number
  /** Who has written here, on a channel that has admins. The names are those of `Inbound.from`. */
  users?: { id: string; name?: string; displayName?: string }[]
  /** The latest time, to the minute, at which a rule saw it. */
  seenAt?: number
  /** Set by `/loop timezone`. */
  timezone?: string
  namedHosts?: string[]
  /** Digests of the URLs that a user wrote. */
  typedUrls?: string[]
  /** The conversation holds text that no user here wrote: a quote, a forward, a client's or a tick's. */
  hasOutsideText?: boolean
  loops: Loop[]
  /** The last loop of each recent name, oldest first. */
  ended: Loop[]
  /** Today's ticks and continuations, and until when a daily limit pauses them. */
  spending?: Tally & { day: string; pausedUntil?: number; told?: boolean }
  lastTurnTokens?: number
  lastTurnPrice?: { perToken: number; model?: string }
  drafts?: Draft[]
  /** The images and PDFs that the model still sees, and with how many more messages. */
  recentFiles?: { file: FileRef; messagesLeft: number }[]
  queue: WaitingTurn[]
  /** An outage failed the first waiting message, so no message is tried before this time. */
  messagesWaitUntil?: number
  /** By a loop's `--model`, or without one for the agent's own. Each stays until its model answers. */
  usageLimits?: { model?: string; until: number; toldMs?: number }[]
  /** The models that a fallback stands in for, as the chat was told. */
  replacedModels?: string[]
  running?: RunningTurn
  approvals: Approval[]
  waitingCommands?: WaitingCommand[]
  /** The last reminders that fired since the user wrote, for the model. */
  firedReminders?: { name: string; at: number; text: string; told?: boolean }[]
  /** The last of each loop, oldest first. */
  reminders?: Reminder[]
  memory?: ChatMemory
  /** What the last changes replaced, oldest first, for Undo. */
  memoryChanges?: { id: string; before?: ChatMemory }[]
  quietHours?: QuietHours
  /** What `/loop here as` called this chat. */
  names?: { name: string; route?: Route }[]
  forwards?: Forward[]
  chain?: Chain
  lastChain?: ChainLog
  /** Of the running or last goal in a workspace. */
  changes?: Changes
  /** Why the last user turn began no chain. */
  noChainBecause?: string
  /** The step whose wait the user's message ended, until that message is answered. */
  endedWait?: string
  /** The user's last message was a plain "Stop". */
  toldToStop?: boolean
  /** The history was compacted since the user last wrote. */
  compacted?: boolean
  unwrittenLogs?: { logs: ChainLog[]; retryAt: number }
  /** Of the current work, and of ended work whose message is still to be closed. */
  statuses?: Status[]
  outbox: OutboxItem[]
  /** The claim on the message being delivered. */
  sending?: Claim & { itemId: string }
  retry?: { at: number; attempts: number; reason: string }
  /** Present once a Chat Completions client, which cannot be pushed to, has used the session. */
  unseen?: Unseen
  /** Present with `unseen`. */
  client?: Client
}

/** The chat's lasting notes. */
export interface ChatMemory {
  text: string
  /** The model wrote them after it had read text that no user wrote. */
  mayBeSteered?: boolean
  /** A user who is no admin had a part in them. */
  byMember?: boolean
}

/** What Chat Completions clients brought to the session. It serves only turns with a client's rights. */
export interface Client {
  historyId: string
  agentState?: Json
  namedHosts?: string[]
  typedUrls?: string[]
  /** Of the system text that the transcript last showed. */
  systemDigest?: string
}

/** Since when the model has failed some work, and how often that was tried again. */
export interface Outage {
  since: number
  retries: number
}

/** `id` is the generation: a result that names another id comes too late. */
export interface Claim {
  id: string
  worker: string
}

/** A session in a commit, or one that was only read. */
export interface SessionSnapshot {
  id: string
  session: Session
  config: EngineConfig
  now: number
  /** By today's ticks and continuations of all sessions. Known only with a daily budget. */
  spentByAll: Tally | undefined
  /** This process has reached its concurrency limit. */
  isWorkerFull?: boolean
}
