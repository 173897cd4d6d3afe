import { createHash } from 'node:crypto'
import type { ToolDefinition } from '@loopgate/engine'
import { isObject, type Tool } from '../tools/tool.ts'
import type { CallToolResult, ListedTool } from './connection.ts'
import type { McpServer } from './server.ts'

/** What the model APIs accept. */
const VALID_NAME = /^[\w-]{1,64}$/

/** The servers' tools. Each keeps its own name unless that is invalid, shared or in `taken`. */
export function mcpTools(servers: readonly McpServer[], taken: readonly string[]): Tool[] {
  const tools = servers.flatMap((server) =>
    (server.tools ?? [])
      .filter(({ name }) => !server.config.disabledTools?.includes(name))
      .map((listed) => toolOf(server, listed)),
  )
  const uses = new Map<string, number>()
  const use = (name: string): void => void uses.set(name, (uses.get(name) ?? 0) + 1)
  for (const name of [...taken, ...tools.map((tool) => tool.name)]) use(name)

  return tools.map((tool) => {
    if (VALID_NAME.test(tool.name) && uses.get(tool.name) === 1) return tool
    let name = tool.id.replace(/[^\w-]/g, '_')
    if (uses.has(name) || !VALID_NAME.test(name)) {
      name = `${name.slice(-55)}_${createHash('sha256').update(tool.id).digest('hex').slice(0, 8)}`
    }
    use(name)
    return { ...tool, name }
  })
}

function toolOf(server: McpServer, listed: ListedTool): Tool {
  const { allow = [], readOnly: overruled = {} } = server.config
  const { name, annotations, inputSchema } = listed
  const ruling = Object.hasOwn(overruled, name) ? overruled[name] : overruled['*']
  const readOnly = ruling ?? annotations?.readOnlyHint === true
  const asks = !readOnly && !allow.includes(name) && !allow.includes('*')
  return {
    id: `${server.name}/${name}`,
    name,
    description: `[${server.name}] ${listed.description ?? listed.title ?? name}`,
    // OpenAI refuses an object schema that has no `properties`.
    parameters: { properties: {}, ...inputSchema } as ToolDefinition['parameters'],
    readOnly,
    alwaysAsks: asks,
    needsApproval(input) {
      if (!isObject(input)) throw new Error('The arguments must be a JSON object.')
      return asks
    },
    async run(input, turn) {
      const result = await server.call(name, input as object, turn.signal)
      if (result.isError) throw new Error(textOf(result))
      return textOf(result)
    },
  }
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent)
  return content
    .map((part) => {
      if (part.type === 'text') return part.text
      if (part.type === 'resource_link') return `[${part.name}](${part.uri})`
      if (part.type === 'resource' && 'text' in part.resource) return part.resource.text
      // The digest lets a watch notice that the picture changed.
      const digest = createHash('sha256').update(JSON.stringify(part)).digest('hex').slice(0, 16)
      return `[${part.type} ${digest}: not text]`
    })
    .join('\n')
}
