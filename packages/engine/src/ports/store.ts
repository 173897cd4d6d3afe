import type { Clock } from './clock.ts'

/**
 * Keeps the engine's state. Its members belong to the engine and change with it: programs get a
 * store from `openStore` and only pass it on.
 */
export interface Store {
  /** Whether other processes may write too. */
  readonly shared: boolean
  /** Names this process in its claims. It changes when the lease is lost. */
  readonly workerId: string
  /** The database server's time, on which all of its workers agree. */
  readonly clock?: Clock
  /** From now on, tells `peer` what other workers do and what becomes of this one's lease. */
  join(peer: Peer): Promise<void>
  /** Runs `decide` with exclusive hold of the sessions it locks, then writes its changes, all or none. */
  transact(decide: (transaction: Transaction) => Promise<Changes>): Promise<void>
  /** One query for all that the timer needs. */
  nextDue(): Promise<NextDue>
  readSessions(ids: string[]): Promise<StoredSession[]>
  /** Ids in byte order, from the first one above `after`. */
  sessionIds(after: string, limit: number): Promise<string[]>
  /** Sessions on a list, by id in byte order, from `from` on. */
  listSessions(query: ListQuery): Promise<StoredSession[]>
  /** Latest first. */
  listActivity(query: ActivityQuery): Promise<Omit<ActivityRow, 'hasLoops'>[]>
  /** By session id, name and id. The state `ended` gives the last to end first. */
  listLoops(query: LoopQuery): Promise<Omit<LoopRow, 'state' | 'search'>[]>
  countLoops(filter: LoopFilter): Promise<{ state: LoopState; total: number }[]>
  /** The ids of the sessions in which a worker holds a claim. It may scan: it is asked rarely. */
  claimedSessions(): Promise<string[]>
  readValues(keys: string[]): Promise<Map<string, string>>
  readFilePart(id: string, part: number): Promise<{ sessionId: string; bytes: Buffer } | undefined>
  readJournal(query: JournalQuery): Promise<JournalRow[]>
  readUsage(fromDay: string): Promise<UsageRow[]>
  readUserUsage(fromDay: string): Promise<UserUsageRow[]>
  depths(): Promise<{ waitingTurns: number; undelivered: number }>
  /** The sessions whose tick was due by `dueBy`, and the earliest slot among them. */
  overdueTicks(dueBy: number): Promise<{ total: number; since: number | null }>
  /** Clears what deleted rows have left in the database's files, as far as it can. */
  scrub(): Promise<void>
  /**
   * Looks at the `limit` oldest journal rows, ended loops, file parts and expiring values, and deletes those from before
   * `before`. Returns the data of the deleted rows whose topic is `chain`.
   */
  prune(before: number, limit: number): Promise<string[]>
  /** Waits until this worker alone holds `name`. Undefined if `signal` aborts first. */
  acquire(name: string, signal: AbortSignal): Promise<Lock | undefined>
  /** Gives up the lease and closes. Safe to repeat. */
  close(): Promise<void>
}

export interface Peer {
  /** Another worker committed. Also called, with `{}`, when signals may have been missed. */
  onSignals(signals: WorkerSignals): void
  /** A worker's lease ran out, or signals may have been missed: claims need checking. */
  invalidateClaims(): void
  /** This worker's lease ran out, and `workerId` is new. Its running work is void. */
  onLeaseLost(): void
}

export interface WorkerSignals {
  /** Turns that must abort, and proxied turns that may begin, wherever they run. */
  abort?: string[]
  begin?: string[]
  /** Steps during which a user has written. */
  steer?: string[]
  /** Sessions of which no worker may keep a file. */
  erased?: string[]
}

export interface Lock {
  lost: AbortSignal
  release(): Promise<void>
}

export interface Transaction {
  /** Waits for each session, also one that has no row yet, and returns those that exist. */
  lock(ids: string[]): Promise<StoredSession[]>
  /** The earliest sessions with `from <= column <= to`, skipping those that another worker has locked. */
  lockDue(column: DueColumn, from: number, to: number, limit: number): Promise<StoredSession[]>
  readValues(keys: string[]): Promise<Map<string, string>>
  readUsage(fromDay: string): Promise<UsageRow[]>
  /** The workers whose lease is good at this moment. */
  liveWorkers(): Promise<string[]>
}

export type DueColumn = 'turnAt' | 'wakeAt'

export interface StoredSession {
  id: string
  /** JSON, opaque to the store. */
  state: string
}

export interface SessionRow extends StoredSession {
  /** When a turn can start. Negative for turns that go before ticks. */
  turnAt: number | null
  /** When something other than a turn needs doing. */
  wakeAt: number | null
  claimed: boolean
  waitingTurns: number
  undelivered: number
}

/** Sessions with a goal on hold, with a loop in trouble, and with a loop that a user paused. */
export type AttentionList = 'held' | 'failing' | 'set-aside'

export type ListName = 'loops' | 'approvals' | 'listeners' | 'chains' | AttentionList

export interface ListQuery {
  list: ListName
  from: string
  limit: number
}

export interface ActivityRow {
  sessionId: string
  lastAt: number
  hasLoops: boolean
}

export interface ActivityQuery {
  /** Starts after this row. */
  below?: Omit<ActivityRow, 'hasLoops'>
  /** A plain substring of the id. */
  search?: string
  withoutLoops?: boolean
  limit: number
}

export type LoopState = 'active' | 'paused' | 'ended'

/** Written when a loop's state or words change, never for a tick. */
export interface LoopRow {
  sessionId: string
  id: string
  name: string
  state: LoopState
  endedAt: number | null
  search: string
  /** The JSON of an ended loop, which outlasts its place in the session. */
  data: string | null
}

export interface LoopFilter {
  sessionId?: string
  /** A plain lower-case substring. */
  search?: string
}

export interface LoopQuery extends LoopFilter {
  id?: string
  /** `live` is all that have not ended. */
  state: LoopState | 'live' | 'all'
  /** Starts after this loop. Its place is its name or, for the state `ended`, when it ended. */
  after?: [sessionId: string, place: string | number, id: string]
  limit: number
}

export interface JournalEntry {
  sessionId: string
  topic: string
  at: number
  /** JSON, opaque to the store. */
  data: string
}

/** Ids rise in commit order, also between workers, and are never used again. */
export interface JournalRow extends JournalEntry {
  id: number
}

export interface JournalQuery {
  sessionId?: string
  /** Without a session, only `chain` is indexed. */
  topic?: string
  /** With `after`, oldest first. Otherwise newest first, below `before`. */
  after?: number
  before?: number
  limit: number
  /** With `after`: the page ends with the row that brings it to this many bytes. */
  bytes?: number
}

/** A day's totals. Costs are in US dollars. */
export interface UsageRow {
  day: string
  turns: number
  tokens: number
  savedTokens: number
  cost: number
  pricedTurns: number
  estimatedTurns: number
  unattendedTokens: number
  unattendedCost: number
  savedCost: number
  /** The share of `savedTokens` that `savedCost` covers. */
  pricedSavedTokens: number
}

/** A file is stored in parts, so that no commit holds much of it. `data` is base64; null deletes. */
export interface FilePart {
  id: string
  part: number
  sessionId: string
  at: number
  data: string | null
}

/** One user's share of a day. `user` is the channel's name, a colon and the id. */
export interface UserUsageRow
  extends Pick<UsageRow, 'day' | 'turns' | 'tokens' | 'cost' | 'pricedTurns' | 'estimatedTurns'> {
  user: string
}

/** Each session, value, listing, loop and day appears at most once. */
export interface Changes {
  /** Sessions whose rows go from every table, before anything else is written. */
  erased: string[]
  sessions: SessionRow[]
  activity: ActivityRow[]
  loops: LoopRow[]
  journal: JournalEntry[]
  files: FilePart[]
  /** A null value deletes. One with `at` is pruned like the journal, one with `sessionId` erased with it. */
  values: { key: string; value: string | null; at?: number; sessionId?: string }[]
  /** A null `search` takes the session off the list. Only version 1 kept words in it. */
  listings: { list: ListName; sessionId: string; search: string | null }[]
  /** Added to the stored totals. */
  usage: UsageRow[]
  userUsage?: UserUsageRow[]
  /** Journal rows, values and loops that change session, before `journal` is added. */
  renames: { from: string; to: string }[]
  /** For the other workers, once the commit is made. */
  signals: WorkerSignals
}

export interface NextDue {
  turnAt: number | null
  wakeAt: number | null
  /** The time of the oldest thing that `prune` would look at. */
  oldestAt: number | null
}
