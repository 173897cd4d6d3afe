import { messageOf } from '../errors.ts'
import type { Scheduler } from '../scheduler/scheduler.ts'
import type { EngineTool } from '../turns/agent.ts'
import { callTool, toolDefinitions } from './tools.ts'

export function bindTools(scheduler: Scheduler, sessionId: string, turnId?: string): EngineTool[] {
  return toolDefinitions.map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
    execute: (input) =>
      scheduler
        .submit({ sessionId, apply: (step) => callTool(step, name, input, turnId) })
        .catch((error) => ({ ok: false, text: messageOf(error) })),
  }))
}
