import type { Agent, Clock, Logger } from '@loopgate/engine'
import type { McpServers } from './mcp/config.ts'
import type { Model, SdkModel } from './model/model.ts'

export interface AgentOptions {
  /** From `createModel`, or any AI SDK model object. */
  model: Model | SdkModel
  /** `host` or `host:port` values that `web_fetch` reads unasked, private ones too. A bad one throws. */
  fetchAllow?: readonly string[]
  /** Offers the `shell` tool. Commands get exactly this environment: leave secrets out. */
  shell?: { env: Record<string, string | undefined>; cwd?: string }
  /** From `readMcpConfig`. The servers connect in the background. */
  mcp?: McpServers
  /** Values to blank out of errors and tool results. The model's key always is. */
  secrets?: readonly (string | undefined)[]
  /** The zone in which the model is told the date. Default: the machine's. */
  timezone?: string
  clock?: Clock
  logger?: Logger
}

export interface BuiltInAgent extends Agent {
  /** Ends the MCP servers that it started. Call it after `engine.stop()`. */
  close(): Promise<void>
}

export declare function createAgent(options: AgentOptions): BuiltInAgent
