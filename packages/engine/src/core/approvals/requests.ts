import type { Route } from '../../ports/channel.ts'
import { DAY } from '../../ports/clock.ts'
import type { ApprovalView } from '../../ports/events.ts'
import { iso } from '../../text/strings.ts'
import type { Job } from '../jobs/types.ts'
import { notifyOfJob } from '../outbox/outbox.ts'
import { iterationOf, loopOf, originOf, valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import type { Approval, Approver } from './types.ts'
import { APPROVED_BUT_DROPPED, describeApprover } from './wording.ts'

export function lapsesAt({ at }: { at: number }): number {
  return at + DAY
}

/** The request that the running turn waits for, with an agent that cannot park. */
export function requestInTurn({ approvals }: Session): Approval | undefined {
  return approvals.find(({ inTurn }) => inTurn)
}

export function approvalView(
  sessionId: string,
  approval: Approval,
  state: ApprovalView['state'],
): ApprovalView {
  const { id, job, call, at, proposal, reason } = approval
  return {
    id,
    sessionId,
    origin: originOf(job),
    loop: loopOf(job)?.name,
    ...call,
    proposal,
    reason,
    state,
    requestedAt: iso(at),
    expiresAt: iso(lapsesAt(approval)),
  }
}

/** Takes the request off the list, so that it can be answered only once. */
export function closeRequest(
  tx: SessionTx,
  approval: Approval,
  state: ApprovalView['state'],
  by?: Approver,
): ApprovalView {
  const answeredBy = by && describeApprover(by)
  const view = { ...approvalView(tx.id, approval, state), answeredBy }
  tx.session.approvals = tx.session.approvals.filter((other) => other !== approval)
  for (const message of approval.shownIn ?? []) tx.effects.push({ type: 'remove-buttons', message })
  tx.record({ type: 'approval', data: view })
  tx.log('info', `approval ${state}`, {
    approval: approval.id,
    tool: approval.call.tool,
    answeredBy,
  })
  if (state === 'lapsed') forget(tx, approval.turnId, approval.job)
  // No abort is signalled: the turn's own worker first gives the agent the refusal.
  if (state === 'lapsed' && approval.inTurn && tx.session.running) tx.session.running.aborted = true
  return view
}

/** Drops the parked turns that still wait for an answer, and returns their requests. */
export function lapseRequests(tx: SessionTx, matches: (job: Job) => boolean): Approval[] {
  const lapsing = tx.session.approvals.filter(({ job }) => matches(job))
  for (const approval of lapsing) closeRequest(tx, approval, 'lapsed')
  return lapsing
}

/** Drops parked turns for good: those that wait for an answer, and those that wait to go on. */
export function abandonApprovals(tx: SessionTx, matches: (job: Job) => boolean): void {
  const { session } = tx
  lapseRequests(tx, matches)
  const answered = session.queue
    .filter((turn) => turn.kind === 'answer')
    .filter(({ job }) => matches(job))
  session.queue = session.queue.filter((turn) => !answered.some(({ id }) => id === turn.id))
  for (const { id, job, approved } of answered) {
    forget(tx, id, job)
    if (approved) notifyOfJob(tx, job, APPROVED_BUT_DROPPED)
  }
}

function forget(tx: SessionTx, turnId: string, job: Job): void {
  tx.write(valueKey.turn(turnId), undefined)
  const iteration = iterationOf(tx.session, job)
  if (iteration) iteration.result = 'lapsed'
}

/** Whether the chat that was asked must be told of the answer. */
export function isFromElsewhere(by: Approver, asked: Route): boolean {
  return by.isElsewhere === true || asked.channel !== by.channel
}
