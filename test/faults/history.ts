// All that the checker may know: what the fakes saw, what users were told and what was done to the
// processes. It never reads the database or a log. Times are the runner's monotonic milliseconds.

/** One request to the model. */
export interface Turn {
  /** Opens its reply. */
  id: string
  /** The process that asked, known by its model key. */
  worker: string
  session: string
  /** The loop or the message that it is for. */
  subject: string
  /** A tick's number. */
  n?: number
  startedAt: number
  /** When the model sent its whole reply. */
  answeredAt?: number
  /** When the model answered or failed, or the worker hung up. */
  endedAt?: number
  failed?: boolean
  /** Its reply came back in a later prompt, so it had been stored. */
  remembered?: boolean
}

/** Something that a user sent, again and again if need be, until it was answered. */
export interface Request {
  kind: 'start' | 'cancel' | 'message'
  session: string
  subject: string
  askedAt: number
  answer?: { text: string; at: number }
}

export interface Fault {
  kind:
    | 'kill'
    | 'freeze'
    | 'database down'
    | 'disk full'
    | 'clock jump'
    | 'clock set back'
    | 'model down'
    | 'channel down'
  worker?: string
  from: number
  /** When the cause ended: a frozen worker woke, or a clock that was set back had caught up. */
  to: number
}

export interface History {
  turns: Turn[]
  requests: Request[]
  faults: Fault[]
  /** When each reply first reached Telegram or the webhook, by its turn's id. */
  delivered: Map<string, number>
  /** What a fake refused, and answers that fit no promise. */
  oddities: string[]
}

/** Of every loop. */
export const PERIOD = 2000

export const now = (): number => performance.now()

export function emptyHistory(): History {
  return { turns: [], requests: [], faults: [], delivered: new Map(), oddities: [] }
}

export function ticksOf({ turns }: History, loop: string): Turn[] {
  return turns.filter(({ subject }) => subject === loop)
}

export function cancelOf({ requests }: History, loop: string): Request | undefined {
  return requests.find(({ kind, subject }) => kind === 'cancel' && subject === loop)
}
