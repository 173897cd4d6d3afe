import { EventEmitter, once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import type { Message, Update } from 'grammy/types'
import { checkCommands, checkMessage, demand, type Params, Refusal } from './telegram-rules.ts'
import {
  CHANNEL_DMS,
  chatOf,
  entitiesIn,
  messageAt,
  type Place,
  userOf,
} from './telegram-updates.ts'

export { type Place, Refusal }

export interface Sent {
  chat: number
  topic?: number
  directTopic?: number
  /** As a user sees it. */
  text: string
  buttons: { label: string; data: string }[]
  params: Params
  message: Message
}

export interface Call {
  method: string
  params: Params
  /** Absent until it is answered. */
  status?: number
  /** Why it was refused. */
  refusal?: string
}

/** Runs before a method. Throw a `Refusal`, return `'drop'` to cut the connection, or stall. */
export type Interceptor = (call: Call) => unknown

export interface FakeTelegramOptions {
  token?: string
  /** Messages and typing signs taken in any one second; more get a 429. Default: no limit. */
  perSecond?: number
}

/** A strict Bot API on loopback. Pass `url` as the API root. */
export class FakeTelegram {
  url = ''
  readonly token: string
  readonly me = {
    id: 999,
    is_bot: true,
    first_name: 'Loopgate',
    username: 'LoopBot',
    can_join_groups: true,
    can_read_all_group_messages: false,
  }
  readonly calls: Call[] = []
  /** The messages that notified, as they now read. */
  readonly sent: Sent[] = []
  /** Those sent with `disable_notification`. */
  readonly silent: Sent[] = []
  readonly documents: { chat: number; name: string; bytes: Buffer }[] = []
  /** What users have uploaded, by `file_id`. */
  readonly files = new Map<string, Buffer>()
  /** Updates that no `getUpdates` has confirmed. */
  pending: Update[] = []
  commands: NonNullable<Params['commands']> = []
  webhook?: { url: string; secret?: string }
  intercept?: Interceptor
  nextUpdateId = 1000
  /** Chats (`'-5'`) and topics (`'-5:7'`) that take no messages. */
  readonly unreachable = new Map<string, Refusal>()

  readonly #server = createServer((request, response) => void this.#serve(request, response))
  readonly #changes = new EventEmitter().setMaxListeners(0)
  readonly #openQueries = new Set<string>()
  readonly #perSecond: number
  #recent: number[] = []
  #nextMessageId = 1
  #endPoll?: () => void

  private constructor({ token = '999:fake-token', perSecond = Infinity }: FakeTelegramOptions) {
    this.token = token
    this.#perSecond = perSecond
  }

  static async start(options: FakeTelegramOptions = {}): Promise<FakeTelegram> {
    const fake = new FakeTelegram(options)
    await once(fake.#server.listen(0, '127.0.0.1'), 'listening')
    fake.url = `http://127.0.0.1:${(fake.#server.address() as AddressInfo).port}`
    return fake
  }

  async close(): Promise<void> {
    this.#server.closeAllConnections()
    await new Promise((resolve) => this.#server.close(resolve))
  }

  /** A user writes. `fields` add to the message or replace its parts. */
  write(text: string | undefined, place: Place = {}, fields: object = {}): Update {
    const typed = text === undefined ? {} : { text, entities: entitiesIn(text) }
    return this.push({
      message: { ...messageAt(place, this.#nextMessageId++), ...typed, ...fields },
    })
  }

  /** The fields that describe a user's file in a message. */
  upload(content: string | Buffer, name?: string): object {
    const id = `file-${this.files.size}`
    this.files.set(id, Buffer.from(content))
    return {
      file_id: id,
      file_unique_id: id,
      file_size: Buffer.byteLength(content),
      file_name: name,
    }
  }

  /** A user presses a button under `sent`. */
  press(sent: Pick<Sent, 'message'>, data: string, user = 111): Update {
    const id = `query-${this.nextUpdateId}`
    this.#openQueries.add(id)
    const from = userOf({ user })
    return this.push({
      callback_query: { id, from, chat_instance: '1', message: sent.message, data },
    })
  }

  /** Queues any update. One that has an `update_id` is delivered again. */
  push(fields: object): Update {
    const update = { update_id: this.nextUpdateId++, ...fields }
    this.pending.push(update)
    this.#changes.emit('change')
    return update
  }

  /** Resolves with the first truthy result, trying again after each request or update. */
  async until<T>(condition: () => T): Promise<NonNullable<T>> {
    for (;;) {
      const result = condition()
      if (result) return result
      await once(this.#changes, 'change')
    }
  }

  /** Resolves once the bot has confirmed every update so far. */
  async confirmed(): Promise<void> {
    await this.until(() => this.pending.length === 0)
  }

  /** Lets the waiting `getUpdates` time out now. */
  endPoll(): void {
    this.#endPoll?.()
  }

  /** What a chat shows, in all its topics. */
  texts(chat = 111): string[] {
    return this.sent.filter((sent) => sent.chat === chat).map(({ text }) => text)
  }

  callsOf(method: string): Call[] {
    return this.calls.filter((call) => call.method === method)
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, credential, method = ''] = new URL(request.url ?? '', this.url).pathname.split('/')
    if (credential === 'file') return this.#download(request.url ?? '', response)
    const call: Call = { method, params: {} }
    let body: object
    try {
      call.params = await paramsOf(request)
      this.calls.push(call)
      this.#changes.emit('change')
      if (credential !== `bot${this.token}`) throw new Refusal(401, 'Unauthorized')
      if ((await this.intercept?.(call)) === 'drop') return void response.destroy()
      body = { ok: true, result: await this.#run(call, response) }
      call.status = 200
    } catch (error) {
      const { code, message, parameters } =
        error instanceof Refusal ? error : new Refusal(400, `Bad Request: ${error}`)
      body = { ok: false, error_code: code, description: message, parameters }
      call.status = code
      call.refusal = message
    }
    response.writeHead(call.status, { 'content-type': 'application/json' })
    response.end(JSON.stringify(body))
    this.#changes.emit('change')
  }

  #download(path: string, response: ServerResponse): void {
    const file = this.files.get(path.replace(`/file/bot${this.token}/documents/`, ''))
    response.writeHead(file ? 200 : 404).end(file)
  }

  #run({ method, params }: Call, response: ServerResponse): unknown {
    switch (method) {
      case 'getMe':
        return this.me
      case 'getUpdates':
        return this.#getUpdates(params, response)
      case 'sendMessage':
        return this.#sendMessage(params)
      case 'getFile': {
        const { file_id } = Object(params)
        const file = this.files.get(file_id)
        demand(file, 'invalid file_id')
        demand(file.length <= 20 * 2 ** 20, 'file is too big')
        return { file_id, file_size: file.length, file_path: `documents/${file_id}` }
      }
      case 'sendDocument': {
        const { name, bytes } = Object(params).document
        demand(bytes?.length > 0, 'file must be non-empty')
        if (bytes.length > 50 * 2 ** 20) throw new Refusal(413, 'Request Entity Too Large')
        const place = this.#admit(params)
        this.documents.push({ chat: place.chat, name, bytes })
        return { ...messageAt(place, this.#nextMessageId++), from: this.me }
      }
      case 'sendChatAction':
        this.#admit(params)
        return true
      case 'editMessageText':
        return this.#edit(params, checkMessage(params))
      case 'editMessageReplyMarkup':
        return this.#edit(params)
      case 'deleteMessage': {
        const sent = this.#find(params, 'message to delete not found')
        for (const list of [this.sent, this.silent])
          if (list.includes(sent)) list.splice(list.indexOf(sent), 1)
        return true
      }
      case 'answerCallbackQuery':
        demand((params.text ?? '').length <= 200, 'MESSAGE_TOO_LONG')
        demand(this.#openQueries.delete(params.callback_query_id ?? ''), 'query is too old')
        return true
      case 'setMyCommands':
        demand(params.commands, 'commands are missing')
        checkCommands(params.commands)
        this.commands = params.commands
        return true
      case 'getMyCommands':
        return this.commands
      case 'setWebhook':
        demand(/^[\w-]{1,256}$/.test(params.secret_token ?? 'none'), 'secret token is invalid')
        // Plain HTTP is for a Bot API server that you run yourself.
        demand(params.url && /^(https:|http:\/\/127\.0\.0\.1)/.test(params.url), 'bad webhook')
        this.webhook = { url: params.url, secret: params.secret_token }
        return true
      case 'deleteWebhook':
        this.webhook = undefined
        if (params.drop_pending_updates) this.pending = []
        return true
      case 'getWebhookInfo':
        return { url: this.webhook?.url ?? '', pending_update_count: this.pending.length }
      case 'getChat':
        return chatOf({ chat: Number(params.chat_id) })
      case 'deleteMyCommands':
      case 'setMessageReaction':
        return true
      default:
        throw new Refusal(404, 'Not Found')
    }
  }

  async #getUpdates(params: Params, response: ServerResponse): Promise<Update[]> {
    if (this.webhook) {
      throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
    }
    const { offset = 0, limit = 100, timeout = 0, allowed_updates: kinds } = params
    let over = timeout === 0
    const end = (): void => {
      over = true
      this.#changes.emit('change')
    }
    this.#endPoll = end
    const timer = setTimeout(end, timeout * 1000)
    response.once('close', end)
    const unconfirmed = (update: Update): boolean => update.update_id >= offset
    const wanted = (update: Update): boolean => !kinds?.length || kinds.some((k) => k in update)
    this.pending = this.pending.filter(unconfirmed)
    this.#changes.emit('change')
    await this.until(() => over || this.#endPoll !== end || this.pending.some(wanted))
    clearTimeout(timer)
    if (this.#endPoll !== end) {
      throw new Refusal(409, 'Conflict: terminated by other getUpdates request')
    }
    return this.pending.filter(wanted).slice(0, limit)
  }

  #sendMessage(params: Params): Message {
    const text = checkMessage(params)
    const place = this.#admit(params)
    const message = { ...messageAt(place, this.#nextMessageId++), from: this.me, text }
    const list = params.disable_notification ? this.silent : this.sent
    list.push({ ...place, text, buttons: buttonsOf(params), params, message })
    return message
  }

  #find(params: Params, missing: string): Sent {
    const sent = [...this.sent, ...this.silent].find(
      ({ chat, message }) =>
        chat === Number(params.chat_id) && message.message_id === params.message_id,
    )
    demand(sent, missing)
    return sent
  }

  /** An edit counts against the rate limit, must change something, and drops a keyboard that it leaves out. */
  #edit(params: Params, text?: string): Message {
    const sent = this.#find(params, 'message to edit not found')
    this.#admit({ ...sent.params })
    checkMessage({ text: sent.text, reply_markup: params.reply_markup })
    const edited = { text: text ?? sent.text, buttons: buttonsOf(params) }
    demand(
      edited.text !== sent.text || JSON.stringify(edited.buttons) !== JSON.stringify(sent.buttons),
      'message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message',
    )
    Object.assign(sent, edited)
    return { ...sent.message, text: sent.text }
  }

  #admit(params: Params): Pick<Sent, 'chat' | 'topic' | 'directTopic'> {
    const chat = Number(params.chat_id)
    const topic = params.message_thread_id
    demand(chat, 'chat not found')
    const directTopic = params.direct_messages_topic_id
    demand(chat !== CHANNEL_DMS || directTopic, 'channel direct messages topic must be specified')
    // The General topic has the id 1, and must be addressed without it.
    demand(topic !== 1, 'message thread not found')
    const refusal = this.unreachable.get(`${chat}`) ?? this.unreachable.get(`${chat}:${topic}`)
    if (refusal) throw refusal
    const now = performance.now()
    this.#recent = this.#recent.filter((at) => at > now - 1000)
    if (this.#recent.length >= this.#perSecond) throw tooManyRequests(1)
    this.#recent.push(now)
    return { chat, topic, directTopic }
  }
}

/** By hand: the Bot API takes grammY's unquoted file names, and Node's parser does not. */
async function paramsOf(request: IncomingMessage): Promise<Params> {
  const body = await buffer(request)
  const boundary = /boundary=(.+)/.exec(request.headers['content-type'] ?? '')?.[1]
  if (!boundary) return JSON.parse(String(body) || '{}')
  const fields: Record<string, unknown> = {}
  for (const part of body.toString('latin1').split(`--${boundary}`).slice(1, -1)) {
    const [, head = '', content = ''] = /^\r\n(.*?)\r\n\r\n(.*)\r\n$/s.exec(part) ?? []
    const name = /filename="?([^"\r]*)/.exec(Buffer.from(head, 'latin1').toString())?.[1]
    const bytes = Buffer.from(content, 'latin1')
    fields[/name="(.*?)"/.exec(head)?.[1] ?? ''] = name
      ? { name, bytes }
      : Number(content) || String(bytes)
  }
  return { ...fields, document: fields[String(fields.document).replace('attach://', '')] } as Params
}

function buttonsOf({ reply_markup }: Params): Sent['buttons'] {
  return (reply_markup?.inline_keyboard ?? []).flat().map((button) => ({
    label: button.text,
    data: 'callback_data' in button ? button.callback_data : '',
  }))
}

export function tooManyRequests(seconds: number): Refusal {
  return new Refusal(429, `Too Many Requests: retry after ${seconds}`, { retry_after: seconds })
}
