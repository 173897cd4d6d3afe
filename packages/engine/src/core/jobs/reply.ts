import type { FailureKind } from '../../ports/agent.ts'
import type { EngineConfig } from '../../ports/config.ts'
import type { Run } from '../../ports/events.ts'
import type { FileRef } from '../../ports/files.ts'
import { joinReply } from '../../text/asides.ts'
import { withoutMarkers } from '../../text/markers.ts'
import { formatDuration } from '../../text/schedule/index.ts'
import { clip, iso } from '../../text/strings.ts'
import { waitingIn } from '../hooks/queue.ts'
import { liveOrEndedLoop, tickTopic } from '../loops/loop.ts'
import { sendReport } from '../loops/reminders.ts'
import { closingLine } from '../loops/restart.ts'
import { alarmOf, lateness } from '../loops/trigger.ts'
import type { Loop } from '../loops/types.ts'
import { forward } from '../outbox/forwards.ts'
import { addressOf, enqueueMessage, fileMessage, notifyOfJob } from '../outbox/outbox.ts'
import { loopOf, originOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { costOf } from '../spending/tally.ts'
import type { Tally } from '../spending/types.ts'
import { readInHistory } from '../watches/change.ts'
import { park } from './ask.ts'
import type { Job, RunningTurn, RunResult, TurnEnding, TurnReport } from './types.ts'

/**
 * Delivers the model's words, if any, with its report to `loop_control` and a closing line for each
 * loop that the turn ended. Returns the words.
 */
export function enqueueReply(
  tx: SessionTx,
  { job, closing }: Pick<RunningTurn, 'job' | 'closing'>,
  said: string,
): string {
  const { report = '', loops = [] } = closing ?? {}
  const words = withoutMarkers(joinReply([report, said]))
  const late = job.kind === 'tick' ? job.late : undefined
  if (tx.context.agent.deliversReplies) {
    // Such a host has posted what the model said, as it was. The rest follows in notices.
    const text = withoutMarkers(said)
    if (!said.includes(report)) notifyOfJob(tx, job, report)
    if (text && late) notifyOfJob(tx, job, late)
    if (text) enqueueWords(tx, job, text)
  } else if (words && reportingLoop(tx, job)?.to) {
    // The closing line is a notice, which stays with the loop.
    enqueueWords(tx, job, [late, words].filter(Boolean).join('\n\n'))
  } else if (words) {
    enqueueWords(
      tx,
      job,
      [late, words, closingLines(tx, loops, keptFromMarkdown)].filter(Boolean).join('\n\n'),
    )
    return words
  }
  const lines = closingLines(tx, loops)
  if (lines) notifyOfJob(tx, job, lines)
  return words
}

/** In a chat with several loops, a report shows its loop's name. */
function enqueueWords(tx: SessionTx, job: Job, text: string): void {
  const loop = loopOf(job)
  const label = tx.session.loops.some(({ id }) => id !== loop?.id) ? loop?.name : undefined
  const message = { role: 'assistant', ...addressOf(job), text, label } as const
  const reporting = reportingLoop(tx, job)
  if (reporting) sendReport(tx, reporting, message)
  else enqueueMessage(tx, message)
}

/** A tick's file goes where its report goes. False if the turn has ended. */
export function sendFileDuringTurn(tx: SessionTx, turnId: string, file: FileRef): boolean {
  const turn = tx.session.running
  if (turn?.id !== turnId || turn.aborted) return false
  const message = { ...addressOf(turn.job), ...fileMessage(file) }
  const to = reportingLoop(tx, turn.job)?.to
  if (to) forward(tx, to, message)
  else enqueueMessage(tx, message)
  return true
}

function reportingLoop({ session }: SessionTx, job: Job): Loop | undefined {
  return job.kind === 'tick' ? liveOrEndedLoop(session, job.loop.id) : undefined
}

function closingLines(tx: SessionTx, names: string[], show?: (command: string) => string): string {
  if (!tx.config.endNote) return ''
  return tx.session.ended
    .filter(({ name, schedule }) => names.includes(name) && schedule.kind !== 'once')
    .map((ended) => closingLine(ended, show))
    .join('\n')
}

/** Settles a turn that was stopped, or that is parked for an approval. Undefined for any other turn. */
export function settleUndecided(
  tx: SessionTx,
  turn: RunningTurn,
  ending: TurnEnding,
): RunResult | undefined {
  if (!turn.aborted && ending.outcome !== 'undecided' && ending.outcome !== 'parked')
    return undefined
  enqueueReply(tx, turn, '')
  // The user who steered has not seen this request, and is answered instead.
  if (turn.aborted || turn.steered) return failureOf({ outcome: 'aborted' }, tx.config)
  return ending.outcome === 'parked' ? park(tx, turn.job, ending) : { outcome: 'ok', summary: '' }
}

/** The words of a reply, without our markers. Empty if the turn gave none. */
export function wordsOf(ending: TurnEnding): string {
  return ending.outcome === 'replied' ? withoutMarkers(ending.text.trim()) : ''
}

export function recordRun(
  tx: SessionTx,
  { id, job, startedAt, resumed }: Pick<RunningTurn, 'id' | 'job' | 'startedAt' | 'resumed'>,
  spent: Tally & Pick<TurnReport, 'answeredBy' | 'read' | 'eventExcerpts'>,
  { outcome, summary, rule }: RunResult,
): void {
  const { cost, costPartial } = costOf(spent)
  const events =
    job.kind === 'tick' && job.trigger.kind === 'event' ? waitingIn(job.trigger) : undefined
  const run: Run = {
    turnId: id,
    origin: originOf(job),
    loop: loopOf(job)?.name,
    n: job.kind === 'user' ? undefined : job.n,
    outcome,
    startedAt: iso(startedAt),
    durationMs: Math.max(0, tx.now - startedAt),
    lateMs: job.kind === 'tick' && !resumed ? lateness(job, startedAt) : undefined,
    model: spent.answeredBy?.model,
    events,
    eventExcerpts: spent.eventExcerpts?.slice(0, events),
    alarm: job.kind === 'tick' ? alarmOf(job) : undefined,
    tokens: spent.tokens,
    estimated: spent.estimated || undefined,
    cost,
    costPartial: costPartial || undefined,
    summary,
    rule,
    ...(spent.read && readInHistory(spent.read)),
  }
  tx.record({ type: 'run', data: run }, job.kind === 'tick' ? tickTopic(job.loop.id) : 'run')
  tx.effects.push({ type: 'ran', run })
}

/** For a turn that gave no reply. Without a `kind`, it was nobody's fault. */
export function failureOf(
  ending: TurnEnding,
  config: EngineConfig,
): RunResult & { kind?: FailureKind } {
  switch (ending.outcome) {
    case 'failed':
      return {
        outcome: 'failed',
        kind: ending.kind,
        summary: clip(ending.message.trim(), 500).replace(/\s+/g, ' ').replace(/\.$/, ''),
      }
    case 'timeout':
      return {
        outcome: 'timeout',
        kind: 'other',
        summary: `it timed out after ${formatDuration(config.turnTimeoutMs)}`,
      }
    case 'over_budget':
      return { outcome: 'aborted', summary: `it was stopped because ${ending.limit}` }
    case 'interrupted':
      return { outcome: 'interrupted', summary: 'it was interrupted by a restart' }
    case 'replied':
      return { outcome: 'empty', kind: 'other', summary: 'the model gave an empty reply' }
    default:
      return { outcome: 'aborted', summary: 'it was stopped' }
  }
}

/** A reply is rendered, which would change a command such as `/loop 5m rm *.log *.tmp`. */
function keptFromMarkdown(command: string): string {
  if (!/[*_`~|\\<[&]/.test(command)) return command
  const longest = Math.max(0, ...(command.match(/`+/g) ?? []).map((run) => run.length))
  const [fence, gap] = ['`'.repeat(longest + 1), longest ? ' ' : '']
  return `${fence}${gap}${command}${gap}${fence}`
}
