export type {
  ApprovalPage,
  ApprovalView,
  ChainLog,
  ChainPage,
  DayUsage,
  EngineEvent,
  ErrorBody,
  LoopPage,
  LoopRequest,
  LoopView,
  Message,
  MessagePage,
  Run,
  RunPage,
  UsageReport,
} from './api/responses.ts'
export { type LoopRoutesOptions, loopRoutes } from './api/routes.ts'
export { type LoopOptions, loop } from './chat/loop.ts'
export type { Upstream } from './gateway/forward.ts'
export { createGateway, type GatewayOptions } from './gateway/gateway.ts'
export { sendWebhooks, type WebhookOptions } from './webhook.ts'
