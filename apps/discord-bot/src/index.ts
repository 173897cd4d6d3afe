import type { Clock, Engine, Logger } from '@loopgate/engine'
import type { Client } from 'discord.js'

export interface DiscordOptions {
  /** Discord user ids. With none, nobody is allowed. */
  allowedUsers: readonly string[]
  logger?: Logger
  clock?: Clock
}

export interface DiscordLogin {
  token: string
  /** Default: `https://discord.com/api`. */
  apiUrl?: string
}

/** Puts the engine behind your own client, which you log in yourself. The result detaches it. */
export declare function attachDiscord(
  engine: Engine,
  client: Client,
  options: DiscordOptions,
): () => void

/** Registers the channel at once and connects in the background. The result disconnects. */
export declare function startDiscord(
  engine: Engine,
  options: DiscordOptions & DiscordLogin,
): () => Promise<void>

/** Resolves with the bot's name, or rejects with one line that names the cause. */
export declare function checkDiscord(login: DiscordLogin): Promise<string>
