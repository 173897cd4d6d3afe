import { type Engine, type Inbound, type Logger, LoopgateError } from '@loopgate/engine'
import type { APIUser } from 'discord.js'
import { CHANNEL_NAME, type DiscordChannel } from './channel.ts'
import { describe } from './failures.ts'

/** What every handler of a gateway event works with. */
export interface Bot {
  engine: Engine
  channel: DiscordChannel
  logger: Logger
}

interface Source {
  /** Of the message or the interaction. */
  id: string
  /** A thread is a channel with an id of its own. */
  channelId: string
  guildId: string | undefined
  user: APIUser
  nick: string | null | undefined
}

export function sessionOf(channelId: string): string {
  return `${CHANNEL_NAME}:${channelId}`
}

export function envelopeOf({ id, channelId, guildId, user, nick }: Source): Omit<Inbound, 'text'> {
  const name = nick ?? user.global_name ?? user.username
  return {
    sessionId: sessionOf(channelId),
    agentId: sessionOf(guildId ?? channelId),
    route: { channel: CHANNEL_NAME, address: channelId },
    from: guildId ? { id: user.id, name } : { id: user.id, displayName: name },
    key: id,
  }
}

/** Discord does not send an event again, so the user must hear that the engine did not take it. */
export function refusalOf(error: unknown, logger: Logger): string {
  if (error instanceof LoopgateError) return `Error: ${error.message}`
  logger.error({ cause: describe(error) }, 'A Discord message could not be handled')
  return 'Error: that could not be handled. Please send it again.'
}
