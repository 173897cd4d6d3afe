import {
  type Channel,
  type Clock,
  type Delivery,
  HOUR,
  type MessageUpdate,
  MINUTE,
  type Outgoing,
} from '@loopgate/engine'
import {
  type APIMessage,
  MessageFlags,
  type RateLimitData,
  type RawFile,
  REST,
  RESTJSONErrorCodes,
  type RESTOptions,
  type RESTPostAPICurrentUserCreateDMChannelJSONBody,
  RequestMethod,
  type RouteLike,
  Routes,
} from 'discord.js'
import { type Body, bodiesOf } from './bodies.ts'
import { download } from './download.ts'
import { deliveryAfter, hasCode, isRefusedContent, isWrongToken } from './failures.ts'
import { escapeProse, splitReply } from './literals.ts'
import { splitPlain } from './plain.ts'
import { Slots } from './slots.ts'

export const CHANNEL_NAME = 'discord'

/** Half of the 50 requests that discord.js lets through in a second, so a user's reply is among them. */
const BACKGROUND_REQUESTS = 25
/** The longest that discord.js holds a request for the next second's share. */
const NEXT_SECOND_MS = 1200
const UPDATES_PER_SECOND = 10
/** Begins the address of a user, whose direct channel must be asked for. */
const DIRECT = 'user:'

interface ChannelOptions {
  rest: Partial<RESTOptions>
  /** Null while someone's own client has not logged in. */
  token(): string | null
  allowedUsers: readonly string[]
  admins?: readonly string[]
  clock: Clock
}

/** Sends through REST alone, so it works on a worker that has no gateway connection. */
export class DiscordChannel implements Channel {
  readonly name = CHANNEL_NAME
  readonly sessionPrefix = `${CHANNEL_NAME}:`
  readonly asksTimezone = true
  /** Discord's default. Only a boosted server takes more. */
  readonly fileBytes = 10 * 2 ** 20
  readonly display =
    'The chat is Discord. It shows bold, italics, headings, lists, links, quotes and code, but no tables or images.'
  /** Edits of an older message have a further cap: error 30046. */
  readonly editWindowMs = HOUR
  readonly access: NonNullable<Channel['access']>
  readonly #options: ChannelOptions
  readonly #rest: REST
  /** Has queues of its own, so that a hanging update holds up no message. It waits for no limit. */
  readonly #updates: REST
  readonly #background = new Slots(BACKGROUND_REQUESTS)
  readonly #holds = new Map<string, Promise<unknown>>()
  #refused: { error: unknown; until: number } | undefined

  constructor(options: ChannelOptions) {
    const allowed = new Set(options.allowedUsers)
    this.access = {
      allows: (userId) => allowed.has(userId),
      setting: 'DISCORD_ALLOWED_USERS',
      admins: options.admins ?? options.allowedUsers.slice(0, 1),
      directAddress: (userId) => DIRECT + userId,
    }
    this.#options = options
    this.#rest = new REST({ ...options.rest, retries: 1, rejectOnRateLimit: isLongWait })
    this.#updates = new REST({
      ...options.rest,
      retries: 0,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: UPDATES_PER_SECOND,
    })
  }

  async deliver(message: Outgoing): Promise<Delivery> {
    if (message.address.startsWith(DIRECT))
      return this.#inDirectChannel(message.address, (address) =>
        this.deliver({ ...message, address }),
      )
    const parts = message.role === 'notice' ? splitPlain(message.text) : splitReply(message.text)
    await this.#holds.get(message.address)
    const bodies = bodiesOf(parts, message.buttons, message)
    let messageId: string | undefined
    try {
      for (const [index, body] of bodies.entries()) {
        if (index < message.sentParts) continue
        const last = index === bodies.length - 1
        const send = (): Promise<string | undefined> => this.#sendPart(message, body, index, last)
        messageId = await (message.origin === 'user' ? send() : this.#background.run(send))
        if (!last) await message.partSent(messageId)
      }
      return { status: 'sent', messageId }
    } catch (error) {
      // A chat that takes no files still takes messages, so its loops go on.
      if (message.file && hasCode(error, RESTJSONErrorCodes.MissingPermissions))
        return { status: 'rejected', reason: 'the bot lacks the Attach Files permission' }
      return deliveryAfter(error)
    }
  }

  async #inDirectChannel(
    address: string,
    send: (channelId: string) => Promise<Delivery>,
  ): Promise<Delivery> {
    const body = { recipient_id: address.slice(DIRECT.length) }
    return this.#post(Routes.userChannels(), body).then(
      (channel) => send((channel as { id: string }).id),
      deliveryAfter,
    )
  }

  download(url: string, signal: AbortSignal): AsyncIterable<Uint8Array> {
    return download(url, signal, this.#options.rest.api)
  }

  async typing(address: string): Promise<Delivery | undefined> {
    // Typing signs and messages share one limit, and messages come first.
    if (this.#background.full) return undefined
    try {
      await this.#background.run(() => this.#post(Routes.channelTyping(address)))
      return undefined
    } catch (error) {
      const reopensWithReply = hasCode(error, RESTJSONErrorCodes.InvalidActionOnArchivedThread)
      return reopensWithReply ? undefined : deliveryAfter(error)
    }
  }

  async update(update: MessageUpdate): Promise<Delivery> {
    const { address, signal } = update
    if (address.startsWith(DIRECT))
      return this.#inDirectChannel(address, (id) => this.update({ ...update, address: id }))
    if (update.routine && this.#background.full)
      return { status: 'later', reason: 'messages come first' }
    const text = update.kind === 'delete' ? undefined : update.text
    const [content, overflow] = text === undefined ? [] : splitPlain(text)
    if (overflow) return { status: 'rejected', reason: 'the text does not fit in one message' }
    const [whole] = update.kind === 'delete' ? [] : bodiesOf([content ?? ''], update.buttons)
    const body = whole && { ...whole, content: content && whole.content }
    try {
      if (update.kind === 'post') {
        await this.#holds.get(address)
        const flags = MessageFlags.SuppressEmbeds | MessageFlags.SuppressNotifications
        const route = Routes.channelMessages(address)
        const silent = { ...body, flags }
        const sent = await this.#request(this.#updates, RequestMethod.Post, route, silent, signal)
        return { status: 'sent', messageId: Object(sent).id }
      }
      const method = update.kind === 'edit' ? RequestMethod.Patch : RequestMethod.Delete
      const route = Routes.channelMessage(address, update.messageId)
      await this.#request(this.#updates, method, route, body, signal)
      return { status: 'sent' }
    } catch (error) {
      const delivery = deliveryAfter(error)
      const isDeleted = hasCode(error, RESTJSONErrorCodes.UnknownMessage)
      return isDeleted ? { status: 'rejected', reason: 'the message was deleted' } : delivery
    }
  }

  /** Keeps deliveries behind a command's answer, which a quick tick could otherwise overtake. */
  holdBehind(address: string, answer: Promise<void>): void {
    const hold = Promise.allSettled([this.#holds.get(address), answer]).then(() => {
      if (this.#holds.get(address) === hold) this.#holds.delete(address)
    })
    this.#holds.set(address, hold)
  }

  /** Sends what the engine does not store. Discord drops a repeat of the same `key`. Gives the last message's id. */
  async send(
    address: string,
    bodies: Body[],
    key: string,
    signal?: AbortSignal,
    files?: RawFile[],
  ): Promise<string | undefined> {
    let sent: Partial<APIMessage> = {}
    for (const [index, body] of bodies.entries()) {
      const once = { ...body, nonce: `${key}.${index}`, enforce_nonce: true }
      sent = Object(await this.#post(Routes.channelMessages(address), once, signal, files))
    }
    return sent.id
  }

  async #sendPart(
    message: Outgoing,
    body: Body,
    index: number,
    last: boolean,
  ): Promise<string | undefined> {
    const { address, signal, file } = message
    const key = `${message.id}.${index}`
    try {
      const files = file && [{ name: file.name, data: file.bytes }]
      const content =
        message.role === 'notice' ? body.content : body.content && escapeProse(body.content)
      return await this.send(address, [{ ...body, content }], key, signal, files)
    } catch (error) {
      if (message.role === 'notice' || !isRefusedContent(error)) throw error
      const plain = bodiesOf(splitPlain(body.content ?? ''), last ? message.buttons : [], {
        silent: message.silent,
      })
      return this.send(address, plain, `${key}p`, signal)
    }
  }

  #post(
    route: RouteLike,
    body?: Body | RESTPostAPICurrentUserCreateDMChannelJSONBody,
    signal?: AbortSignal,
    files?: RawFile[],
  ): Promise<unknown> {
    return this.#request(this.#rest, RequestMethod.Post, route, body, signal, files)
  }

  async #request(
    rest: REST,
    method: RequestMethod,
    fullRoute: RouteLike,
    body?: Body | RESTPostAPICurrentUserCreateDMChannelJSONBody,
    signal?: AbortSignal,
    files?: RawFile[],
  ): Promise<unknown> {
    const { clock } = this.#options
    const token = this.#options.token()
    if (!token) throw new Error('the Discord client has not logged in')
    // Discord blocks an address that keeps sending a bad token.
    if (this.#refused && clock.now() < this.#refused.until) throw this.#refused.error
    signal?.throwIfAborted()
    // discord.js never takes its listener off a signal, so it gets one that dies with the request.
    const request = new AbortController()
    const abort = (): void => request.abort()
    signal?.addEventListener('abort', abort)
    try {
      return await rest
        .setToken(token)
        .request({ method, fullRoute, body, files, signal: request.signal })
    } catch (error) {
      if (isWrongToken(error)) this.#refused = { error, until: clock.now() + MINUTE }
      throw error
    } finally {
      signal?.removeEventListener('abort', abort)
    }
  }
}

/** Such a wait goes back to the engine, so that it holds no slot and delays no other chat. */
function isLongWait(limit: RateLimitData): boolean {
  return !limit.global || limit.retryAfter > NEXT_SECOND_MS
}
