import { setTimeout as sleep } from 'node:timers/promises'
import { type FakeModel, type ModelRequest, startFakeModel } from '../fakes/model.ts'
import { FakeTelegram, Refusal } from '../fakes/telegram.ts'
import { FakeReceiver } from '../fakes/webhook.ts'
import { digestOf, type Heard, type History, now, type Turn } from './history.ts'
import { Page } from './page.ts'
import { Project } from './project.ts'
import type { Random } from './random.ts'
import { FAILED_FILE, RING, readPrompt, replyTo } from './scripts.ts'
import { callsFor, readFiles, readResults } from './tools.ts'

export type Health = 'well' | 'hanging' | 'failing'

const SLOW_REPLY = 3000
const REPLY = /\breply t(\d+) about/g

/** The model, Telegram, the webhook's receiver, a page and a project. They write what they see into the history. */
export class Outside {
  modelHealth: Health = 'well'
  channelHealth: Health = 'well'
  /** While set, the model's answers wait for it. */
  modelGate: Promise<void> | undefined
  model!: FakeModel
  telegram!: FakeTelegram
  receiver!: FakeReceiver
  page!: Page
  readonly project = new Project()
  /** Files that messages to HTTP sessions list, until their user has fetched them. */
  readonly offered: { sessionId: string; id: string; name: string }[] = []
  /** Each session's messages, repeats included. */
  readonly #heard = new Map<string, Heard[]>()

  private constructor(
    private readonly history: History,
    private readonly random: Random,
  ) {}

  static async start(history: History, random: Random): Promise<Outside> {
    const outside = new Outside(history, random)
    outside.model = await startFakeModel((request) => outside.#answer(request))
    outside.telegram = await FakeTelegram.start()
    outside.telegram.intercept = async ({ method, params }) => {
      const isText = method === 'sendMessage' || method === 'editMessageText'
      if (!isText && method !== 'sendDocument' && method !== 'getFile') return
      // A file may rightly take minutes, so only a text hangs.
      if (isText && outside.channelHealth === 'hanging') await new Promise(() => {})
      if (outside.channelHealth === 'failing') {
        if (random.chance(0.5)) return 'drop'
        throw new Refusal(502, 'Bad Gateway')
      }
      const { document } = Object(params)
      if (document) outside.receiveFile(document.name, document.bytes)
      const { text = '', chat_id, disable_notification } = params
      const notifies = method === 'sendMessage' && !disable_notification
      if (notifies) outside.#hear(`telegram:${chat_id}`, text)
      for (const { id, quiet } of outside.#repliesIn(text)) {
        if (quiet && notifies) quiet.hasNotified = true
        else if (quiet) quiet.inStatusAt ??= now()
        else if (notifies) outside.#deliver(id)
      }
    }
    outside.receiver = await FakeReceiver.start(({ id, type, sessionId, data }) => {
      if (type !== 'message' || data.role === 'user') return
      const subject = RING.exec(data.text)?.[1]
      if (subject) history.rings.push({ subject, eventId: id })
      // But for quiet replies, Telegram's sessions count only what Telegram got.
      const isChat = !sessionId.startsWith('telegram:')
      if (isChat) outside.#hear(sessionId, data.text)
      for (const file of (isChat && data.files) || []) outside.offered.push({ sessionId, ...file })
      for (const turn of outside.#repliesIn(data.text))
        if (isChat || turn.quiet) outside.#deliver(turn.id)
    })
    outside.page = await Page.start(history, random.fork('page'))
    return outside
  }

  heard(session: string): Heard[] {
    const heard = this.#heard.get(session) ?? []
    this.#heard.set(session, heard)
    return heard
  }

  receiveFile(name: string, bytes: Buffer): void {
    const download = this.history.downloads.findLast((one) => one.name === name)
    if (download) download.copies.push({ digest: digestOf(bytes), at: now() })
    else this.history.oddities.push(`a file that nobody sent: ${name}`)
  }

  async close(): Promise<void> {
    const refused = this.telegram.calls.filter(({ status }) => status === 400)
    // A fault between an edit and its record makes the edit come again, which changes nothing.
    const repeats = refused
      .filter(({ refusal }) => refusal?.includes('message is not modified'))
      .slice(0, this.history.faults.length)
    this.history.oddities.push(
      ...this.model.violations,
      ...refused
        .filter((call) => !repeats.includes(call))
        .map(({ method, refusal }) => `Telegram refused ${method}: ${refusal}`),
    )
    await Promise.all([
      this.model.close(),
      this.telegram.close(),
      this.receiver.close(),
      this.page.close(),
    ])
  }

  #hear(session: string, text: string): void {
    const { deliveredTo, uploads } = this.history
    for (const [, name] of text.matchAll(FAILED_FILE)) {
      const upload = uploads.findLast((one) => one.name === name)
      if (upload) upload.failure ??= { text, at: now() }
    }
    for (const { id } of this.#repliesIn(text))
      if (!deliveredTo.has(`${id} ${session}`)) deliveredTo.set(`${id} ${session}`, now())
    this.heard(session).push({ text, at: now() })
  }

  #deliver(id: string): void {
    const { delivered } = this.history
    if (!delivered.has(id)) delivered.set(id, now())
  }

  #repliesIn(text: string): Turn[] {
    return [...text.matchAll(REPLY)].flatMap(([, n]) => this.history.turns[Number(n)] ?? [])
  }

  async #answer(request: ModelRequest) {
    const { turns } = this.history
    // A long run would not fit in memory with them.
    this.model.requests.length = 0
    const asked = readPrompt(request.user, turns)
    if (!asked) return 'A summary.'
    for (const earlier of this.#repliesIn(request.raw.replaceAll('\\n', ' ')))
      earlier.remembered = true
    const { digests, tokens } = readFiles(request)
    const begun = readResults(request, this.history)
    const turn: Turn = begun ?? {
      id: `t${turns.length}`,
      worker: request.headers.authorization?.replace('Bearer key-of-', '') ?? '',
      ...asked,
      files: digests[0] ? digests : undefined,
      startedAt: now(),
    }
    if (begun) turn.endedAt = turn.failed = undefined
    else turns.push(turn)
    void request.closed.then(() => {
      turn.endedAt ??= now()
    })
    if (this.modelHealth === 'hanging') return { hang: true }
    if (this.modelHealth === 'failing') {
      Object.assign(turn, { failed: true, endedAt: now() })
      return this.random.pick([{ status: 500 }, { status: 429 }, { drop: true }])
    }
    await sleep(this.random.chance(0.05) ? SLOW_REPLY : this.random.between(0, 500))
    await this.modelGate
    // An odd count: at a power of two, the agent suspects a cut prompt and asks again.
    const usage = { input: tokens | 1, output: 10 }
    const calls = !begun && callsFor(turn, this.history, this.project, this.random)
    if (calls) return { calls, usage }
    if (turn.endedAt === undefined) turn.answeredAt = turn.endedAt = now()
    return { text: replyTo(turn), usage }
  }
}
