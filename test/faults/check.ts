import { debtsOf, delayOf, RECOVERY_LIMIT } from './debts.ts'
import { wrongFiles } from './files.ts'
import {
  cancelsByLoop,
  type Debt,
  type Fault,
  type History,
  isGoal,
  PERIOD,
  type Turn,
  turnsBySubject,
  UNDER_WAY,
} from './history.ts'
import { earlySteps, loudReplies, repeatedJobs, wrongEndings } from './jobs.ts'
import { SCRIPTS } from './scripts.ts'
import { damage, wrongReceipts } from './visits.ts'

/** The model may hear of a new connection before it hears that the old one closed. */
const CROSSING = 500

export interface Violation {
  rule:
    | Debt['rule']
    | 'nothing starts twice'
    | 'nothing starts early'
    | 'one turn at a time'
    | 'late results are dropped'
    | 'nothing starts after a cancel'
    | 'workspaces are left sound'
    | 'clients see nothing odd'
  detail: string
}

export interface Verdict {
  violations: Violation[]
  worstRecoveryMs: number
  /** Replies that the model gave to a frozen worker. */
  lateResults: number
}

export function check(history: History, end: number): Verdict {
  const violations: Violation[] = []
  const report = (rule: Violation['rule'], details: Iterable<string>) => {
    for (const detail of details) violations.push({ rule, detail })
  }
  let worstRecoveryMs = 0
  for (const debt of debtsOf(history, end)) {
    const delay = delayOf(debt, history.faults, end)
    worstRecoveryMs = Math.max(worstRecoveryMs, delay)
    if (delay <= RECOVERY_LIMIT) continue
    const state = debt.paidAt === undefined ? 'was still missing' : 'came only'
    report(debt.rule, [`${debt.what} ${state} after ${Math.round(delay / 1000)} s`])
  }
  const late = history.turns.filter((turn) => isAnsweredInFreeze(history, turn))
  report('nothing acknowledged is lost', wrongAnswers(history))
  report('nothing starts twice', [
    ...repeats(history),
    ...extraSlots(history),
    ...repeatedJobs(history),
  ])
  report('jobs are finished', wrongEndings(history))
  report('nothing starts early', earlySteps(history))
  report('one turn at a time', overlaps(history))
  report('late results are dropped', [
    ...kept(history, late, 'its worker froze'),
    ...kept(history, answeredAfterCancel(history), 'its loop was canceled'),
  ])
  report('nothing starts after a cancel', startsAfterCancel(history))
  report('files arrive whole', wrongFiles(history))
  report('receipts are true', wrongReceipts(history))
  report('workspaces are left sound', damage(history))
  report('clients see nothing odd', [...history.oddities, ...loudReplies(history)])
  return { violations, worstRecoveryMs, lateResults: late.length }
}

/** Users cancel only a loop that was confirmed, so any other answer means that it is gone. */
function* wrongAnswers({ requests }: History): Iterable<string> {
  for (const { kind, subject, answer } of requests) {
    if (answer && !answer.text.startsWith(SCRIPTS[kind].confirmation))
      yield `${kind} ${subject} was answered with: ${answer.text}`
  }
}

function* repeats({ turns, requests }: History): Iterable<string> {
  const chains = new Set(
    requests.filter((one) => one.kind === 'wait' || isGoal(one)).map(({ subject }) => subject),
  )
  const last = new Map<string, Turn>()
  for (const turn of turns) {
    if (turn.verdict) continue
    const name = turn.n === undefined ? turn.subject : `turn ${turn.n} of ${turn.subject}`
    const earlier = last.get(name)
    // A message that an outage failed is tried again, by any worker. A continuation is put off
    // under its number, while a tick takes a new one.
    const mayRetry = turn.n === undefined || chains.has(turn.subject)
    const isRetry = earlier?.failed && mayRetry
    if (earlier && !isRetry) yield `${name} started as ${earlier.id} and again as ${turn.id}`
    last.set(name, turn)
  }
}

/** A slot that fires again under a new number shows as more ticks than the time had slots. */
function* extraSlots(history: History): Iterable<string> {
  const ticksOf = turnsBySubject(history)
  for (const { kind, subject, answer } of history.requests) {
    if (kind !== 'start' && kind !== 'watch') continue
    // A loop that is made after the clock was set back counts from the new time.
    const steps = history.faults.filter(
      ({ kind, from }) =>
        kind === 'clock jump' || (kind === 'clock set back' && from > (answer?.at ?? Infinity)),
    )
    const ticks = ticksOf(subject).filter((tick) => !mayBeStale(history, tick))
    const excess = ticks.flatMap((first, index) => {
      // The tick after `first` was claimed after `first` reached the model, for a slot that may be older.
      const later = ticks.slice(index + 1)
      const waited = steps.filter((step) => !isCatchingUp(step, later[0]))
      const last = later.find(
        ({ startedAt }, count) => count > slotsIn(waited, first.startedAt, startedAt),
      )
      return last ? [`${subject} has too many ticks from ${first.id} to ${last.id}`] : []
    })
    yield* excess.slice(0, 1)
  }
}

/**
 * A loop that was behind when the clock was set back meets the slots that it missed. They count
 * against the time since an earlier tick, so one that has fired before still shows.
 */
function isCatchingUp({ kind, from, to }: Fault, tick: Turn | undefined): boolean {
  return kind === 'clock set back' && !!tick && from < tick.startedAt && tick.startedAt < to
}

function slotsIn(faults: Fault[], start: number, end: number): number {
  let slots = (end - start) / PERIOD + 1
  for (const { kind, from, to } of faults) {
    if (from > end || to + UNDER_WAY < start) continue
    if (kind === 'clock jump') slots += 1
    // No new slot comes until the clock has caught up.
    if (kind === 'clock set back')
      slots -= Math.max(0, Math.min(to, end) - Math.max(from + CROSSING, start)) / PERIOD
  }
  return slots
}

function* overlaps(history: History): Iterable<string> {
  const open = new Map<string, { turn: Turn; until: number }>()
  for (const turn of history.turns) {
    if (mayBeStale(history, turn)) continue
    const other = open.get(turn.session)
    if (other && turn.startedAt + CROSSING < other.until)
      yield `${turn.id} on ${turn.worker} began during ${other.turn.id} on ${other.turn.worker}`
    const death = history.faults.find(
      ({ kind, worker, to }) => worker === turn.worker && (kind === 'kill' || to >= turn.startedAt),
    )
    const until = Math.min(turn.endedAt ?? Infinity, death?.from ?? Infinity)
    if (until > (other?.until ?? 0)) open.set(turn.session, { turn, until })
  }
}

function freezesOf({ faults }: History, turn: Turn): Fault[] {
  return faults.filter(({ kind, worker }) => kind === 'freeze' && worker === turn.worker)
}

/** A worker that froze between its claim and its request sends the request when it wakes. */
function mayBeStale(history: History, turn: Turn): boolean {
  return (
    !history.delivered.has(turn.id) &&
    freezesOf(history, turn).some(
      ({ from, to }) => from <= turn.startedAt && turn.startedAt <= to + UNDER_WAY,
    )
  )
}

function isAnsweredInFreeze(history: History, turn: Turn): boolean {
  const { startedAt, answeredAt = -Infinity } = turn
  return freezesOf(history, turn).some(({ from, to }) => startedAt < to && from < answeredAt)
}

function answeredAfterCancel(history: History): Turn[] {
  const cancels = cancelsByLoop(history)
  return history.turns.filter(
    ({ subject, answeredAt = -Infinity }) =>
      answeredAt > (cancels.get(subject)?.answer?.at ?? Infinity),
  )
}

function* kept({ delivered }: History, late: Turn[], cause: string): Iterable<string> {
  for (const { id, remembered } of late) {
    if (remembered || delivered.has(id)) yield `${id} was kept, though it came after ${cause}`
  }
}

function* startsAfterCancel(history: History): Iterable<string> {
  const ticksOf = turnsBySubject(history)
  for (const { kind, subject, answer } of history.requests) {
    if (kind !== 'cancel' || !answer) continue
    const after = ticksOf(subject).filter(
      (tick) => tick.startedAt > answer.at && !mayBeStale(history, tick),
    )
    const wrong = after.find((tick, index) => index > 0 || tick.startedAt > answer.at + UNDER_WAY)
    if (wrong) yield `tick ${wrong.n} of ${subject} started as ${wrong.id}`
  }
}
