import type { ObservedCall } from '../../ports/agent.ts'
import type { Reading } from '../../ports/sources.ts'
import { digestOf } from '../../text/strings.ts'
import type { RunningTurn, TurnReport } from '../jobs/types.ts'
import type { Loop } from '../loops/types.ts'
import type { SessionTx } from '../session/tx.ts'
import { roundCost, wholeCost } from '../spending/tally.ts'
import { changeIn } from './change.ts'
import { firstFailure } from './health.ts'
import { noteFindings, noteHealth, noteWake } from './notices.ts'
import { baselineKey, idOf, nameOf, shortFailure } from './sources.ts'
import type { Finding, Read, Source, Watch } from './types.ts'
import { hasNews } from './watch.ts'

const MOST_CALLS = 32

/** Stores what holds whether or not the model gets to see this read. */
export function recordRead(tx: SessionTx, loop: Loop, watch: Watch, read: Read): void {
  noteHealth(tx, loop, watch, read)
  for (const [index, source] of watch.sources.entries()) {
    source.health = read.findings[index]?.watched.health
  }
  const text = changeIn(read)
  if (text) watch.lastChange = { at: tx.now, text }
}

/** Advances the baselines without the model: it has nothing to see, or there is no model. */
export function acceptRead(tx: SessionTx, loop: Loop, watch: Watch, read: Read): void {
  keepFindings(tx, loop, watch, read.findings)
  noteFindings(tx, loop, watch, read)
}

/** Counts a slot in which every source was read, and none had changed. */
export function countSaving(tx: SessionTx, watch: Watch): void {
  const { tokens = 0, cost } = watch.lastTick ?? {}
  const { saved = { ticks: 0, tokens: 0 } } = watch
  const before = saved.tokens ? saved.cost : 0
  watch.unchangedSlots += 1
  tx.usage.savedTokens += tokens
  tx.usage.savedCost += cost ?? 0
  tx.usage.pricedSavedTokens += cost === undefined ? 0 : tokens
  watch.saved = {
    ticks: saved.ticks + 1,
    tokens: saved.tokens + tokens,
    cost: before === undefined || cost === undefined ? undefined : roundCost(before + cost),
  }
  watch.wakes = watch.idleWakes = watch.savesNothing = undefined
}

/** The tick came to a reply, so what it was shown and what it read are the new baselines. */
export function advanceWatch(
  tx: SessionTx,
  loop: Loop,
  turn: RunningTurn,
  report: TurnReport,
  isReported: boolean,
): void {
  const { watch } = loop
  // An edit during the tick may have taken away the rights with which it read.
  if (!watch || turn.job.rights.kind !== loop.rights.kind) return
  const { read, ending } = report
  const calls = (ending.outcome === 'replied' && ending.calls) || []
  const obstacle = turn.resumed ? 'the last tick needed an approval' : obstacleIn(calls)
  watch.savesNothing = read ? undefined : obstacle
  if (watch.savesNothing) return
  watch.lastTick = { at: turn.startedAt, tokens: report.tokens, cost: wholeCost(report) }
  watch.unchangedSlots = 0
  watch.isOutdated = undefined
  if (read?.reviews || watch.reviewedAt === undefined) watch.reviewedAt = tx.now
  keepFindings(tx, loop, watch, nextFindings(read, obstacle ? [] : firstFindings(calls, tx.now)))
  if (!read) return
  noteFindings(tx, loop, watch, read)
  const changed = read.findings.find(({ state }) => state === 'changed')
  noteWake(tx, loop, watch, changed && nameOf(changed.watched), isReported)
}

/** What is watched from now on, given what the model read by itself. */
function nextFindings(read: Read | undefined, own: Finding[]): Finding[] {
  if (!read) return own
  const { findings, occasion } = read
  if (own.length === 0 || findings.some(({ watched }) => watched.kind !== 'call')) return findings
  const known = new Map(findings.map((finding) => [idOf(finding.watched), finding]))
  const called = own.map((finding) => known.get(idOf(finding.watched)) ?? finding)
  if (occasion && !hasNews(read)) return called
  // A model that only follows a link in the news has not changed what it watches.
  const isRedone =
    occasion ||
    own.some(({ watched }) => known.has(idOf(watched))) ||
    findings.every(({ watched }) => watched.failure)
  return isRedone
    ? [...new Set([...called, ...findings])].slice(0, Math.max(MOST_CALLS, called.length))
    : findings
}

function keepFindings(tx: SessionTx, loop: Loop, watch: Watch, findings: Finding[]): void {
  const kept = new Set(findings.map(({ watched }) => idOf(watched)))
  for (const source of watch.sources) {
    if (!kept.has(idOf(source))) tx.write(baselineKey(loop.id, source), undefined)
  }
  for (const { watched, text, baseline } of findings) {
    if (baseline)
      tx.write(baselineKey(loop.id, watched), { ...baseline, text: baseline.text ?? text })
  }
  watch.sources = findings.map(({ watched }) => watched)
}

/** In the form in which the call will be read again. */
function readingOf({ reading, output }: ObservedCall): Reading | undefined {
  return reading ?? (output === undefined ? undefined : { text: output })
}

function firstFindings(calls: ObservedCall[], now: number): Finding[] {
  const findings = new Map<string, Finding>()
  for (const call of calls) {
    const source: Source = { kind: 'call', tool: call.tool, input: call.input }
    const reading = readingOf(call)
    if (reading) findings.set(idOf(source), firstFinding(source, reading, now))
  }
  return [...findings.values()]
}

function firstFinding(source: Source, reading: Reading, now: number): Finding {
  if (reading.failure !== undefined) {
    // The end of a rate limit is no news.
    if (reading.retryInMs !== undefined) return { state: 'failed', watched: source }
    const failure = shortFailure(reading.failure)
    return { state: 'down', watched: { ...source, failure, health: firstFailure(failure, now) } }
  }
  const { text } = reading
  const watched = { ...source, digest: digestOf(text), isStored: true }
  return { state: 'first', watched, baseline: { text } }
}

function obstacleIn(calls: ObservedCall[]): string | undefined {
  if (calls.length === 0) return 'the last tick called no tool'
  const writing = calls.find((call) => !call.readOnly)
  if (writing) return `the last tick called ${writing.tool}, which is not read-only`
  const failed = calls.find((call) => !readingOf(call))
  return failed && `the last tick's call of ${failed.tool} failed`
}
