import type { VNode } from 'preact'
import { Memory } from './memory.tsx'
import { Reminders } from './reminders.tsx'

/** The panels that a session's page loads on demand. */
export function ChatState({ sessionId }: { sessionId: string }): VNode {
  return (
    <>
      <Reminders sessionId={sessionId} />
      <Memory sessionId={sessionId} />
    </>
  )
}
