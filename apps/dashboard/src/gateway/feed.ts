import type { EngineEvent } from '@loopgate/middleware/responses'
import { createParser } from 'eventsource-parser'
import type { Api } from './api.ts'

/** The gateway sends a comment after 15 quiet seconds, so this long without a byte is a dead line. */
const SILENCE_MS = 35_000
const RETRY_MS = { first: 500, last: 5000 }
/** After a longer break, replaying a busy gateway's events would only keep the page in the past. */
const RESUME_WITHIN_MS = 60_000

export type Connection = 'connecting' | 'live' | 'lost'

/** Without an event, anything may have changed. */
type Listener = (event?: EngineEvent) => void

/** With a `uid`, it was found out later, and a session of that id may have begun anew. */
type ErasureListener = (sessionId: string, uid?: string) => void

function listen<T>(listeners: Set<T>, listener: T): () => void {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

/** Follows the event stream and tells the views what changed. */
export class Feed {
  readonly #api: Api
  readonly #listeners = new Set<Listener>()
  readonly #erasureListeners = new Set<ErasureListener>()
  readonly #openListeners = new Set<() => void>()
  #last?: { id?: string; at: number }

  constructor(api: Api) {
    this.#api = api
  }

  subscribe(listener: Listener): () => void {
    return listen(this.#listeners, listener)
  }

  onErased(listener: ErasureListener): () => void {
    return listen(this.#erasureListeners, listener)
  }

  /** At each new connection. An erasure in the time before it was missed. */
  onOpen(listener: () => void): () => void {
    return listen(this.#openListeners, listener)
  }

  reportErased(sessionId: string, uid?: string): void {
    for (const listener of this.#erasureListeners) listener(sessionId, uid)
    this.refreshAll()
  }

  refreshAll(): void {
    for (const listener of this.#listeners) listener()
  }

  /** Reconnects until `signal` aborts. */
  async follow(onChange: (connection: Connection) => void, signal: AbortSignal): Promise<void> {
    let retryMs = RETRY_MS.first
    const onOpen = (): void => {
      retryMs = RETRY_MS.first
      onChange('live')
      for (const listener of this.#openListeners) listener()
      this.refreshAll()
    }
    while (!signal.aborted) {
      // However the stream ended, the cure is the same. `Api` reports a refused token itself.
      await this.#read(onOpen, signal).catch(() => {})
      if (signal.aborted) return
      onChange('lost')
      await new Promise((resolve) => setTimeout(resolve, retryMs))
      retryMs = Math.min(retryMs * 2, RETRY_MS.last)
    }
  }

  async #read(onOpen: () => void, signal: AbortSignal): Promise<void> {
    const line = new AbortController()
    const hangUp = (): void => line.abort()
    signal.addEventListener('abort', hangUp, { signal: line.signal })
    addEventListener('offline', hangUp, { signal: line.signal })
    let watchdog = setTimeout(hangUp, SILENCE_MS)
    const parser = createParser({
      onEvent: ({ id, data }) => {
        const event: EngineEvent | { type: 'erased'; sessionId: string } = JSON.parse(data)
        if (event.type === 'erased') return this.reportErased(event.sessionId)
        this.#last = { id, at: Date.now() }
        for (const listener of this.#listeners) listener(event)
      },
    })
    try {
      const isRecent = Date.now() - (this.#last?.at ?? 0) < RESUME_WITHIN_MS
      const header = { 'last-event-id': isRecent ? this.#last?.id : undefined }
      const init = { signal: line.signal }
      const { body } = await this.#api.events.$get(
        { query: { erasures: 'true' }, header },
        { init },
      )
      onOpen()
      const write = (text: string): void => {
        clearTimeout(watchdog)
        watchdog = setTimeout(hangUp, SILENCE_MS)
        parser.feed(text)
      }
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }))
    } finally {
      clearTimeout(watchdog)
      hangUp()
    }
  }
}
