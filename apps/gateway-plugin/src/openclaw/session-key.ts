import type { SessionRef } from './api.ts'

/** Keys read `agent:<id>:<conversation>`. Only `global` and legacy keys name no agent. */
export function sessionRef(sessionKey: string, agentId?: string): SessionRef {
  return { sessionKey, agentId: /^agent:([^:]+):/.exec(sessionKey)?.[1] ?? agentId ?? 'main' }
}

export function chatTypeOf(sessionKey: string): string {
  return /:(group|channel):/.exec(sessionKey)?.[1] ?? 'direct'
}
