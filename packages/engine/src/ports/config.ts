import { DAY, MINUTE, SECOND } from './clock.ts'

/** The operator's settings for loops and chains. */
export interface EngineConfig {
  /** IANA zone for clock times and for the midnight that resets the daily ceiling. */
  timezone: string
  /**
   * Set by the engine at its start: a day of spending that began in another zone, and its end.
   * @internal
   */
  carriedDay?: { day: string; until: number }
  /** Treat every interval as `--align` wherever cron can keep its period. */
  align: boolean
  keywords: 'signal' | 'anywhere' | 'off'
  endNote: boolean
  minIntervalMs: number
  unattendedTicks: number
  /** What the ticks and continuations of one session may use in a day. */
  dailyTokens: number
  /** The same for all sessions together. */
  dailyBudget?: Budget
  turnTimeoutMs: number
  /** Turns that one process runs at a time. When ticks use them all, as many users' turns can run besides. */
  concurrency: number
  retentionMs: number
  /** A session that has idled this long without a loop is erased. Default: never. */
  sessionRetentionMs?: number
  /** What stands before `/hooks/<id>` in a hook's URL. Without it, only the path is shown. */
  publicUrl?: string
  /** What an agent has until `/outerloop` changes it. */
  outerLoop: OuterLoopSettings
}

/** Tokens, or US dollars. */
export type Budget = { tokens: number; cost?: undefined } | { cost: number; tokens?: undefined }

export interface OuterLoopSettings {
  enabled: boolean
  maxContinuations: number
}

export function withDefaults(given: Partial<EngineConfig> = {}): EngineConfig {
  return {
    timezone: given.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    align: given.align ?? false,
    keywords: given.keywords ?? 'signal',
    endNote: given.endNote ?? true,
    minIntervalMs: given.minIntervalMs ?? SECOND,
    unattendedTicks: given.unattendedTicks ?? 300,
    dailyTokens: given.dailyTokens ?? 5_000_000,
    dailyBudget: given.dailyBudget,
    turnTimeoutMs: given.turnTimeoutMs ?? 10 * MINUTE,
    concurrency: given.concurrency ?? 32,
    retentionMs: given.retentionMs ?? 30 * DAY,
    sessionRetentionMs: given.sessionRetentionMs,
    publicUrl: given.publicUrl,
    outerLoop: given.outerLoop ?? { enabled: false, maxContinuations: 3 },
  }
}

/**
 * What decides the date that spending counts under.
 * @internal
 */
export type Calendar = Pick<EngineConfig, 'timezone' | 'carriedDay'>
