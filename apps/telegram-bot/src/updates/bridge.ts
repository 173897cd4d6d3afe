import {
  type Clock,
  type Engine,
  type Inbound,
  type Logger,
  LoopgateError,
  type Receipt,
} from '@loopgate/engine'
import type { Api } from 'grammy'
import type {
  CallbackQuery,
  ChatMemberUpdated,
  Message,
  Update,
  User,
  UserFromGetMe,
} from 'grammy/types'
import { explain } from '../failure.ts'
import type { TelegramOptions } from '../options.ts'
import { CHANNEL, destinationOf, placeOf } from '../place.ts'
import { Sender } from '../sending/sender.ts'
import { contextOf, textOf } from './content.ts'
import { filesOf } from './files.ts'
import { Pieces } from './pieces.ts'
import { type Said, saidTo } from './said.ts'

export const UPDATE_TYPES = ['message', 'callback_query', 'my_chat_member'] as const

const LARGEST_DOCUMENT = 50_000_000
const BUTTON_PREFIX = 'loopgate:'
const ANONYMOUS =
  'I cannot tell who sent this, so I did nothing. Send it as yourself, not as the group or a channel.'
const TOO_OLD = 'That message is too old to act on. Send /loop status for new buttons.'
const NOT_KEPT = 'Error: I could not save that, so it has no effect. Please send it again shortly.'

export interface BridgeOptions extends TelegramOptions {
  logger: Logger
  clock: Clock
  /** The bot has other handlers, which get other commands and buttons, and strangers' talk. */
  shared: boolean
  /** Ends the retries of lines that are sent outside the engine's outbox. */
  signal?: AbortSignal
}

/** Registers the channel, and hands updates to the engine. It waits for no call to Telegram but a download. */
export class Bridge {
  readonly #engine: Engine
  readonly #api: Api
  readonly #options: BridgeOptions
  readonly #sender: Sender
  readonly #allowed: Set<string>
  readonly #pieces = new Pieces()

  constructor(engine: Engine, api: Api, options: BridgeOptions) {
    this.#engine = engine
    this.#api = api
    this.#options = options
    this.#sender = new Sender(api, options.clock)
    this.#allowed = new Set(options.allowedUsers.map(String))
    engine.channels.add({
      name: CHANNEL,
      sessionPrefix: `${CHANNEL}:`,
      asksTimezone: true,
      fileBytes: LARGEST_DOCUMENT,
      display:
        'The chat is Telegram, often on a phone. It shows bold, italics, lists, links, quotes and code, but no images, and tables only as plain text.',
      deliver: (message) => this.#sender.deliver(message),
      typing: (address) => this.#sender.typing(address),
      update: (update) => this.#sender.update(update),
      access: {
        allows: (id) => this.#allowed.has(id),
        setting: 'TELEGRAM_ALLOWED_USERS',
        admins: (options.admins ?? options.allowedUsers.slice(0, 1)).map(String),
        // A private chat has its user's id.
        directAddress: (id) => id,
      },
    })
  }

  /**
   * Resolves with whether the update was Loopgate's alone. If the store fails, it rejects when the
   * caller `canRetry`, and tells the user otherwise.
   */
  async handle(update: Update, me: UserFromGetMe, canRetry: boolean): Promise<boolean> {
    const { message, callback_query: query, my_chat_member: membership } = update
    // Update ids are counted for each bot, and not in rising order.
    const key = `${me.id}:${update.update_id}`
    try {
      if (membership) await this.#onMembership(membership)
      if (query) return await this.#onPress(query, key, me)
      return message ? await this.#onMessage(message, key, me) : false
    } catch (error) {
      const isPassing = error instanceof LoopgateError && error.code === 'store_unavailable'
      if (isPassing && canRetry) throw error
      const isRefusal = error instanceof LoopgateError && !isPassing
      if (!isRefusal) {
        const cause = explain(error, this.#api.token)
        this.#options.logger.error({ cause }, 'a Telegram update could not be stored')
      }
      const text = isRefusal ? `Error: ${error.message}` : NOT_KEPT
      if (query) this.#acknowledge(query, text)
      else if (message && !migrationOf(message)) this.#tell(message, text, true)
      else return false
      return true
    }
  }

  async #onMessage(message: Message, key: string, me: UserFromGetMe): Promise<boolean> {
    const migration = migrationOf(message)
    if (migration) {
      const { sessionId } = destinationOf({ chat: migration.from })
      await this.#engine.channels.moved(sessionId, destinationOf({ chat: migration.to }))
      return false
    }
    const said: Said | undefined =
      saidTo(me, message) ??
      (this.#pieces.continues(message) ? { kind: 'text', text: textOf(message) } : undefined)
    const from = senderOf(message)
    if (!said || !from || !this.#concernsUs(said, message, from.id)) return false
    const receipt = await this.#submit(said, message, inboundOf(message, from, key))
    if (receipt.kind === 'stranger' && receipt.reply) {
      this.#tell(message, message.sender_chat ? ANONYMOUS : receipt.reply, false)
    }
    return true
  }

  #concernsUs({ kind }: Said, { chat }: Message, userId: string): boolean {
    if (kind === 'command') return true
    if (this.#options.shared) return kind !== 'other' && this.#allowed.has(userId)
    return kind === 'other' || chat.type === 'private' || this.#allowed.has(userId)
  }

  #submit(said: Said, message: Message, inbound: Omit<Inbound, 'text'>): Promise<Receipt> {
    const files = filesOf(this.#api, message)
    const piece = this.#pieces.take(message)
    const written = said.kind === 'media' ? '' : said.text
    if (!written && !files[0] && !piece?.isOpen) return this.#engine.channels.unreadable(inbound)
    // Telegram sends /start when a user opens the chat.
    const text = said.kind === 'other' && said.name === 'start' ? '/help' : written
    const context = contextOf(message)
    const attachments = files[0] ? [] : context.attachments
    const replyTo = {
      ...context.replyTo,
      files: filesOf(this.#api, message.reply_to_message ?? {}),
    }
    const content = { ...context, attachments, replyTo, text, files, piece }
    return this.#engine.receive({ ...inbound, ...content })
  }

  async #onPress(query: CallbackQuery, key: string, me: UserFromGetMe): Promise<boolean> {
    const { data = '', message } = query
    if (this.#options.shared && !data.startsWith(BUTTON_PREFIX)) return false
    // A message that Telegram no longer has (date 0) does not say which topic it was in.
    const chat = message?.chat
    const hasTopics =
      chat?.type === 'private' ? me.has_topics_enabled : chat?.is_forum || chat?.is_direct_messages
    if (!message || (message.date === 0 && hasTopics)) {
      this.#acknowledge(query, TOO_OLD)
      return true
    }
    const inbound = inboundOf(message, { id: `${query.from.id}` }, key)
    const receipt = await this.#engine.press({ ...inbound, text: data })
    this.#acknowledge(query, receipt.kind === 'stranger' ? receipt.reply : undefined)
    return true
  }

  async #onMembership({ chat, new_chat_member: member }: ChatMemberUpdated): Promise<void> {
    const isMuted =
      member.status === 'restricted' && !(member.is_member && member.can_send_messages)
    if (!isMuted && member.status !== 'kicked' && member.status !== 'left') return
    const cause = chat.type === 'private' ? 'blocked' : isMuted ? 'muted' : 'removed'
    const { sessionId } = destinationOf({ chat: chat.id })
    await this.#engine.channels.gone(sessionId, `the bot was ${cause}`)
  }

  #tell(message: Message, text: string, urgent: boolean): void {
    void this.#sender.tell({ ...placeOf(message), urgent, signal: this.#options.signal }, text)
  }

  /** Stops the button's spinner. Telegram refuses a late answer, which harms nothing. */
  #acknowledge({ id }: CallbackQuery, alert?: string): void {
    const shown = alert ? { text: alert, show_alert: true } : {}
    this.#api.answerCallbackQuery(id, shown).catch(() => {})
  }
}

/** Undefined for a bot, and for a channel's post that Telegram copies into its group. */
function senderOf({ from, sender_chat, is_automatic_forward, chat }: Message): Inbound['from'] {
  // Behind a chat's name `from` is a placeholder that all anonymous senders share.
  if (sender_chat) return is_automatic_forward ? undefined : { id: `chat:${sender_chat.id}` }
  if (!from || from.is_bot) return undefined
  const [id, name] = [`${from.id}`, fullName(from)]
  return chat.type === 'private' ? { id, displayName: name } : { id, name }
}

function fullName({ first_name, last_name }: User): string {
  return last_name ? `${first_name} ${last_name}` : first_name
}

function inboundOf(message: Message, from: Inbound['from'], key: string): Omit<Inbound, 'text'> {
  const { sessionId, agentId, address } = destinationOf(placeOf(message))
  return { sessionId, agentId, route: { channel: CHANNEL, address }, from, key, deliverReply: true }
}

/** A group that becomes a supergroup says so in both chats. */
function migrationOf(message: Message): { from: number; to: number } | undefined {
  const { chat, migrate_from_chat_id: from = chat.id, migrate_to_chat_id: to = chat.id } = message
  return from === to ? undefined : { from, to }
}
