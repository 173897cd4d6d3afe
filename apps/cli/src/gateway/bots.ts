import type { Engine, Logger } from '@loopgate/engine'
import type { Hono } from 'hono'
import type { Bots } from '../settings/bots.ts'

/** Starts the bots, with any webhook on `routes`. The result stops them. */
export type StartBots = (engine: Engine, routes: Hono, logger: Logger) => () => Promise<unknown>

/** A bot's library takes tens of megabytes, so it loads only if the bot has a token. */
export async function loadBots({ telegram, discord }: Bots): Promise<StartBots> {
  const { startTelegram } = telegram ? await import('@loopgate/telegram-bot') : {}
  const { startDiscord } = discord ? await import('@loopgate/discord-bot') : {}
  return (engine, routes, logger) => {
    const telegramBot = telegram && startTelegram?.(engine, { ...telegram, logger })
    const stopDiscord = discord && startDiscord?.(engine, { ...discord, logger })
    const webhook = telegramBot?.webhook
    if (webhook) routes.post(webhook.path, (c) => webhook.fetch(c.req.raw))
    return () => Promise.all([telegramBot?.stop(), stopDiscord?.()])
  }
}
