// What Loopgate owes, and how long it took to pay once the faults in the way had ended.
import { filesOwed } from './files.ts'
import {
  cancelsByLoop,
  DESTINATIONS,
  type Debt,
  type Fault,
  FORWARDER,
  type History,
  PERIOD,
  type Turn,
  turnsBySubject,
} from './history.ts'
import { lastRepliesOfGoals, stepsOfJobs } from './jobs.ts'
import { listsOfChanges } from './visits.ts'

export const RECOVERY_LIMIT = 45_000
/** A worker that is left alone for this long after the model's answer has stored it. */
const TIME_TO_STORE = 10_000
const MAY_VOID_A_TURN: Fault['kind'][] = ['database down', 'disk full']

export function debtsOf(history: History, end: number): Debt[] {
  return [
    ...answers(history),
    ...replies(history, end),
    ...lastRepliesOfGoals(history),
    ...forwards(history),
    ...slots(history),
    ...changes(history),
    ...stepsOfJobs(history),
    ...filesOwed(history),
    ...listsOfChanges(history),
  ]
}

function* answers({ requests }: History): Iterable<Debt> {
  for (const { kind, subject, askedAt, answer } of requests) {
    const what = `an answer to ${kind} ${subject}`
    yield { rule: 'nothing acknowledged is lost', what, dueAt: askedAt, paidAt: answer?.at }
  }
}

function* replies(history: History, end: number): Iterable<Debt> {
  const cancels = cancelsByLoop(history)
  for (const turn of history.turns) {
    const paidAt = history.delivered.get(turn.id)
    if (turn.answeredAt === undefined || turn.verdict) continue
    const until = Math.min(end, cancels.get(turn.subject)?.askedAt ?? Infinity)
    if (paidAt === undefined && !isFinished(history, turn, turn.answeredAt, until)) continue
    const what = `the reply ${turn.id} of ${turn.subject}`
    yield { rule: 'replies are delivered', what, dueAt: turn.answeredAt, paidAt }
  }
}

/** What reached any chat is owed to each destination. */
function* forwards({ turns, delivered, deliveredTo }: History): Iterable<Debt> {
  for (const { id, subject } of turns) {
    const dueAt = subject === FORWARDER && delivered.get(id)
    if (!dueAt) continue
    for (const session of Object.values(DESTINATIONS)) {
      const [what, paidAt] = [
        `the report ${id} for ${session}`,
        deliveredTo.get(`${id} ${session}`),
      ]
      yield { rule: 'replies are delivered', what, dueAt, paidAt }
    }
  }
}

/** A reply that is still on its way to the store when its worker dies belongs to an interrupted turn. */
function isFinished(history: History, turn: Turn, answeredAt: number, until: number): boolean {
  if (turn.remembered) return true
  const storedBy = answeredAt + TIME_TO_STORE
  const wasHit = history.faults.some(
    ({ kind, worker, from, to }) =>
      (worker === turn.worker || MAY_VOID_A_TURN.includes(kind)) &&
      from <= storedBy &&
      to + TIME_TO_STORE >= turn.startedAt,
  )
  return storedBy < until && !wasHit
}

function* slots(history: History): Iterable<Debt> {
  const [ticksOf, cancels] = [turnsBySubject(history), cancelsByLoop(history)]
  for (const { kind, subject, answer } of history.requests) {
    if (kind !== 'start' || !answer) continue
    const starts = ticksOf(subject).map(({ startedAt }) => startedAt)
    const next = [...starts, cancels.get(subject)?.askedAt]
    for (const [index, last] of [answer.at, ...starts].entries()) {
      const what = `tick ${index + 1} of ${subject}`
      yield { rule: 'active loops fire', what, dueAt: last + PERIOD, paidAt: next[index] }
    }
  }
}

/** To be shown in a tick that is then cut off is not enough: the change must come again. */
function* changes({ requests, turns, changes, delivered }: History): Iterable<Debt> {
  for (const { kind, subject, answer } of requests) {
    if (kind !== 'watch' || !answer) continue
    const shownAt = new Map<number, number>()
    for (const turn of turns) {
      const at = turn.subject === subject && delivered.get(turn.id)
      if (!at) continue
      for (const change of turn.shown ?? []) if (!shownAt.has(change)) shownAt.set(change, at)
    }
    for (const [change, at] of changes.entries()) {
      const [what, dueAt] = [`change ${change} for ${subject}`, Math.max(at, answer.at) + PERIOD]
      yield { rule: 'changes are shown', what, dueAt, paidAt: shownAt.get(change) }
    }
  }
}

/** The other workers must cope with a frozen one from its first moment. */
export function overAt({ kind, from, to }: Fault): number {
  return kind === 'freeze' || kind === 'unused clock' ? from : to
}

/** From when it fell due, or from the end of the last fault that came while there was still time. */
export function delayOf({ dueAt, paidAt }: Debt, faults: Fault[], end: number): number {
  const until = paidAt ?? end
  let since = dueAt
  for (const fault of faults) {
    if (fault.from < Math.min(until, since + RECOVERY_LIMIT)) since = Math.max(since, overAt(fault))
  }
  return Math.max(0, until - since)
}
