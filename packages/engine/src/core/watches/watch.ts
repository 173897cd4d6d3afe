import { DAY, HOUR } from '../../ports/clock.ts'
import { grantDigests } from '../approvals/grants.ts'
import type { TurnReport } from '../jobs/types.ts'
import type { Loop } from '../loops/types.ts'
import { namedHostsOf, valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { unapprovedUrls } from './credentials.ts'
import { bareSource, baselineKey, idOf, namedSourcesOf, patternsOf, sourceOf } from './sources.ts'
import type { ClaimedRead, Read, ReadPlan, Watch } from './types.ts'

const MOST_UNCHANGED_SLOTS = 50
const LONGEST_WITHOUT_MODEL = 6 * HOUR
/** Frequent wakes put off the periodic review, so one of them takes its place. */
const LONGEST_WITHOUT_REVIEW = DAY

/** Makes the watch's sources those that the loop names now, or else the calls that can be repeated. */
export function updateSources(tx: SessionTx, loop: Loop): void {
  const { agent } = tx.context
  loop.watch ??= { sources: [], unchangedSlots: 0 }
  const known = loop.watch.sources
  const named = namedSourcesOf(loop, agent).map(sourceOf)
  const sources =
    named.length > 0
      ? named.map((source) => known.find((seen) => idOf(seen) === idOf(source)) ?? source)
      : known.filter(({ kind }) => kind === 'call' && agent.reread)
  for (const source of known) {
    if (!sources.includes(source)) tx.write(baselineKey(loop.id, source), undefined)
  }
  loop.watch.sources = sources
  if (loop.queued && (agent.remindersOnly || sources.length === 0)) cancelRead(tx, loop)
}

/** What to read in this slot, and what to compare it with. */
export function planRead(tx: SessionTx, loop: Loop, watch: Watch, claimed: ClaimedRead): ReadPlan {
  const { session, now } = tx
  const { agent } = tx.context
  const { sources, lastTick } = watch
  const isDue =
    lastTick &&
    !agent.remindersOnly &&
    (watch.isOutdated ||
      watch.unchangedSlots >= MOST_UNCHANGED_SLOTS ||
      now - lastTick.at >= LONGEST_WITHOUT_MODEL)
  // Someone who asks for a run wants the model's answer, changed or not.
  const occasion = loop.runNow ? 'asked' : isDue ? 'periodic' : undefined
  const patterns = patternsOf(loop)
  const isUnreviewed = now - (watch.reviewedAt ?? now) >= LONGEST_WITHOUT_REVIEW
  return {
    ...claimed,
    agentId: session.agentId,
    model: loop.model,
    rights: loop.rights,
    workspace: loop.workspace,
    namedHosts: namedHostsOf(session, loop.rights),
    typedUrls: session.typedUrls,
    grants: grantDigests(loop, tx.context.sources),
    unapprovedUrls: unapprovedUrls(tx.context, loop),
    render: loop.render,
    sources,
    patterns,
    triesPatterns: [...patterns.ignore, ...patterns.only].some(
      (pattern) => !watch.tried?.includes(pattern),
    ),
    occasion,
    reviews: !agent.remindersOnly && (occasion !== undefined || isUnreviewed),
    failures: loop.failures ?? 0,
  }
}

export function hasNews({ findings }: Pick<Read, 'findings'>): boolean {
  return findings.some(({ state }) => !['same', 'failed', 'still-down'].includes(state))
}

/** Whether a read has anything for the model or, with no model, for the chat. */
export function wakes(read: Read): boolean {
  const isShown = read.findings.some(({ state }) => state !== 'failed')
  return (read.occasion !== undefined && isShown) || hasNews(read)
}

/** Keeps the source's content during an approval. The baseline advances only after a reply. */
export function dropRead(tx: SessionTx, loop: Loop, { ending, read }: TurnReport): void {
  if (ending.outcome !== 'parked' || !read) tx.write(valueKey.read(loop.id), undefined)
}

/** Takes the next read from its worker, and stops that read if it has begun. */
export function dropClaim(tx: SessionTx, watch: Watch): void {
  if (watch.claim) tx.effects.push({ type: 'abort', turnId: watch.claim.id })
  watch.claim = undefined
}

/** Also drops a queued change. The baseline has not moved, so the next read finds the change again. */
export function cancelRead(tx: SessionTx, loop: Loop): void {
  if (loop.watch) dropClaim(tx, loop.watch)
  if (loop.queued) tx.write(valueKey.read(loop.id), undefined)
  loop.queued = undefined
}

/** Deletes the watch's baselines and all that it has learned. Only what it saved stays. */
export function resetWatch(tx: SessionTx, loop: Loop): Watch {
  cancelRead(tx, loop)
  const { sources = [], saved } = loop.watch ?? {}
  for (const source of sources) tx.write(baselineKey(loop.id, source), undefined)
  tx.write(valueKey.read(loop.id), undefined)
  loop.watch = { sources: [], unchangedSlots: 0, saved }
  return loop.watch
}

/** An ended watch keeps its last change, what it read, and why it could compare nothing. */
export function endWatch(tx: SessionTx, loop: Loop): void {
  const { lastChange, savesNothing, sources = [] } = loop.watch ?? {}
  Object.assign(resetWatch(tx, loop), {
    lastChange,
    savesNothing,
    sources: sources.map(bareSource),
  })
}
