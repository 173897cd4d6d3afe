import type { Clock, Engine, Logger } from '@loopgate/engine'
import type { Bot, Context } from 'grammy'

export interface TelegramOptions {
  /** Numeric Telegram user ids. Nobody else can start anything. */
  allowedUsers: readonly (string | number)[]
  logger?: Logger
  clock?: Clock
}

export interface TelegramConnection {
  token: string
  /** Default: Telegram's own server. */
  apiRoot?: string
}

export interface TelegramBotOptions extends TelegramOptions, TelegramConnection {
  /** Without it the bot polls. Without a secret, one is derived from the token. */
  webhook?: { url: string; secret?: string }
}

export interface TelegramBot {
  /** Stops taking updates. Call it before `engine.stop`. Safe to repeat. */
  stop(): Promise<void>
  /** In webhook mode: serve `POST path` with `fetch`, outside any bearer check. */
  readonly webhook?: { path: string; fetch(request: Request): Promise<Response> }
}

/** Adds Loopgate to a bot that you start yourself. Updates that are not ours go on to `next`. */
export function attachTelegram<C extends Context>(
  _engine: Engine,
  _bot: Bot<C>,
  _options: TelegramOptions,
): void {
  throw new Error('Not built yet.')
}

/** Registers the channel at once and connects in the background; a failure is logged. */
export function startTelegram(_engine: Engine, _options: TelegramBotOptions): TelegramBot {
  throw new Error('Not built yet.')
}

/** Asks Telegram who the token belongs to. Never rejects; `detail` is one line without the token. */
export async function checkTelegram(
  _connection: TelegramConnection,
): Promise<{ ok: boolean; detail: string }> {
  throw new Error('Not built yet.')
}
