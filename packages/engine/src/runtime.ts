import type { Clock } from './clock.ts'
import type { Channel } from './delivery/channel.ts'
import type { Bell } from './events/bell.ts'
import type { Logger } from './logger.ts'
import type { Rules } from './rules.ts'
import type { Claims } from './scheduler/claims.ts'
import type { Scheduler } from './scheduler/scheduler.ts'
import type { Store } from './store/store.ts'
import type { Agent } from './turns/agent.ts'

/** What the parts of a running engine share. The rules see none of it. */
export interface Runtime {
  readonly store: Store
  readonly agent: Agent
  readonly rules: Rules
  readonly clock: Clock
  readonly logger: Logger
  readonly scheduler: Scheduler
  readonly claims: Claims
  readonly channels: Map<string, Channel>
  readonly bell: Bell
  /** Aborts when `stop` is called. */
  readonly stopping: AbortSignal
  /** Aborts when the grace of `stop` is over. */
  readonly stopped: AbortSignal
}
