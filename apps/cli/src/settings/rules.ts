import { DAY, isTimezone, parseDuration, type Rules, SECOND } from '@loopgate/engine'
import * as forms from './forms.ts'
import type { Form, Reader } from './reader.ts'

const timezone: Form<string> = {
  expected: 'an IANA time zone such as Europe/Berlin or UTC',
  parse: (text) => (isTimezone(text) ? text : undefined),
}

function duration(example: string, longestDays: number): Form<number> {
  return {
    expected: `a time from 1s to ${longestDays}d with its unit, such as ${example}`,
    parse(text) {
      const ms = parseDuration(text) ?? 0
      return ms >= SECOND && ms <= longestDays * DAY ? ms : undefined
    },
  }
}

/** The engine has the defaults. */
export function readRules(reader: Reader): Partial<Rules> {
  return {
    timezone: reader.get('LOOPGATE_TIMEZONE', timezone),
    align: reader.get('LOOPGATE_ALIGN', forms.onOrOff),
    keywords: reader.get('LOOPGATE_KEYWORDS', forms.oneOf('signal', 'anywhere', 'off')),
    endNote: reader.get('LOOPGATE_END_NOTE', forms.onOrOff),
    minIntervalMs: reader.get('LOOPGATE_MIN_INTERVAL', duration('30s', 366)),
    unattendedTicks: reader.get('LOOPGATE_UNATTENDED_TICKS', forms.count(300)),
    dailyTokens: reader.get('LOOPGATE_DAILY_TOKENS', forms.count(5_000_000)),
    // One timer holds at most 24.8 days.
    turnTimeoutMs: reader.get('LOOPGATE_TURN_TIMEOUT', duration('10m', 24)),
    concurrency: reader.get('LOOPGATE_CONCURRENCY', forms.count(32)),
    retentionMs: reader.get('LOOPGATE_RETENTION', duration('30d', 36_500)),
  }
}
