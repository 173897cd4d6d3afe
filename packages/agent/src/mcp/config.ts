export type McpServers = Record<string, object>

/**
 * Reads `mcp.json`; a missing file means no servers. `env` fills `${NAME}` in its values.
 * Rejects with a message that names the file, the line and the fix.
 */
export declare function readMcpConfig(
  path: string,
  env?: Record<string, string | undefined>,
): Promise<McpServers>
