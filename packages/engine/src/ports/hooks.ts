/** What became of a delivery. Only the first three are answered with a 2xx. */
export const EVENT_OUTCOMES = [
  'accepted',
  'filtered',
  'duplicate',
  'unknown_hook',
  'bad_signature',
  'no_secret',
  'too_large',
  'queue_full',
] as const

export type EventOutcome = (typeof EVENT_OUTCOMES)[number]

/** A delivery whose signature, if its hook demands one, has been checked. */
export interface IncomingEvent {
  body: string
  /** Its `Content-Type`, which says whether it is a form. */
  contentType?: string
  /** The sender's name for its kind, such as `workflow_run`. */
  name?: string
  /** Its delivery ids and signatures. A delivery that repeats one acts once. */
  keys: string[]
}

/** The hook of one live loop. */
export interface HookHandle {
  /** Present with `--secret`. It has no `value` while that variable is not set. */
  secret?: { value?: string }
  /** With `--expect`, where a sender's repeated message is the sign of life. */
  isAlarm: boolean
  /** Resolves once the event is stored. */
  post(event: IncomingEvent): Promise<EventOutcome>
  /** Counts a delivery that was turned away, and tells the chat once of a cause that it can mend. */
  refuse(why: 'bad_signature' | 'no_secret' | 'too_large'): Promise<void>
}

export interface Hooks {
  find(id: string): Promise<HookHandle | undefined>
  /** Calls back for each delivery to this process. */
  onEvent(listener: (outcome: EventOutcome) => void): void
}

/** Plain data, like `EventText`, so that both can pass between threads. */
export interface EventRequest extends Pick<IncomingEvent, 'body' | 'contentType'> {
  if?: string[]
  only?: string[]
  /** The chat will get the event itself. */
  needsShortForm?: boolean
}

/** An event that passed its loop's `--if`, as `--only` leaves it. */
export interface EventText {
  /** Absent if `--if` dropped it for being broken JSON, which the chat must hear of. */
  text?: string
  short?: string
}

/** The start of an event. Of one that went to the chat with no model call, only its line is kept. */
export interface EventExcerpt {
  at?: string
  /** The sender's name for its kind. */
  name?: string
  text: string
  /** Of its whole text, in characters. */
  length?: number
}

export interface EventPage {
  events: EventExcerpt[]
  next: string | null
}

export interface HookView {
  /** Whoever knows it can queue an event. Null once the loop has ended. */
  url: string | null
  /** All deliveries that were taken, and those of them that `--if` dropped. */
  received: number
  dropped: number
  /** Events that no tick has finished with. */
  waiting: number
  lastEventAt: string | null
  /** With `--expect`: the alarm was raised, and no event has come since. */
  alarmed: boolean
  /** Why the `--ntfy` topic cannot be read at present. */
  ntfyFailure: string | null
}
