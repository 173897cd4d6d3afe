import {
  messageOf,
  type ObservedCall,
  type ToolCall,
  type ToolDefinition,
  type Turn,
} from '@loopgate/engine'
import type { McpServer } from '../mcp/server.ts'
import { mcpTools } from '../mcp/tools.ts'
import { traced } from '../telemetry.ts'
import { clip, type Redact } from '../text.ts'
import type { Tool } from './tool.ts'

export interface Result {
  ok: boolean
  text: string
  /** Absent for the engine's tools, and for a call that named no tool. */
  observed?: ObservedCall
}

const RESULT_BYTES = 32_000

/** Every tool call goes through here, so the permissions and the caps are the same for all. */
export class Toolbox {
  readonly #builtIn: readonly Tool[]
  readonly #servers: readonly McpServer[]
  readonly #redact: Redact

  constructor(builtIn: readonly Tool[], servers: readonly McpServer[], redact: Redact) {
    this.#builtIn = builtIn
    this.#servers = servers
    this.#redact = redact
  }

  /** The tools for the model, and a line on each MCP server whose tools are missing. */
  async offer(
    turn: Turn,
  ): Promise<{ tools: (ToolDefinition & { id: string })[]; problems: string[] }> {
    await Promise.all(this.#servers.map((server) => server.started))
    const own = this.#tools(turn).filter((tool) => turn.canAsk || !tool.alwaysAsks)
    const tools = [...own, ...turn.tools.map((tool) => ({ ...tool, id: tool.name }))]
    return {
      tools: tools.map(({ id, name, description, parameters }) => {
        return { id, name, description, parameters }
      }),
      problems: this.#servers
        .filter((server) => server.isDown)
        .map(({ name }) => `The MCP server "${name}" is unavailable. Say so if you need it.`),
    }
  }

  /** With a `refusal` the call is recorded and not run. */
  async call(
    { tool: id, input }: ToolCall,
    turn: Turn,
    { approved, refusal }: { approved?: boolean; refusal?: string } = {},
  ): Promise<Result | 'needs approval'> {
    const engineTool = turn.tools.find(({ name }) => name === id)
    if (engineTool && !refusal) return spanned(id, () => engineTool.execute(input))
    const tool = await this.#find(id, turn)
    if (!tool) return { ok: false, text: this.#readable(refusal ?? `${id} is not available now.`) }

    const observed = { tool: id, input, readOnly: tool.readOnly }
    try {
      if (refusal) throw new Error(refusal)
      const asks = await tool.needsApproval(input, turn)
      if (asks && !approved && !turn.isGranted({ tool: id, input })) {
        if (turn.canAsk) return 'needs approval'
        throw new Error('Not run: this call needs approval, and nobody can be asked here.')
      }
      const text = this.#readable(await spanned(id, () => tool.run(input, turn)))
      return { ok: true, text, observed: { ...observed, output: text } }
    } catch (error) {
      const stopped = 'The turn was stopped during this call, which may have acted in part.'
      const text = turn.signal.aborted ? stopped : this.#readable(messageOf(error))
      return { ok: false, text, observed }
    }
  }

  async replay(call: ToolCall, turn: Turn): Promise<string> {
    const tool = await this.#find(call.tool, turn)
    if (!tool?.readOnly) throw new Error(`${call.tool} is not available as a read-only tool.`)
    const result = await this.call(call, turn)
    if (result === 'needs approval') throw new Error(`This ${call.tool} call needs approval.`)
    if (!result.ok) throw new Error(result.text)
    return result.text
  }

  #tools(turn: Turn): Tool[] {
    const taken = [...this.#builtIn, ...turn.tools].map(({ name }) => name)
    return [...this.#builtIn, ...mcpTools(this.#servers, taken)]
  }

  async #find(id: string, turn: Turn): Promise<Tool | undefined> {
    // After a restart, an approval or a replay can come before its server has listed its tools.
    await this.#servers.find(({ name }) => id.startsWith(`${name}/`))?.listed(turn.signal)
    return this.#tools(turn).find((tool) => tool.id === id)
  }

  /** Redacted before it is cut, or half a secret could stay. PostgreSQL stores no NUL. */
  #readable(text: string): string {
    const clean = this.#redact(text.replaceAll('\0', '')).toWellFormed()
    return clip(clean, RESULT_BYTES) || '(no output)'
  }
}

function spanned<T>(tool: string, run: () => Promise<T>): Promise<T> {
  const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool }
  return traced(`execute_tool ${tool}`, attributes, run)
}
