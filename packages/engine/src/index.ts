export { createEngine } from './api/engine.ts'
export type { Engine, EngineOptions } from './api/types.ts'
export { toolDefinitions } from './core/jobs/tools.ts'
export type {
  Agent,
  Conversation,
  EngineTool,
  FailureKind,
  HistoryEntry,
  Memory,
  ModelUse,
  ObservedCall,
  Origin,
  PlanEntry,
  ToolCall,
  ToolDefinition,
  ToolRequest,
  Turn,
  TurnFile,
  TurnProgress,
  TurnResult,
  Usage,
} from './ports/agent.ts'
export type {
  Button,
  Channel,
  Delivery,
  Destination,
  Inbound,
  MessageUpdate,
  Outgoing,
  Receipt,
  Route,
} from './ports/channel.ts'
export {
  backoff,
  type Clock,
  DAY,
  HOUR,
  MINUTE,
  SECOND,
  sleep,
  systemClock,
} from './ports/clock.ts'
export type { Budget, EngineConfig } from './ports/config.ts'
export { type ErrorCode, LoopgateError, messageOf } from './ports/errors.ts'
export type {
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
  Progress,
  Run,
  RunningChain,
  RunOutcome,
  SessionView,
  Setup,
  UserUsage,
} from './ports/events.ts'
export type { FileRef, IncomingFile, Transcriber } from './ports/files.ts'
export { EVENT_OUTCOMES, type EventOutcome } from './ports/hooks.ts'
export type { ClientMessage, HostedResult, HostTurn, ProxyTurn } from './ports/host.ts'
export type { Json } from './ports/json.ts'
export { FILE_BYTES, limits } from './ports/limits.ts'
export { consoleLogger, type Logger } from './ports/logger.ts'
export { optionName } from './ports/option-names.ts'
export { CLIENT, may, OPERATOR, type Rights } from './ports/rights.ts'
export type {
  CommandResult,
  CompareRequest,
  Comparison,
  Feed,
  Reading,
  SourceAccess,
  Sources,
} from './ports/sources.ts'
export type { Store } from './ports/store.ts'
export type { ChangedFile, Workspace } from './ports/workspace.ts'
export { backupStore, checkStore, restoreStore } from './store/backup/backup.ts'
export { openStore } from './store/open.ts'
export { commandMenu, commandName, parseBudget } from './text/commands/index.ts'
export type { ApplyResult, LoopAction, LoopDefinition, LoopRequest } from './text/commands/types.ts'
export { readZone } from './text/commands/zone-words.ts'
export { maskHookIds } from './text/events/hook-id.ts'
export {
  type LoopOption,
  loopOptions,
  type OptionChanges,
  type OptionValues,
} from './text/options/rows.ts'
export { typeOptions } from './text/options/write.ts'
export { readResetTime } from './text/reset-time.ts'
export { formatDuration, isTimezone, isUtc, parseDuration } from './text/schedule/index.ts'
export { estimateTokens } from './text/tokens.ts'
