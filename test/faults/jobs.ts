// The rules for work that ends by itself: one-shots, reminders, waits and goals.
import { MINUTE } from '@loopgate/engine'
import {
  DELAY,
  type Debt,
  type Fault,
  type History,
  isGoal,
  JOBS,
  met,
  type Request,
  type Turn,
  turnsBySubject,
  WAIT,
} from './history.ts'
import { NO_REPLY } from './scripts.ts'

const RETRY_AFTER = [MINUTE, 5 * MINUTE, 15 * MINUTE]
/** The workers count in whole milliseconds, on a clock that may be slewed. */
const SLACK = 100
const MAY_CUT_A_TURN: Fault['kind'][] = [
  'kill',
  'freeze',
  'database down',
  'disk full',
  'model down',
]

/** The notice that may end a job short, and the faults that alone excuse it. */
const EXCUSES: [notice: RegExp, faults: Fault['kind'][]][] = [
  [/missed a run|^Outer loop stopped \(run_failed\)|^Your message got no/, MAY_CUT_A_TURN],
  [/^Outer loop stopped \(stale_expired\)/, ['clock jump']],
  [/^Goal stopped \(run_failed\).*timed out/, ['model down']],
  [/^Goal stopped \(max_continuations_reached\).* --max 1\b/s, MAY_CUT_A_TURN],
]
const ENDS_SHORT = /missed a run|^Outer loop stopped|^Goal (stopped|on hold)|^Your message got no/

/** A message that got no reply begins no wait. */
export function hasBegun({ answer }: Request): boolean {
  return answer !== undefined && !answer.text.startsWith(NO_REPLY)
}

function jobsIn(history: History): (Request & { turns: Turn[] })[] {
  const turnsOf = turnsBySubject(history)
  return history.requests
    .filter((request) => JOBS.some((job) => job === request.kind) && hasBegun(request))
    .map((request) => ({ ...request, turns: turnsOf(request.subject) }))
}

const delayOf = ({ kind }: Request) => (kind === 'one-shot' || kind === 'reminder' ? DELAY : 0)

/** Until its end, a job always owes a further turn or that end. */
export function* stepsOfJobs(history: History): Iterable<Debt> {
  for (const job of jobsIn(history)) {
    const { subject, turns, answer, ending } = job
    const next = [...turns.map(({ startedAt }) => startedAt), ending?.at]
    let failures = 0
    const due = turns.map(({ startedAt, endedAt = startedAt, failed, waits }) => {
      failures = failed ? failures + 1 : 0
      return endedAt + (RETRY_AFTER[failures - 1] ?? (waits ? WAIT : 0))
    })
    for (const [index, dueAt] of [(answer?.at ?? 0) + delayOf(job), ...due].entries()) {
      const what = `step ${index + 1} of ${subject}`
      yield { rule: 'jobs are finished', what, dueAt, paidAt: next[index] }
    }
  }
}

/** A status message shows only the latest reply, so it may skip any but the last. */
export function* lastRepliesOfGoals(history: History): Iterable<Debt> {
  for (const { subject, turns, ending } of jobsIn(history)) {
    const last = turns.findLast(({ verdict }) => !verdict)
    if (!last?.quiet || !ending?.text.startsWith('Goal met')) continue
    const what = `the reply ${last.id} in the status of ${subject}`
    yield { rule: 'replies are delivered', what, dueAt: ending.at, paidAt: last.quiet.inStatusAt }
  }
}

/** Only a reply after which its goal does not go on may notify. */
export function* loudReplies(history: History): Iterable<string> {
  for (const { subject, turns } of jobsIn(history)) {
    for (const { id, quiet } of turns.slice(0, -1))
      if (quiet?.hasNotified) yield `the reply ${id} notified the chat, though ${subject} went on`
  }
}

export function* wrongEndings(history: History): Iterable<string> {
  for (const { kind, subject, askedAt, ending, turns } of jobsIn(history)) {
    if (!ending) continue
    const excuses = EXCUSES.find(([notice]) => notice.test(ending.text))?.[1] ?? []
    const isSound = ENDS_SHORT.test(ending.text)
      ? met(history, excuses, askedAt, ending.at)
      : kind !== 'goal' || turns.some(({ verdict, answeredAt }) => verdict === 'MET' && answeredAt)
    if (!isSound) yield `${subject} ended without cause: ${ending.text}`
  }
}

/** Under a new number, which the rule for all turns lets pass. */
export function* repeatedJobs(history: History): Iterable<string> {
  for (const job of jobsIn(history)) {
    const { kind, subject, turns } = job
    const runs = turns.filter(({ n, failed }) => n !== undefined && !failed)
    if (kind === 'reminder') {
      const rings = history.rings.filter((ring) => ring.subject === subject)
      const { size } = new Set(rings.map(({ eventId }) => eventId))
      if (size > 1 || turns[0]) yield `${subject} rang ${size} times and ran ${turns.length} turns`
    } else if (!isGoal(job) && runs.length > 1) {
      yield `${subject} ran as ${runs.map(({ id }) => id).join(' and ')}`
    }
  }
}

/** A restart must not cut a delay or a wait short. */
export function* earlySteps(history: History): Iterable<string> {
  for (const job of jobsIn(history)) {
    const { subject, askedAt, turns, ending } = job
    const next = [...turns.map(({ startedAt }) => startedAt), ending?.at]
    const earliest = turns.map(({ id, waits, answeredAt = 0 }) =>
      waits && history.delivered.has(id) ? answeredAt + WAIT : 0,
    )
    for (const [index, soonest] of [askedAt + delayOf(job), ...earliest].entries()) {
      const at = next[index] ?? Infinity
      if (at + SLACK < soonest && !met(history, ['clock jump'], askedAt, at))
        yield `step ${index + 1} of ${subject} came ${Math.round(soonest - at)} ms early`
    }
  }
}
