import type { Agent } from '../../ports/agent.ts'
import type { Access, Route } from '../../ports/channel.ts'
import type { EngineConfig, OuterLoopSettings } from '../../ports/config.ts'
import type { ChainLog, EventBody, Run } from '../../ports/events.ts'
import type { Sources } from '../../ports/sources.ts'
import type { FilePart, JournalEntry } from '../../ports/store.ts'
import type { Workspace } from '../../ports/workspace.ts'
import type { Changes } from '../chains/types.ts'
import type { Draft } from '../commands/types.ts'
import type { TurnPlan } from '../jobs/types.ts'
import type { Loop } from '../loops/types.ts'
import type { DeliveryJob, SentMessage } from '../outbox/types.ts'
import type { UpdateJob } from '../progress/types.ts'
import { noTotals, type Totals } from '../spending/days.ts'
import type { Tally } from '../spending/types.ts'
import type { ClaimedRead } from '../watches/types.ts'
import { parseValue, valueKey } from './session.ts'
import type { Session } from './types.ts'

/** What the rules may know besides the session. */
export interface TxContext {
  readonly now: number
  readonly config: EngineConfig
  readonly workerId: string
  readonly agent: Omit<Agent, 'run'>
  readonly sources?: Pick<Sources, 'run' | 'render' | 'sendsHeaders' | 'stream'>
  readonly workspaces?: readonly Workspace[]
  readonly values: Values
  readonly isWorkerFull?: boolean
  /** An engine that has not started claims no read. */
  readonly isStarted: boolean
  /** Known in a commit that checks claims. */
  readonly liveWorkers: string[]
  /** With a daily budget: today's ticks and continuations, this commit's included. */
  spentByAll?: Tally
  /** The value of a variable that `--secret` names. */
  hookSecret(name: string): string | undefined
  allows(route: Route | undefined, userId: string): boolean
  access(route: Route | undefined): Access | undefined
  /** The configured time zone says nothing about the people in that chat. */
  lacksZone(route: Route | undefined): boolean
  /** For how long a message there can be edited. Undefined if it cannot be. */
  editWindow(route: Route | undefined): number | undefined
}

/** The stored values that were read for this commit, with its own writes on top. */
export type Values = Map<string, string | null>

/** Work to begin once the commit is made. */
export type Effect =
  | { type: 'run'; plan: TurnPlan }
  | { type: 'read'; read: ClaimedRead }
  | { type: 'abort' | 'begin' | 'steer'; turnId: string }
  | { type: 'finish-draft'; draft: Draft }
  | { type: 'deliver'; job: DeliveryJob }
  | { type: 'forward'; to: string; handedTo?: string }
  | { type: 'remove-buttons'; message: SentMessage }
  | { type: 'update'; job: UpdateJob }
  | { type: 'write-logs'; logs: ChainLog[] }
  | { type: 'measure'; changes: Changes }
  | { type: 'hooks-changed' }
  | { type: 'ran'; run: Run }
  | { type: 'log'; level: 'info' | 'warn' | 'error'; message: string; fields: object }

/**
 * One session during one commit. A rule is a function of one: it edits the session and notes
 * effects, and touches no clock, store or network.
 */
export class SessionTx {
  readonly id: string
  readonly context: TxContext
  readonly now: number
  readonly config: EngineConfig
  session: Session
  readonly journal: JournalEntry[] = []
  readonly writes: { key: string; value: string | null; at?: number }[] = []
  readonly fileParts: FilePart[] = []
  readonly effects: Effect[] = []
  readonly usage = noTotals()
  /** The shares of `usage` that are a user's. */
  readonly userUsage: (Totals & { user: string })[] = []
  /** The session whose past this one takes over. */
  inherits?: string
  /** Its ids, if this commit erases it. */
  erased: string[] = []
  /** The loops that this commit ends. */
  readonly ended: Loop[] = []

  constructor(id: string, session: Session, context: TxContext) {
    this.id = id
    this.session = session
    this.context = context
    this.now = context.now
    this.config = context.config
  }

  /** A message gets its id from the store. */
  record(event: EventBody, topic: string = event.type): void {
    this.journal.push({ sessionId: this.id, topic, at: this.now, data: JSON.stringify(event) })
  }

  /** An unreadable value is quarantined, and counts as missing. */
  read<T>(key: string): T | undefined {
    const stored = this.context.values.get(key)
    const value = parseValue<T>(stored)
    if (stored != null && value === undefined) {
      this.quarantine('value', key, stored, 'it is not JSON')
      this.write(key, undefined)
    }
    return value
  }

  /** Keeps a row's text under a key of its own, for the operator. */
  quarantine(kind: 'session' | 'value', name: string, text: string, cause: string): void {
    const keptAs = valueKey.unreadable(name, this.now)
    this.write(keptAs, text)
    this.log('error', `an unreadable ${kind} was set aside`, { cause, keptAs })
  }

  /** `undefined` deletes. A value that `expires` is kept for the retention period. */
  write(key: string, value: unknown, expires = false): void {
    const json = value === undefined ? null : JSON.stringify(value)
    this.context.values.set(key, json)
    this.writes.push({ key, value: json, at: expires ? this.now : undefined })
  }

  log(level: 'info' | 'warn' | 'error', message: string, fields: object): void {
    this.effects.push({ type: 'log', level, message, fields: { sessionId: this.id, ...fields } })
  }

  get isWorkerFull(): boolean | undefined {
    return this.context.isWorkerFull
  }

  get spentByAll(): Tally | undefined {
    return this.context.spentByAll
  }

  get outerLoop(): OuterLoopSettings {
    return outerLoopOf(this.read(valueKey.outerLoop(this.session.agentId)), this.config)
  }
}

/** Only what a command set is stored, so that the rest follows the configured defaults. */
export function outerLoopOf(stored: object | undefined, config: EngineConfig): OuterLoopSettings {
  return stored ? { ...config.outerLoop, ...stored } : config.outerLoop
}
