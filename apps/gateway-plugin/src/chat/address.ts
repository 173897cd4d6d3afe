import type { Route } from '@loopgate/engine'

export const CHANNEL = 'openclaw'
export const WEBCHAT = 'webchat'

/** A chat or topic on one of OpenClaw's channels. */
export interface Address {
  channel: string
  to?: string
  accountId?: string
  threadId?: string | number
  chatType?: string
  /** The host had no session yet, as when `/loop` is a chat's first message. */
  unopened?: boolean
}

export function routeTo(address: Address): Route {
  return { channel: CHANNEL, address: JSON.stringify(address) }
}

/**
 * With no address the reply stays in the transcript. The session's last route is no substitute:
 * people share a session, and it may be somebody else's chat.
 */
export function readAddress(address: string | undefined): Address {
  return address === undefined ? { channel: WEBCHAT } : JSON.parse(address)
}

/** Discord and Slack address a slash command to `slash:<user>`, and name the chat only in `from`. */
export function chatOf(to: string | undefined, from: string | undefined): string | undefined {
  if (!to?.startsWith('slash:')) return to
  const room = /:(?:channel|group):(.+)$/.exec(from ?? '')?.[1]
  return room ? `channel:${room}` : `user:${to.slice('slash:'.length)}`
}
