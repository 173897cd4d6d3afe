import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Fleet, TOKEN } from './fleet.ts'
import { type History, now, PERIOD, type Request } from './history.ts'
import type { Outside } from './outside.ts'
import type { Random } from './random.ts'

export const TELEGRAM_USERS = [101, 102, 103]
const SESSIONS = [...TELEGRAM_USERS.map((id) => `telegram:${id}`), 'web-1', 'web-2', 'web-3']
const NOT_SAVED = 'Error: I could not save'

/** Each keeps one loop throughout, and beside it writes messages and starts and cancels loops. */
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
    this.#lives = SESSIONS.map((session) => this.#live(session, this.random.fork(session)))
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

  #subject(kind: string): string {
    return `${kind}${this.#subjects++}`
  }

  async #ask(kind: Request['kind'], session: string, subject: string): Promise<void> {
    if (this.#isOver) return
    const request: Request = { kind, session, subject, askedAt: now() }
    this.history.requests.push(request)
    const [text, answer] = (
      {
        start: [
          `/loop ${PERIOD / 1000}s --forever --name ${subject} watch ${subject} in ${session}`,
          new RegExp(`^Loop started.* ${subject} `),
        ],
        cancel: [`/loop cancel ${subject}`, /^Loop canceled|^No active loop/],
        message: [
          `tell me ${subject} in ${session}`,
          new RegExp(`about ${subject}\\.|^Your message got no reply`),
        ],
      } as const
    )[kind]
    const heard = this.outside.heard(session)
    let read = heard.length
    request.answer = await this.#send(session, text)
    while (!request.answer && !this.#isOver) {
      await sleep(20)
      const news = heard.slice(read)
      read += news.length
      request.answer = news.find((message) => answer.test(message.text))
      if (news.some((message) => message.text.startsWith(NOT_SAVED)))
        await this.#send(session, text)
    }
  }

  /** Over HTTP it tries any worker, under one key, until one acknowledges. */
  async #send(session: string, text: string): Promise<Request['answer']> {
    if (session.startsWith('telegram:')) {
      this.outside.telegram.write(text, { user: Number(session.split(':')[1]) })
      return undefined
    }
    const headers = {
      authorization: `Bearer ${TOKEN}`,
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
    }
    for (; !this.#isOver; await sleep(200)) {
      const { url } = this.random.pick(this.fleet.workers) ?? {}
      if (!url) continue
      const { status, body } = await fetch(`${url}/api/sessions/${session}/messages`, {
        method: 'POST',
        headers,
        body: JSON.stringify({ text }),
        signal: AbortSignal.timeout(3000),
      })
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
