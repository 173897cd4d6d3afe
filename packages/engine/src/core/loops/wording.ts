import type { Run } from '../../ports/events.ts'
import { UNNAMED } from '../../text/commands/name.ts'
import { describeSchedule, formatDuration, formatTime } from '../../text/schedule/index.ts'
import { clip, count, firstOf, iso, oneLine } from '../../text/strings.ts'

import { grantsText } from '../approvals/wording.ts'
import { eventCounts, hookLine } from '../hooks/view.ts'
import { describeUser, isShared } from '../session/team.ts'
import type { SessionTx } from '../session/tx.ts'
import type { SessionSnapshot } from '../session/types.ts'
import { workspaceLine } from '../session/workspace.ts'
import { priceFix } from '../spending/price.ts'
import { costOf } from '../spending/tally.ts'
import { describeSpent, describeToday } from '../spending/wording.ts'
import { shownPrompt } from '../watches/masking.ts'
import { lastChangeLines, watchLines } from '../watches/view.ts'
import { haltOf, isActive, resolveLoop, zoneOf } from './loop.ts'
import type { ListPage } from './pages.ts'
import { pageNote } from './pages.ts'
import { closingLine, restartList } from './restart.ts'
import { nextRun, roughly, scheduleLine } from './schedule-wording.ts'
import type { Loop, PauseReason } from './types.ts'
import { viewOf } from './view.ts'

// Scripts match on how these replies begin.

const SHORT_TEXT = 80
/** To the model, with each message. */
const MOST_DESCRIBED = 10

export function summary(loop: Loop, prompt = shownPrompt(loop)): string {
  return `${describeSchedule(loop.schedule)}, prompt: "${prompt}"`
}

export function shortPrompt(loop: Loop): string {
  return clip(shownPrompt(loop).replace(/\s+/g, ' '), SHORT_TEXT)
}

function brief(loop: Loop): string {
  return summary(loop, shortPrompt(loop)) + nameField(loop)
}

export function nameField(loop: Loop): string {
  return loop.name === UNNAMED ? '' : `, name: ${loop.name}`
}

function command(verb: string, loop: Loop): string {
  return `/loop ${verb}${loop.name === UNNAMED ? '' : ` ${loop.name}`}`
}

function spent(loop: Loop): string {
  const { tokens, estimated } = loop
  const { ticks = 0, tokens: savedTokens = 0, cost = null } = loop.watch?.saved ?? {}
  const saved =
    ticks > 0
      ? `; ${count(ticks, 'unchanged tick')} saved about ${describeSpent({ tokens: savedTokens, cost })}`
      : ''
  return `${count(loop.ticks, 'tick')}, ${describeSpent({ tokens, estimated, ...costOf(loop) })}${saved}`
}

export function modelLine({ model, fresh, say }: Loop): string {
  if (say) return 'Reminder: the text is sent as written, with no model call.'
  const parts = [model && `Model: ${model}`, fresh && 'Fresh: ticks do not see the conversation']
  return parts.filter(Boolean).join(' · ')
}

export function deliveryLine({ to, nagMs, schedule }: Loop): string | undefined {
  if (to) return `Its reports go to ${to.join(', ')}.`
  if (nagMs && schedule.kind === 'interval' && nagMs >= schedule.everyMs)
    return `Repeats end at the next run, so give --nag less than ${formatDuration(schedule.everyMs)}.`
  return nagMs ? `It repeats every ${formatDuration(nagMs)} until Done or /loop done.` : undefined
}

function receipt(loop: Loop, now: number): string {
  return loop.ticks === 0 && !loop.watch?.saved?.ticks
    ? 'It had not run yet.'
    : `In ${roughly(now - loop.createdAt)}: ${spent(loop)}.`
}

/** The details of one loop. */
export function status(tx: SessionTx, loop: Loop): string {
  return [loopStatus(tx, loop), describeToday(tx), agentProblem(tx)].filter(Boolean).join('\n')
}

function agentProblem({ context }: SessionTx): string | undefined {
  const problem = context.agent.unavailable?.()
  return problem && `No tick can run: ${problem}`
}

/** A heading, and one line for each loop. */
export function overview(tx: SessionTx, loops: Loop[], page: ListPage): string {
  const paused = loops.filter((loop) => viewOf(tx, loop).state === 'paused').length
  const word = paused === loops.length ? 'paused' : 'active'
  const [only, another] = loops
  const heading =
    only && !another
      ? statusHeading(only, word, shortPrompt(only))
      : `Loop ${word} — ${count(loops.length, 'loop')}${paused ? `, ${paused} paused` : ''}. For details: /loop status <name>`
  return [
    [heading, pageNote(page), agentProblem(tx)],
    ...page.loops.map((loop) => overviewLine(tx, loop)),
  ]
    .map((parts) => oneLine(parts.filter(Boolean).join(' · ')))
    .join('\n')
}

function overviewLine(tx: SessionTx, loop: Loop): (string | false | null | undefined)[] {
  const { state, detail, schedule, watch } = viewOf(tx, loop)
  const next = state === 'running' ? 'running now' : `next: ${nextRun(tx, loop)}`
  return [
    `- ${loop.name}: "${shortPrompt(loop)}"`,
    loop.schedule.kind === 'once' && state !== 'paused' ? 'once' : schedule,
    state === 'paused' ? `paused: ${clip(detail ?? '', SHORT_TEXT)}` : next,
    state !== 'paused' && detail,
    isShared(tx.session) && `owner: ${describeUser(tx.session, loop.creator)}`,
    loop.events &&
      `${count(loop.events.received, 'event')} received, ${loop.events.dropped} dropped`,
    loop.events?.alarmedAt !== undefined && 'the alarm is raised',
    loop.events?.topic?.failure && 'its ntfy topic cannot be read',
    watch?.sources.some(({ failure }) => failure) && 'a source cannot be read',
  ]
}

function statusHeading(loop: Loop, word: string, prompt?: string): string {
  // Scripts read this in a status. After an edit it would pass for the new time.
  const created = word === 'edited' ? '' : `, scheduled at: ${iso(loop.createdAt)}`
  return `Loop ${word} — ${summary(loop, prompt)}${created}${nameField(loop)}`
}

export function loopStatus(tx: SessionTx, loop: Loop, event?: 'edited'): string {
  const { state, reason, detail, limit, ticking } = viewOf(tx, loop)
  const word = event ?? (state === 'paused' ? 'paused' : 'active')
  const delay = detail ? ` · ${detail}` : ''
  return [
    statusHeading(loop, word),
    state === 'paused'
      ? `State: paused (${reason}): ${detail}. ${resumeHint(loop)}`.trimEnd()
      : `State: ${state} · next run: ${nextRun(tx, loop)}${delay}`,
    state === 'paused' && ticking && 'A tick is still running.',
    isShared(tx.session) && `Owner: ${describeUser(tx.session, loop.creator)}`,
    scheduleLine(tx, loop),
    hookLine(tx, loop),
    eventCounts(tx, loop),
    `So far: ${spent(loop)}`,
    `Limit: it ${limit}`,
    grantsText(loop),
    modelLine(loop),
    deliveryLine(loop),
    workspaceLine(tx.context, loop.workspace),
    tx.context.agent.limitation?.(loop.model),
    watchLines(loop),
    loop.watch?.savesNothing && `--on-change cannot skip the model: ${loop.watch.savesNothing}.`,
  ]
    .filter(Boolean)
    .join('\n')
}

/** What the model is told with a user's message. A client's prompt reaches no turn begun elsewhere. */
export function loopList(snapshot: SessionSnapshot): string | undefined {
  const { loops } = snapshot.session
  const lines = loops.slice(-MOST_DESCRIBED).map((loop) => {
    const prompt =
      loop.rights.kind === 'client' ? '…' : clip(shownPrompt(loop).replace(/\s+/g, ' '), 200)
    const state = !isActive(loop) ? 'paused' : `next run: ${nextRun(snapshot, loop)}`
    return `- name: ${loop.name}, ${summary(loop, prompt)}, ${state}`
  })
  const older = loops.slice(0, -MOST_DESCRIBED)
  const names = firstOf(older, ({ name }) => name).join(', ')
  if (names) lines.push(`- and ${older.length} older ones, which /loop list shows: ${names}`)
  return lines.length > 0 ? `[Loops in this chat:\n${lines.join('\n')}]` : undefined
}

export function noLoop(tx: SessionTx, name: string | undefined): string {
  const { session, context } = tx
  const last = resolveLoop(session, name)
  const problem = context.agent.unavailable?.()
  const others = firstOf(session.loops, (loop) => loop.name).join(', ')
  return [
    'No active loop for this session.',
    others && `No loop is named "${name}". This chat has: ${others}`,
    last?.phase.kind === 'ended' &&
      `The last one, "${shortPrompt(last)}", ended at ${formatTime(last.phase.at, zoneOf(tx, last))} (${last.phase.reason}): ${last.phase.detail}. ${receipt(last, last.phase.at)}`,
    last?.phase.kind === 'ended' && lastChangeLines(last),
    context.agent.limitation?.(),
    problem && `No loop can run: ${problem}`,
  ]
    .filter(Boolean)
    .join('\n')
}

export function canceled(loops: Loop[], now: number): string {
  const line = (loop: Loop): string =>
    (loops.length > 1 ? `${loop.name}: ` : '') + receipt(loop, now)
  return [
    'Loop canceled.',
    ...firstOf(loops, line),
    ...(loops.length > 1 ? [restartList(loops)] : []),
  ].join('\n')
}

/** For `/new`. */
export function keptList(loops: Loop[]): string {
  const lines = firstOf(
    loops,
    (loop) => `- ${loop.name}: "${shortPrompt(loop)}"${isActive(loop) ? '' : ' (paused)'}`,
  )
  return [`Kept ${count(loops.length, 'loop')}. To end one: /loop stop <name>`, ...lines].join('\n')
}

export function controlled(
  snapshot: SessionSnapshot,
  loop: Loop,
  action: 'pause' | 'resume' | 'run',
): string {
  const { state, detail, queuedRun } = viewOf(snapshot, loop)
  if (action === 'run' && queuedRun) {
    const { delay } = queuedRun
    return [
      `Loop run queued — ${brief(loop)}`,
      delay && `It has to wait: ${delay}.`,
      loop.phase.kind === 'paused' &&
        `After this tick it stays paused: ${loop.phase.detail}. ${resumeHint(loop)}`,
    ]
      .filter(Boolean)
      .join('\n')
  }
  if (state === 'paused') return pausedNotice(loop, detail)
  return `Loop resumed — ${brief(loop)}\nNext run: ${nextRun(snapshot, loop)}`
}

const RESUME_HINTS: Partial<Record<PauseReason, (resume: string, loop: Loop) => string>> = {
  waiting_for_user: () => 'Write anything to continue.',
  budget_reached: (resume) => `To give it the same budget again, send ${resume}`,
  unattended: (resume) => `Send ${resume} to continue. A loop with --forever has no such limit.`,
  key_refused: (resume) => `Fix the model key and restart, then send ${resume}`,
  credit_spent: (resume) => `Add credit, then send ${resume}`,
  no_price: (resume, loop) => `${priceFix(loop.unpriced)}, then send ${resume}`,
  creator_not_allowed: (resume) => `Start it again yourself, or allow that user and send ${resume}`,
}

function resumeHint(loop: Loop): string {
  if (loop.phase.kind !== 'paused') return ''
  const resume = command('resume', loop)
  return RESUME_HINTS[loop.phase.reason]?.(resume, loop) ?? `To continue, send ${resume}`
}

export function pausedNotice(loop: Loop, detail = haltOf(loop)?.detail ?? null): string {
  return `Loop paused — ${brief(loop)}\nWhy: ${detail}. ${resumeHint(loop)}`.trimEnd()
}

export function endedNotice(loop: Loop, now: number): string {
  return `${closingLine(loop)}\nWhy: ${haltOf(loop)?.detail}. ${receipt(loop, now)}`
}

export function history(snapshot: SessionSnapshot, loop: Loop, runs: Run[]): string {
  const lines = runs.map((run) =>
    [
      `#${run.n} ${formatTime(Date.parse(run.startedAt), zoneOf(snapshot, loop))}`,
      run.outcome,
      run.events && count(run.events, 'event'),
      describeSpent(run),
      run.summary,
    ]
      .filter(Boolean)
      .join(' · '),
  )
  return [
    `Loop history — ${brief(loop)}`,
    lines.join('\n') || 'No ticks yet.',
    lastChangeLines(loop),
  ]
    .filter(Boolean)
    .join('\n')
}
