import type { Engine, Logger } from '@loopgate/engine'
import type { OwnPrefix } from '@loopgate/engine/ports/variables'
import type { Hono } from 'hono'
import * as forms from '../settings/forms.ts'
import type { Reader } from '../settings/reader.ts'
import type { Table, ValuesOf } from '../settings/setting.ts'
import { commandFor } from '../terminal/command.ts'

/**
 * All that the command knows of a chat platform. Methods reject with one line for the user. Each
 * imports the bot's library itself, since that takes tens of megabytes.
 */
export interface ChannelDescriptor<Own extends Table = Table> {
  name: string
  /** Of its variables. */
  prefix: OwnPrefix
  /** Besides the token, the allowed users and the admins, which every channel has. */
  settings: Own
  whereToGetToken: string
  howToSendCode(code: string, link: string): string
  /** Tries the token. Resolves with the bot's name and what else the user should know. */
  check(account: Account<Own>): Promise<string>
  /** Clears what would keep a pairing code from arriving, with the user's consent. */
  preparePairing?(account: Account<Own>): Promise<void>
  /** Listens until somebody sends the code. */
  pair(account: Account<Own>, pairing: Pairing): Promise<void>
  /** Loads the library, so that the start itself awaits nothing. */
  load(bot: Bot<Own>): Promise<StartBot>
}

export interface Account<Own extends Table = Table> {
  token: string
  values: ValuesOf<Own>
  home: string
}

export interface Bot<Own extends Table = Table> extends Account<Own> {
  channel: ChannelDescriptor
  allowedUsers: string[]
  admins?: string[]
}

/** Starts a bot, with any webhook on `routes`. The result stops it. */
export type StartBot = (engine: Engine, routes: Hono, logger: Logger) => () => Promise<unknown>

export interface Pairing {
  code: string
  confirmation: string
  allowedUsers: string[]
  signal: AbortSignal
  listening(link: string): void
  admit(sender: { id: string; name: string }, text: string): boolean
}

const userIds = forms.listOf(
  forms.matching(
    /^\d+$/,
    'numeric user ids with commas between. Write to the bot, and it tells you yours',
  ),
)

export const tokenVariable = ({ prefix }: ChannelDescriptor): string => `${prefix}_BOT_TOKEN`
export const usersVariable = ({ prefix }: ChannelDescriptor): string => `${prefix}_ALLOWED_USERS`
const adminsVariable = ({ prefix }: ChannelDescriptor): string => `${prefix}_ADMINS`

export function settingsOf(channel: ChannelDescriptor): Table {
  return {
    [tokenVariable(channel)]: { form: forms.key, secret: true, about: 'starts the bot' },
    [usersVariable(channel)]: {
      form: userIds,
      unset: 'nobody',
      about: 'a list of numeric ids; the bot tells a stranger theirs',
    },
    [adminsVariable(channel)]: {
      form: userIds,
      unset: 'the first allowed user',
      about: 'the allowed users who manage every loop and [approve commands](../bots.md#teams)',
    },
    ...channel.settings,
  }
}

/** Only the platform can say whether a token is right, and a wrong one leaves the rest running. */
export function readBot(channel: ChannelDescriptor, reader: Reader): Bot | undefined {
  const token = reader.get(tokenVariable(channel), forms.key)
  const allowedUsers = reader.get(usersVariable(channel), userIds) ?? []
  const admins = reader.get(adminsVariable(channel), userIds)
  const values = reader.read(channel.settings)
  if (!token) return undefined
  if (allowedUsers.length === 0) {
    reader.warnings.push(
      `${usersVariable(channel)} is empty, so nobody can use the bot. Run "${commandFor('init')}", or write to the bot for your id.`,
    )
  }
  for (const id of admins?.filter((admin) => !allowedUsers.includes(admin)) ?? []) {
    reader.warnings.push(
      `${adminsVariable(channel)} has ${id}, who is no admin until ${usersVariable(channel)} has that id too.`,
    )
  }
  return { channel, token, allowedUsers, admins, values, home: reader.environment.home }
}
