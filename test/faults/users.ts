import { randomBytes, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { PNG } from '../support/files.ts'
import { type Fleet, TOKEN } from './fleet.ts'
import {
  DESTINATIONS,
  digestOf,
  FORWARDER,
  type History,
  JOBS,
  now,
  PERIOD,
  type Request,
} from './history.ts'
import { hasBegun } from './jobs.ts'
import type { Outside } from './outside.ts'
import { LARGE } from './project.ts'
import type { Random } from './random.ts'
import { LIST_OF_CHANGES, SCRIPTS } from './scripts.ts'

const LOOPERS = [101, 102, 103]
const WATCHER = 104
const TASKS = [...JOBS, 'picture'] as const
type Task = (typeof TASKS)[number]
const userOf = (task: Task) => 105 + TASKS.indexOf(task)
export const TELEGRAM_USERS = [...LOOPERS, WATCHER, ...TASKS.map(userOf)]
export const TELEGRAM_ADMINS = [LOOPERS[0], userOf('workspace')]
const SESSIONS = [...LOOPERS.map((id) => `telegram:${id}`), 'web-1', 'web-2', 'web-3']
const NOT_SAVED = 'Error: I could not save'
const AUTHORIZATION = { authorization: `Bearer ${TOKEN}` }

interface Attachment {
  name: string
  bytes: Buffer<ArrayBuffer>
}

/**
 * Six keep one loop each throughout, and beside it write messages and start and cancel loops. Two
 * watch the page, one sends pictures, and for each kind of job one asks for the next when the last
 * has ended.
 */
export class Users {
  /** Requests that got a 503. */
  refusals = 0
  #subjects = 0
  #isOver = false
  #lives: Promise<void>[] = []

  constructor(
    private readonly history: History,
    private readonly fleet: Fleet,
    private readonly outside: Outside,
    private readonly random: Random,
  ) {}

  start(): void {
    this.#lives = [
      ...SESSIONS.map((session) => this.#live(session, this.random.fork(session))),
      ...[`telegram:${WATCHER}`, 'web-watcher'].map((session) =>
        this.#ask('watch', session, this.#subject('watch')),
      ),
      this.#forward(),
      this.#download(),
      ...TASKS.map((task) => this.#work(task, userOf(task), this.random.fork(task))),
    ]
  }

  /** Starts a loop in a session of its own, whose user never waits for the model. */
  startLoop(): void {
    this.#lives.push(this.#ask('start', `web-${this.#subject('lone')}`, this.#subject('loop')))
  }

  async stop(): Promise<void> {
    this.#isOver = true
    await Promise.all(this.#lives)
  }

  async #live(session: string, random: Random): Promise<void> {
    await this.#ask('start', session, this.#subject('loop'))
    while (!this.#isOver) {
      await sleep(random.between(0, 1500))
      if (random.chance(0.6)) {
        await this.#ask('message', session, this.#subject('message'))
      } else {
        const loop = this.#subject('loop')
        await this.#ask('start', session, loop)
        await sleep(random.between(0, 2.5 * PERIOD))
        await this.#ask('cancel', session, loop)
      }
    }
  }

  async #forward(): Promise<void> {
    for (const [name, session] of Object.entries(DESTINATIONS))
      await this.#ask('name', session, name)
    await this.#ask('start', 'web-forwarder', FORWARDER)
  }

  #subject(kind: string): string {
    return `${kind}${this.#subjects++}`
  }

  /** By turns on Telegram and in a new HTTP session, so that a notice sent twice ends no later job. */
  async #work(job: Task, user: number, random: Random): Promise<void> {
    for (let round = user; !this.#isOver; round++) {
      const subject = this.#subject(job)
      const session = round % 2 ? `telegram:${user}` : `web-${subject}`
      if (job === 'wait') await this.#ask('outer loop', session, this.#subject('switch'))
      await this.#ask(job, session, subject)
      // Files and commands cost the machine more than words.
      await sleep(random.between(0, job === 'workspace' || job === 'picture' ? 6000 : 1500))
    }
  }

  #attach({ kind, subject, askedAt }: Request): Attachment | undefined {
    const isLog = kind === 'message' && /[02468]$/.test(subject)
    if (!isLog && kind !== 'picture') return undefined
    const [name, bytes] = isLog
      ? [`${subject}.log`, Buffer.from(`the log of ${subject}`)]
      : [`${subject}.png`, Buffer.concat([PNG, randomBytes(subject.endsWith('0') ? LARGE : 2000)])]
    this.history.uploads.push({ subject, name, digest: digestOf(bytes), sentAt: askedAt })
    return { name, bytes }
  }

  /** Fetches each file that an HTTP session is sent, from any worker that answers. */
  async #download(): Promise<void> {
    const { offered } = this.outside
    for (; !this.#isOver; await sleep(100)) {
      const { url } = (offered[0] && this.random.pick(this.fleet.workers)) ?? {}
      const file = url && offered.shift()
      if (!file) continue
      const bytes = await fetch(`${url}/api/sessions/${file.sessionId}/files/${file.id}`, {
        headers: AUTHORIZATION,
        signal: AbortSignal.timeout(3000),
      })
        .then(async (response) => response.status !== 503 && (await response.arrayBuffer()))
        .catch(() => undefined)
      if (bytes) this.outside.receiveFile(file.name, Buffer.from(bytes))
      else offered.push(file)
    }
  }

  async #ask(kind: Request['kind'], session: string, subject: string): Promise<void> {
    if (this.#isOver) return
    const request: Request = { kind, session, subject, askedAt: now() }
    this.history.requests.push(request)
    const script = SCRIPTS[kind]
    const text = script.text(`${subject} in ${session}`, subject, this.outside.page.url)
    const heard = this.outside.heard(session)
    const first = heard.length
    const find = (pattern: RegExp) => heard.slice(first).find(({ text }) => pattern.test(text))
    let read = first
    const file = this.#attach(request)
    const { project } = this.outside
    const before = kind === 'workspace' && project.read()
    request.answer = await this.#send(session, text, file)
    while (!request.answer && !this.#isOver) {
      await sleep(20)
      const news = heard.slice(read)
      read += news.length
      if (news.length > 0) request.answer = find(script.answer(subject))
      if (news.some((message) => message.text.startsWith(NOT_SAVED)))
        await this.#send(session, text, file)
    }
    while (script.ending && hasBegun(request) && !request.ending && !this.#isOver) {
      await sleep(100)
      request.ending = find(script.ending(subject))
    }
    for (; before && !request.visit && !this.#isOver; await sleep(100)) {
      const list = find(LIST_OF_CHANGES)
      if (list) request.visit = { list, ...project.compare(before, subject) }
    }
  }

  /** Over HTTP it tries any worker, under one key, until one acknowledges. */
  async #send(session: string, text: string, file?: Attachment): Promise<Request['answer']> {
    if (session.startsWith('telegram:')) {
      const { telegram } = this.outside
      const place = { user: Number(session.split(':')[1]) }
      if (file)
        telegram.write(undefined, place, {
          caption: text,
          document: telegram.upload(file.bytes, file.name),
        })
      else telegram.write(text, place)
      return undefined
    }
    const headers = { ...AUTHORIZATION, 'idempotency-key': randomUUID() }
    const form = new FormData()
    form.set('text', text)
    if (file) form.set('file', new Blob([file.bytes]), file.name)
    for (; !this.#isOver; await sleep(200)) {
      const { url } = this.random.pick(this.fleet.workers) ?? {}
      if (!url) continue
      const { status, body } = await fetch(
        `${url}/api/sessions/${session}/${file ? 'files' : 'messages'}`,
        {
          method: 'POST',
          headers,
          body: file ? form : JSON.stringify({ text }),
          signal: AbortSignal.timeout(3000),
        },
      )
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => ({ status: 0, body: {} }))
      if (status === 200) return { text: body.reply, at: now() }
      if (status === 202) return undefined
      if (status === 503 && body.error?.code === 'store_unavailable') this.refusals += 1
      else if (status !== 0) this.history.oddities.push(`${status}: ${JSON.stringify(body)}`)
    }
    return undefined
  }
}
