import { expect } from 'vitest'
import { type Rig, until } from './rig.ts'

/** Enough of a reply to know it by, and short of anything that a platform would escape. */
const OPENING = 6

/** One conversation, as its user sees it. Every method returns once the engine is at rest. */
export class Chat {
  readonly #replies: string[] = []

  constructor(
    private readonly rig: Rig,
    private readonly number: number,
  ) {}

  /** Sends a command and returns its reply. */
  async command(text: string): Promise<string> {
    const before = (await this.#received()).length
    const { direct, reply } = await this.#send(text)
    const shown =
      direct ??
      (await until(`the reply to ${text}`, async () =>
        (
          await this.#received()
        )
          .slice(before)
          .find((message) => message.startsWith(reply?.slice(0, OPENING) ?? '')),
      ))
    if (direct === undefined) this.#replies.push(shown)
    await this.rig.settle()
    return shown
  }

  /** Sends an ordinary message. */
  async say(text: string): Promise<void> {
    const { model } = this.rig
    const before = model.turns.length
    await this.#send(text)
    if (model.held === 0) await until(`a turn for ${text}`, () => model.turns.length > before)
    await this.rig.settle()
  }

  async sayAsStranger(text: string): Promise<void> {
    const { platform } = this.rig
    if (!platform.sayAsStranger) throw new Error('The driver must say that it lacks strangers.')
    await platform.sayAsStranger(this.number, text)
  }

  async start(loop: string): Promise<void> {
    expect(await this.command(`/loop ${loop}`)).toMatch(/^Loop started — /)
  }

  /** Makes one tick happen without moving the clock. */
  async tick(name = ''): Promise<void> {
    const { model } = this.rig
    const before = model.ticks.length
    await this.command(`/loop run ${name}`.trim())
    await until('the tick', () => model.ticks.length > before)
    await this.rig.settle()
  }

  /** `active`, `paused` or `none`, by the opening of the status reply. */
  async state(name = ''): Promise<string> {
    const status = await this.command(`/loop status ${name}`.trim())
    if (status.startsWith('No active loop for this session.')) return 'none'
    return /^Loop (active|paused) — /.exec(status)?.[1] ?? status
  }

  /** What the chat was sent, without the replies to its commands. */
  async heard(): Promise<string[]> {
    const messages = [...(await this.#received())]
    for (const reply of this.#replies) {
      if (messages.includes(reply)) messages.splice(messages.indexOf(reply), 1)
    }
    return messages
  }

  #received(): Promise<string[]> {
    return this.rig.platform.received(this.number)
  }

  async #send(text: string): Promise<{ direct?: string; reply?: string }> {
    const { platform, taken, engine } = this.rig
    const index = taken.length
    const direct = await platform.say(this.number, text)
    if (!engine) return { direct }
    return { direct, ...(await until(`the engine to take ${text}`, () => taken[index])) }
  }
}
