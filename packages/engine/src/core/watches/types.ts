import type { ToolCall } from '../../ports/agent.ts'
import type { Rights } from '../../ports/rights.ts'
import type { Patterns } from '../../ports/sources.ts'
import type { Claim } from '../session/types.ts'

/** What a watch reads: a URL or command that the user named, or a call that the model made. */
export type Source =
  | { kind: 'url'; url: string }
  | { kind: 'command'; command: string }
  | ({ kind: 'call' } & ToolCall)

/** What the model last saw of a source. The text itself is a `Baseline`, beside the session. */
export interface Seen {
  /** Of the baseline. Absent while the source has never been read. */
  digest?: string
  /** Format 1 kept only the digest, of the part that the model read. */
  isStored?: boolean
  /** Of the patterns and the latest text in which they found nothing that counts. */
  quietDigest?: string
  /** The patterns of the last read, if it had any. */
  seenWith?: Required<Patterns>
  /** The baseline is a page or feed as format 2 wrote it. */
  isFormer?: boolean
  /** Its first read found scripts and almost no text. `unrun`: no browser could show more. */
  scripts?: 'rendered' | 'unrun'
  /** The model knows that it is down. */
  failure?: string
  /** Absent while it reads well. Unlike the rest, it is stored after every read. */
  health?: Health
}

/** How the latest reads of a source went. */
export interface Health {
  /** Why the last read failed, if it did. */
  failure?: string
  /** When the first of the present failed reads was. Older data lacks it. */
  since?: number
  /** Reads in a row that failed, or that did not. A rate limit is neither. */
  failed: number
  succeeded: number
  /** Grows with each outage, until the source reads steadily again. */
  flaps: number
  limitedSince?: number
}

export type Watched = Source & Seen

/** All that a loop keeps for `--watch` or `--on-change`. */
export interface Watch {
  /** Empty while `--on-change` waits for a tick whose calls it can repeat. */
  sources: Watched[]
  /** The worker that makes the next read. */
  claim?: Claim & { dueAt: number }
  /** The model's last tick. Its cost is what each unchanged slot saves. */
  lastTick?: { at: number; tokens: number; cost?: number }
  /** When the model was last shown what the patterns hid. */
  reviewedAt?: number
  unchangedSlots: number
  /** The prompt has changed since the model chose its calls. */
  isOutdated?: boolean
  learned?: Learned
  /** The patterns that were tried on the sources. */
  tried?: string[]
  /** Slots in a row in which a change woke the model, and those of them that brought no report. */
  wakes?: number
  idleWakes?: number
  /** Why every slot calls the model at present. */
  savesNothing?: string
  /** `cost` is absent unless it covers all of `tokens`. */
  saved?: { ticks: number; tokens: number; cost?: number }
  /** What the chat was told, and is not told again. */
  told?: string[]
  lastChange?: { at: number; text: string }
}

/** The patterns that the model set with `loop_watch`. */
export interface Learned extends Patterns {
  /** Which of them each notice named, by the id in its Undo button. */
  undoable?: (Required<Patterns> & { id: string })[]
  /** Those that a user undid. The model cannot set them again. */
  undone?: Patterns
}

export interface Baseline {
  text: string
  /** The text at the last review, while patterns hide changes. */
  reviewed?: string
}

export interface ClaimedRead {
  id: string
  sessionId: string
  loopId: string
  /** 0 for a read that a user asked for. */
  dueAt: number
}

/** What one slot is to read and compare. */
export interface ReadPlan extends ClaimedRead {
  agentId: string
  model?: string
  rights: Rights
  workspace?: string
  namedHosts: string[]
  typedUrls?: string[]
  grants: string[]
  /** These are not read. */
  unapprovedUrls: string[]
  render?: boolean
  sources: Watched[]
  patterns: Required<Patterns>
  /** Some patterns are new, so what they fit must be found out. */
  triesPatterns: boolean
  /** Why the model runs even if nothing changed. */
  occasion?: 'periodic' | 'asked'
  /** If the model runs, it is shown what the patterns hid. */
  reviews: boolean
  /** Failed ticks in a row. Each halves the message, in case its size was the cause. */
  failures: number
}

export interface Finding {
  /** As it is once the model has seen this. */
  watched: Watched
  /** `failed` is no news: the source is not down yet, or it flaps, or it is rate limited. */
  state: 'first' | 'same' | 'changed' | 'failed' | 'down' | 'still-down' | 'back'
  /** What is left of a rate limit. */
  retryInMs?: number
  redirectedTo?: string
  text?: string
  isFeed?: boolean
  difference?: string
  /** Why a change comes without a difference. */
  uncompared?: string
  hidden?: string
  /** To store once the model has seen this. Its text is `text`, unless it has its own. */
  baseline?: Partial<Baseline>
}

export interface Fit {
  fitNothing: string[]
  fitEverything: string[]
}

/** What one slot found. Plain data: it is stored until its tick has ended. */
export interface Read extends Pick<ReadPlan, 'patterns' | 'occasion' | 'reviews'> {
  findings: Finding[]
  fit?: Fit
  /** The bytes of outside text that one message to the model may hold. */
  room: number
}
