import type { VNode } from 'preact'
import { links } from '../shell/routes.ts'

export function channelOf(sessionId: string): 'Telegram' | 'Discord' | 'HTTP' {
  if (sessionId.startsWith('telegram:')) return 'Telegram'
  return sessionId.startsWith('discord:') ? 'Discord' : 'HTTP'
}

export function SessionLink({ sessionId }: { sessionId: string }): VNode {
  const channel = channelOf(sessionId)
  return (
    <a
      class={`session-link ${channel.toLowerCase()}`}
      href={links.session(sessionId)}
      title={`Open the ${channel} session ${sessionId}`}
    >
      {sessionId}
    </a>
  )
}
