import type { Engine, Message, SessionView } from '@loopgate/engine'

export type {
  ApprovalView,
  AttentionItem,
  ChainLog,
  DayUsage,
  EngineEvent,
  GoalDiff,
  LoopListQuery,
  LoopPage,
  LoopRequest,
  LoopView,
  Message,
  Run,
  RunningChain,
  Setup,
  UserUsage,
} from '@loopgate/engine'
export { formatDollars } from '@loopgate/engine/dollars'

export interface ErrorBody {
  error: { message: string; code: string }
}

interface Paged {
  /** The `cursor` of the following page; null on the last one. */
  next: string | null
}

export interface SessionPage extends Paged {
  sessions: SessionView[]
}

export type SessionActivity = Awaited<ReturnType<Engine['sessions']['activity']>>

export interface MessagePage extends Paged {
  messages: Message[]
}

export interface ChannelList {
  channels: { name: string; sessionPrefix: string }[]
}
