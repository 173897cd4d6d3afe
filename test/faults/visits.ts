// The rules for goals in a workspace. `jobs.ts` has those that hold for every goal.
import { type Debt, type History, met, UNDER_WAY } from './history.ts'

const LISTED = /^ *(\S+ \+\d+ −\d+)$/gm

/** A goal that a kill ended may list its changes in a second message. */
export function* listsOfChanges({ requests }: History): Iterable<Debt> {
  for (const { kind, subject, ending, visit } of requests) {
    if (kind !== 'workspace' || !ending) continue
    const what = `the list of what ${subject} changed`
    yield { rule: 'receipts are true', what, dueAt: ending.at, paidAt: visit?.list.at }
  }
}

export function* wrongReceipts(history: History): Iterable<string> {
  for (const { subject, askedAt, ending, visit } of history.requests) {
    if (!visit) continue
    const { list, changed, isDone } = visit
    // No lock on a folder can stop a write that a frozen worker was about to make.
    const isDisturbed = history.faults.some(
      ({ kind, to }) => kind === 'freeze' && askedAt - UNDER_WAY < to && to < list.at + UNDER_WAY,
    )
    if (isDisturbed) continue
    if (ending?.text.startsWith('Goal met') && !isDone) yield `${subject} was met, and is not done`
    const listed = [...list.text.matchAll(LISTED)].map(([, line]) => line)
    const isTrue = list.text.includes('cannot be listed')
      ? met(history, ['disk full'], askedAt - UNDER_WAY, list.at)
      : String(listed.sort()) === String(changed.toSorted())
    if (!isTrue) yield `${subject} changed ${changed.join(', ') || 'nothing'}, but: ${list.text}`
  }
}

export function* damage({ requests, turns }: History): Iterable<string> {
  for (const { subject, visit } of requests)
    for (const what of visit?.damaged ?? []) yield `after ${subject}, ${what} is not as it was`
  for (const { id, metLeftover } of turns)
    if (metLeftover) yield `a process of an earlier command still ran during ${id}`
}
