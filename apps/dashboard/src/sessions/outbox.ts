import { type Api, json, messageOf } from '../gateway/api.ts'
import { now } from '../gateway/clock.ts'
import { isRefusal, newKey } from '../gateway/idempotency.ts'
import { readDraft, writeDraft } from '../ui/drafts.ts'

export const MESSAGE_DRAFT = 'message.'

/** A request that hangs must not hold back the messages behind it for good. */
const TIMEOUT_MS = 45_000
const FILES_LOST = 'Its files were not kept. Edit it, and attach them again.'

/** A message that has left the box, and that the gateway is not known to have. */
export interface Unsent {
  text: string
  fileNames: string[]
  /** Sending it again under this key acts once. */
  key: string
  at: number
  /** The newest message known when it was sent. Unset if the transcript cannot tell it from a twin. */
  afterId?: number
  /** Why it cannot be sent as it is. */
  refusal?: string
}

export interface MessageDraft {
  text: string
  unsent?: Unsent[]
  /** Of the session that it was written for. */
  uid?: string
}

interface State extends MessageDraft {
  unsent: Unsent[]
  /** Unlike the text, they do not survive a reload. */
  files: File[]
  isSending?: boolean
  problem?: string
  notice?: string
}

const outboxes = new Map<string, Outbox>()

/** One that is sending outlives its view. Otherwise the stored draft counts, which another tab may have changed. */
export function openOutbox(api: Api, sessionId: string): Outbox {
  const known = outboxes.get(sessionId)
  const outbox = known?.state.isSending ? known : new Outbox(api, sessionId)
  outboxes.set(sessionId, outbox)
  return outbox
}

/** They send and store nothing more. Without an id, those of all sessions. */
export function closeOutboxes(sessionId?: string): void {
  for (const id of outboxes.keys()) if (id === (sessionId ?? id)) outboxes.delete(id)
}

/** The message box, and the messages that have left it. They go one at a time, in order. */
export class Outbox {
  state: State
  onChange?: () => void
  readonly #api: Api
  readonly #sessionId: string
  readonly #files = new Map<string, File[]>()
  readonly #sentTexts = new Set<string>()

  constructor(api: Api, sessionId: string) {
    this.#api = api
    this.#sessionId = sessionId
    const stored = readDraft<MessageDraft>(MESSAGE_DRAFT + sessionId)
    const unsent = (stored?.unsent ?? []).map((one) =>
      one.fileNames.length > 0 ? { ...one, refusal: FILES_LOST } : one,
    )
    this.state = { text: stored?.text ?? '', uid: stored?.uid, unsent, files: [] }
  }

  /** The one that goes next, or is on its way. */
  get first(): Unsent | undefined {
    return this.state.unsent.find(({ refusal }) => !refusal)
  }

  get hasMessage(): boolean {
    return this.state.text.trim() !== '' || this.state.files.length > 0
  }

  get #isOpen(): boolean {
    return outboxes.get(this.#sessionId) === this
  }

  change(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes }
    const { text, unsent, uid } = this.state
    // A status alone is not stored: it must not overwrite what another tab has typed.
    const isStored = 'text' in changes || 'unsent' in changes || 'uid' in changes
    if (isStored && this.#isOpen) {
      const draft = text || unsent.length > 0 ? { text, unsent, uid } : undefined
      if (draft || !('uid' in changes)) writeDraft(MESSAGE_DRAFT + this.#sessionId, draft)
    }
    this.onChange?.()
  }

  /** Empties the box at once, so that the next message can be typed. */
  queue(newestId: number): void {
    const { text, files, unsent } = this.state
    const afterId = this.#sentTexts.has(text.trim()) ? undefined : newestId
    const fileNames = files.map(({ name }) => name)
    const message = { text, fileNames, key: newKey(), at: now(), afterId }
    this.#sentTexts.add(text.trim())
    this.#files.set(message.key, files)
    this.change({ text: '', files: [], unsent: [...unsent, message] })
  }

  /** Stops at a message that gets no answer, since the next must not overtake it. */
  async flush(onSent: () => void): Promise<void> {
    if (this.state.isSending) return
    this.change({ isSending: true, problem: undefined, notice: undefined })
    for (let message = this.first; message && this.#isOpen; message = this.first) {
      try {
        await this.#post(message)
        this.remove(message)
        onSent()
      } catch (error) {
        if (isRefusal(error)) this.#refuse(message, error.message)
        else return this.change({ isSending: false, problem: messageOf(error) })
      }
    }
    this.change({ isSending: false })
  }

  /** Returns it to the box, above what is there. */
  edit(message: Unsent): void {
    this.change({
      text: [message.text, this.state.text].filter(Boolean).join('\n'),
      files: [...(this.#files.get(message.key) ?? []), ...this.state.files],
    })
    this.remove(message)
  }

  remove({ key }: Unsent): void {
    this.#files.delete(key)
    this.change({ unsent: this.state.unsent.filter((other) => other.key !== key) })
  }

  #refuse(message: Unsent, refusal: string): void {
    if (this.hasMessage || this.state.unsent.length > 1) {
      const unsent = this.state.unsent.map((one) => (one === message ? { ...one, refusal } : one))
      this.change({ unsent })
    } else {
      this.edit(message)
      this.change({ problem: refusal })
    }
  }

  #post({ text, key }: Unsent): Promise<unknown> {
    const session = this.#api.sessions[':sessionId']
    const target = { param: { sessionId: this.#sessionId }, header: { 'idempotency-key': key } }
    const file = this.#files.get(key)
    if (file?.length) return json(session.files.$post({ ...target, form: { text, file } }))
    const init = { signal: AbortSignal.timeout(TIMEOUT_MS) }
    return json(session.messages.$post({ ...target, json: { text } }, { init }))
  }
}
