/** What a loop with `--hook` keeps. The events themselves are stored beside the session. */
export interface HookState {
  /** The secret part of its URL. */
  id: string
  openedAt: number
  received: number
  dropped: number
  /** When the last event came that `--if` let through. */
  lastAt?: number
  /** The events numbered from `first` to just below `next` wait. */
  first: number
  next: number
  /** When the first event came that no tick has been given. */
  burstAt?: number
  /** Ticks that were given the first waiting event and did not finish, how many of them a restart cut off, and when the next may start. */
  retry?: { count: number; restarts?: number; at: number }
  /** The short forms of the first waiting events, for a loop that delivers them itself. */
  shortForms?: string[]
  /** With `--watch`: an event has asked for a read. */
  owesRead?: boolean
  /** When an event last caused a read. */
  readAt?: number
  /** With `--expect`: when the alarm was last raised, until an event comes. */
  alarmedAt?: number
  /** What the chat was told, and is not told again while the cause lasts. */
  told?: HookProblem[]
  /** `since` is the time of the topic's last message, in seconds of its server's clock. */
  topic?: { url: string; since: number; failure?: string }
}

export type HookProblem = 'queue_full' | 'too_large' | 'no_secret' | 'broken_json' | 'ntfy'

/** Stored under the digest of a hook's id: all that a delivery needs before its session is locked. */
export interface HookRecord {
  sessionId: string
  loopId: string
  secret?: string
  if?: string[]
  only?: string[]
  say?: boolean
  expect?: boolean
}

/** An event that is ready to be stored. It has no `text` if `--if` dropped it. */
export interface Arrival {
  keys: string[]
  name?: string
  text?: string
  short?: string
  /** It was dropped because its JSON cannot be read. */
  isBroken?: boolean
  /** Its time on the ntfy topic that it came from. */
  topicTime?: number
}

export interface StoredEvent {
  at: number
  name?: string
  /** Its start. If `length` is greater, the whole text has a key of its own. */
  text: string
  length: number
}

/** The numbers of some waiting events: from `first` to just below `next`. */
export interface EventRange {
  first: number
  next: number
}

/** The waiting events that a tick was given. */
export interface TickEvents extends EventRange {
  /** Earlier ticks that did not finish with the first of them. */
  retries: number
  /** Of those, the ones that a restart cut off. */
  restarts?: number
  /** In a parked tick: how many of them, from the first, the model has seen. */
  seen?: number
  /** They were deleted while the tick ran, as when it ended its loop. */
  wereDropped?: boolean
}

/** When any worker was last known to run, and the latest times in which none did. */
export interface Uptime {
  aliveAt: number
  gaps: { from: number; to: number }[]
}
