import type { McpServers } from './mcp/config.ts'
import type { Model } from './model/model.ts'

export interface Check {
  ok: boolean
  /** One line without secrets: what works, or what is wrong and the fix. */
  message: string
}

/** Sends one tiny request with a tool on offer. Never rejects; gives up after 30 seconds. */
export declare function checkModel(model: Model): Promise<Check>

/** Connects to each server, lists its tools and disconnects. Never rejects. */
export declare function checkMcp(servers: McpServers): Promise<(Check & { name: string })[]>
