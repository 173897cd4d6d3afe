import { setImmediate as nextMacrotask } from 'node:timers/promises'
import { receiveEvent, tellRefusal } from '../../core/hooks/receive.ts'
import type { Arrival, HookRecord } from '../../core/hooks/types.ts'
import { parseValue, valueKey } from '../../core/session/session.ts'
import { LoopgateError, messageOf } from '../../ports/errors.ts'
import type {
  EventOutcome,
  EventRequest,
  EventText,
  HookHandle,
  Hooks,
  IncomingEvent,
} from '../../ports/hooks.ts'
import { limits } from '../../ports/limits.ts'
import { readEvent } from '../../text/events/read-event.ts'
import { clip, oneLine } from '../../text/strings.ts'
import type { Runtime } from '../runtime.ts'

/** A longer body is read off the event loop. */
const LARGE_BODY = 100_000
/** What one hook may add to one commit, and so how long its flood can keep a command waiting. */
const BATCH = { events: 100, characters: 1_000_000 }
/** Turns of the event loop. They let a request that has just come finish its look-up and join the commit. */
const GATHERING_TURNS = 3
const NAME_CHARACTERS = 100

interface Waiting {
  arrival: Arrival
  resolve(outcome: EventOutcome): void
  reject(error: unknown): void
}

/** Where events come in. All that arrive together share one look-up and one commit. */
export class Intake implements Hooks {
  readonly #runtime: Runtime
  readonly #listeners: ((outcome: EventOutcome) => void)[] = []
  /** By loop id, for each loop that has a commit under way. */
  readonly #waiting = new Map<string, Waiting[]>()
  #lookUp: { keys: Set<string>; values: Promise<Map<string, string>> } | undefined

  constructor(runtime: Runtime) {
    this.#runtime = runtime
  }

  onEvent(listener: (outcome: EventOutcome) => void): void {
    this.#listeners.push(listener)
  }

  async find(id: string): Promise<HookHandle | undefined> {
    const record = await this.recordOf(id)
    if (!record) {
      this.#count('unknown_hook')
      return undefined
    }
    const { sessionId, loopId, secret } = record
    return {
      secret: secret === undefined ? undefined : { value: this.#runtime.hookSecret(secret) },
      isAlarm: record.expect ?? false,
      post: (event) => this.post(record, event),
      refuse: async (why) => {
        this.#count(why)
        if (why === 'bad_signature') return
        await this.#runtime.scheduler.submit({
          sessionId,
          routine: true,
          apply: (tx) => tellRefusal(tx, loopId, why),
        })
      },
    }
  }

  /** It is found by a digest, so the time taken says nothing about how close a wrong id is. */
  async recordOf(id: string): Promise<HookRecord | undefined> {
    const key = valueKey.hook(id)
    if (!this.#lookUp) {
      const keys = new Set<string>()
      this.#lookUp = { keys, values: this.#readSoon(keys) }
    }
    this.#lookUp.keys.add(key)
    return parseValue<HookRecord>((await this.#lookUp.values).get(key))
  }

  async #readSoon(keys: Set<string>): Promise<Map<string, string>> {
    await nextMacrotask()
    this.#lookUp = undefined
    return this.#runtime.store.readValues([...keys]).catch((error) => {
      throw new LoopgateError('store_unavailable', messageOf(error))
    })
  }

  async post(record: HookRecord, event: IncomingEvent, topicTime?: number): Promise<EventOutcome> {
    const { agent, sanitize } = this.#runtime
    const { body, contentType } = event
    const needsShortForm = record.say || record.expect || agent.remindersOnly
    const request = { body, contentType, if: record.if, only: record.only, needsShortForm }
    const read = await this.#read(record.sessionId, request)
    const name = event.name && clip(oneLine(sanitize(event.name)), NAME_CHARACTERS)
    const short =
      read?.short === undefined
        ? undefined
        : sanitize([name, read.short].filter(Boolean).join(': '))
    const keys = event.keys.map((key) => valueKey.delivery(record.loopId, key))
    const text = read?.text && sanitize(read.text)
    const isBroken = read !== undefined && text === undefined
    return this.#count(await this.#store(record, { keys, name, text, short, isBroken, topicTime }))
  }

  async #read(sessionId: string, request: EventRequest): Promise<EventText | undefined> {
    const { sources, stopped } = this.#runtime
    if (request.body.length < LARGE_BODY || !sources?.readEvent) return readEvent(request)
    return sources.readEvent(request, { sessionId, signal: stopped })
  }

  #store(record: HookRecord, arrival: Arrival): Promise<EventOutcome> {
    return new Promise((resolve, reject) => {
      const waiting = this.#waiting.get(record.loopId)
      if (!waiting) void this.#drain(record, [{ arrival, resolve, reject }])
      else if (waiting.length > 2 * limits.waitingEvents) resolve('queue_full')
      else waiting.push({ arrival, resolve, reject })
    })
  }

  /** A hook has one operation in the scheduler at a time, so its flood cannot fill a round. */
  async #drain({ sessionId, loopId }: HookRecord, waiting: Waiting[]): Promise<void> {
    this.#waiting.set(loopId, waiting)
    while (waiting.length > 0) {
      for (let turn = 0; turn < GATHERING_TURNS; turn++) await nextMacrotask()
      const batch = waiting.splice(0, batchSize(waiting))
      try {
        const outcomes = await this.#runtime.scheduler.submit({
          sessionId,
          routine: true,
          reads: batch.flatMap(({ arrival }) => arrival.keys),
          apply: (tx) => batch.map(({ arrival }) => receiveEvent(tx, loopId, arrival)),
        })
        for (const [index, outcome] of outcomes.entries()) batch[index]?.resolve(outcome)
      } catch (error) {
        for (const { reject } of batch) reject(error)
      }
    }
    this.#waiting.delete(loopId)
  }

  #count(outcome: EventOutcome): EventOutcome {
    for (const listener of this.#listeners) listener(outcome)
    return outcome
  }
}

function batchSize(waiting: Waiting[]): number {
  let characters = 0
  const last = waiting.findIndex(({ arrival }, index) => {
    characters += arrival.text?.length ?? 0
    return index + 1 >= BATCH.events || characters >= BATCH.characters
  })
  return last < 0 ? waiting.length : last + 1
}
