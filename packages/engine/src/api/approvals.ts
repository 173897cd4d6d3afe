import { grantHolders, grantViews, revokeGrant, revokeGrants } from '../core/approvals/grants.ts'
import { approvalView } from '../core/approvals/requests.ts'
import { answeredText, NO_SUCH_GRANT, NOT_WAITING } from '../core/approvals/wording.ts'
import { answerApproval, waitingApproval } from '../core/commands/approvals.ts'
import { markAttended } from '../core/commands/attendance.ts'
import { answerProposal } from '../core/commands/proposals.ts'
import { loopsNamed } from '../core/loops/loop.ts'
import { enqueueMessage, notifyOfJob } from '../core/outbox/outbox.ts'
import { requestsOf, waitingFor } from '../core/session/session.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { listAcross, loadSnapshot } from '../runtime/snapshots.ts'
import { foldName } from '../text/commands/name.ts'
import { checkId } from '../text/strings.ts'
import type { Approvals } from './types.ts'

export function approvalsOf(runtime: Runtime): Approvals {
  return {
    async list(query = {}) {
      const { items, next } = await listAcross(
        runtime,
        { ...query, list: 'approvals' },
        ({ id, session }) =>
          requestsOf(session).map((approval) => [
            `${approval.at}${approval.id}`,
            approvalView(id, approval, 'waiting'),
          ]),
      )
      return { approvals: items, next }
    },

    answer: async (sessionId, id, answer) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          const proposal = waitingFor(tx.session, 'approval').find(
            (one) => one.id === id.toLowerCase(),
          )
          if (proposal) {
            markAttended(tx)
            const { view, reply, buttons } = answerProposal(tx, proposal, answer, {})
            notifyOfJob(tx, proposal.job, reply, buttons)
            return { ...view, reply }
          }
          const approval = waitingApproval(tx, id)
          if (!approval) throw new LoopgateError('not_found', NOT_WAITING)
          markAttended(tx)
          // The chat was asked, so it hears that the answer came from elsewhere.
          const text = answeredText(tx, approval, answer, {})
          enqueueMessage(tx, {
            role: 'notice',
            origin: 'user',
            route: approval.job.route,
            text,
          })
          return { ...answerApproval(tx, approval, answer, {}), reply: text }
        },
      }),

    async grants(sessionId) {
      const snapshot = await loadSnapshot(runtime, sessionId)
      return snapshot ? grantHolders(snapshot.session).flatMap(grantViews) : []
    },

    revokeOne: async (sessionId, id) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          const call = revokeGrant(tx.session, id.toLowerCase())
          if (call === undefined) throw new LoopgateError('not_found', NO_SUCH_GRANT)
          return call
        },
      }),

    revoke: async (sessionId, typed) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          const name = typed === undefined ? undefined : foldName(typed)
          if (name !== undefined && loopsNamed(tx.session, name).length === 0) {
            throw new LoopgateError('not_found', `This session has no active loop named ${name}.`)
          }
          return revokeGrants(tx.session, name)
        },
      }),
  }
}
