// All that the checker may know: what the fakes saw, what users were told and what was done to the
// processes. It never reads the database or a log. Times are the runner's monotonic milliseconds.
import { createHash } from 'node:crypto'

/** One request to the model, and the next if it called tools. */
export interface Turn {
  /** Opens its reply. */
  id: string
  /** The process that asked, known by its model key. */
  worker: string
  session: string
  /** The loop, message or job that it is for. */
  subject: string
  /** A tick's or a continuation's number. */
  n?: number
  /** It judges a goal, so its answer goes to no chat and a crash may repeat it. */
  verdict?: 'MET' | 'NOT MET'
  /** The changes of the page that its message showed. */
  shown?: number[]
  /** The digests of the files that it showed. */
  files?: string[]
  /** Its command found a lock that only a process of an earlier command could hold. */
  metLeftover?: boolean
  /** Its reply asks for the next step after `WAIT`. */
  waits?: boolean
  startedAt: number
  /** When the model sent its whole reply. */
  answeredAt?: number
  /** When the model answered or failed, or the worker hung up. */
  endedAt?: number
  failed?: boolean
  /** Its reply came back in a later prompt, so it had been stored. */
  remembered?: boolean
  /** A goal's step on Telegram. Its reply is owed to the transcript and the status message. */
  quiet?: { inStatusAt?: number; hasNotified?: boolean }
}

/** Work that ends by itself. */
export const JOBS = ['one-shot', 'reminder', 'wait', 'goal', 'workspace'] as const
export type Job = (typeof JOBS)[number]

export const isGoal = ({ kind }: Request): boolean => kind === 'goal' || kind === 'workspace'

export interface Heard {
  text: string
  at: number
}

/** Something that a user sent, again and again if need be, until it was answered. */
export interface Request {
  kind: 'start' | 'cancel' | 'message' | 'picture' | 'watch' | 'outer loop' | 'name' | Job
  session: string
  subject: string
  askedAt: number
  answer?: Heard
  /** The message that ended a job, well or badly. */
  ending?: Heard
  visit?: Visit
}

/** What the user of a goal in the workspace was told, and then found in the folder. */
export interface Visit {
  /** The message that lists the changes. */
  list: Heard
  /** Each file that differs from before the goal, as `path +1 −0`. */
  changed: string[]
  /** What differs of the user's own files, and of git's branches, index, stash and settings. */
  damaged: string[]
  isDone: boolean
}

/** A file that a user sent with the message about `subject`. */
export interface Upload {
  subject: string
  name: string
  digest: string
  sentAt: number
  /** The notice that names it as failed. */
  failure?: Heard
}

/** A file that the model asked to send. */
export interface Download {
  name: string
  digest: string
  calledAt: number
  /** What the tool told the model. */
  result?: Heard
  /** What the user got. It may come more than once. */
  copies: { digest: string; at: number }[]
}

export interface Fault {
  kind:
    | 'kill'
    | 'freeze'
    | 'database down'
    | 'disk full'
    | 'clock jump'
    | 'clock set back'
    | 'unused clock'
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
  uploads: Upload[]
  downloads: Download[]
  /** When each reply first reached its chat, or a quiet one the transcript, by its turn's id. */
  delivered: Map<string, number>
  /** The same for each chat, by the turn's id, a space and the session. */
  deliveredTo: Map<string, number>
  /** When the watched page got each of its lines. */
  changes: number[]
  /** Each message that was stored for a reminder. One that is only sent again keeps its event's id. */
  rings: { subject: string; eventId: number }[]
  /** What a fake refused, and answers that fit no promise. */
  oddities: string[]
}

/** Something that Loopgate owes. */
export interface Debt {
  rule:
    | 'nothing acknowledged is lost'
    | 'replies are delivered'
    | 'active loops fire'
    | 'changes are shown'
    | 'jobs are finished'
    | 'files arrive whole'
    | 'receipts are true'
  what: string
  dueAt: number
  paidAt?: number
}

/** The loop that reports with `--to`, and the sessions of its destinations by name. */
export const FORWARDER = 'forwarder'
export const DESTINATIONS = { team: 'telegram:101', ops: 'web-ops' }

/** Of every loop. */
export const PERIOD = 2000
/** Of a one-shot or a reminder. */
export const DELAY = 3000
/** The shortest that a chain can wait. */
export const WAIT = 10_000
/** A turn that was claimed just before a cancel or a freeze may reach the model this much later. */
export const UNDER_WAY = 5000

export const now = (): number => performance.now()

export const digestOf = (content: string | Buffer): string =>
  createHash('sha1').update(content).digest('hex')

/** Whether a fault of these kinds fell in that span. */
export function met({ faults }: History, kinds: Fault['kind'][], start: number, end: number) {
  return faults.some(({ kind, from, to }) => kinds.includes(kind) && from <= end && to >= start)
}

export function emptyHistory(): History {
  return {
    turns: [],
    requests: [],
    faults: [],
    uploads: [],
    downloads: [],
    changes: [],
    rings: [],
    delivered: new Map(),
    deliveredTo: new Map(),
    oddities: [],
  }
}

/** Looks up a subject's turns, as they are now. */
export function turnsBySubject({ turns }: History): (subject: string) => Turn[] {
  const groups = new Map<string, Turn[]>()
  for (const turn of turns) {
    if (!groups.get(turn.subject)?.push(turn)) groups.set(turn.subject, [turn])
  }
  return (subject) => groups.get(subject) ?? []
}

export function cancelsByLoop({ requests }: History): Map<string, Request> {
  return new Map(requests.filter(({ kind }) => kind === 'cancel').map((one) => [one.subject, one]))
}
