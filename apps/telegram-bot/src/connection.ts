import { commandMenu } from '@loopgate/engine'
import { Api } from 'grammy'
import type { BotCommand, UserFromGetMe } from 'grammy/types'
import { explain } from './failure.ts'
import type { TelegramLogin } from './options.ts'

const CHECK_SECONDS = 10

export const MENU: BotCommand[] = commandMenu.map(({ name, description }) => ({
  command: name,
  description,
}))

export function connect({ token, apiRoot }: TelegramLogin, timeoutSeconds: number): Api {
  return new Api(token, { apiRoot: apiRoot?.replace(/\/$/, ''), timeoutSeconds })
}

export function introduce({ username, can_read_all_group_messages }: UserFromGetMe): string {
  return can_read_all_group_messages
    ? `@${username}, privacy mode off`
    : `@${username}, privacy mode on (in groups, write /loop@${username} or reply to the bot)`
}

/** Asks Telegram whose token it is. Never rejects; `detail` is one line without the token. */
export async function checkTelegram(
  login: TelegramLogin,
): Promise<{ ok: boolean; detail: string }> {
  try {
    return { ok: true, detail: introduce(await connect(login, CHECK_SECONDS).getMe()) }
  } catch (error) {
    return { ok: false, detail: explain(error, login.token) }
  }
}
