import type { Approvals } from '../api.ts'
import { say } from '../delivery/outbox.ts'
import { LoopgateError } from '../errors.ts'
import type { Runtime } from '../runtime.ts'
import { attend } from '../sessions/attendance.ts'
import { listAcross } from '../sessions/look.ts'
import { checkId } from '../text.ts'
import { answerApproval, waitingApproval } from './approval.ts'
import { approvalView } from './waiting.ts'
import { answeredText, NOT_WAITING } from './wording.ts'

export function approvalsOf(runtime: Runtime): Approvals {
  return {
    async list(query = {}) {
      const { items, next } = await listAcross(
        runtime,
        { ...query, list: 'approvals' },
        ({ id, session }) =>
          session.approvals.map((approval) => [
            `${approval.at}${approval.id}`,
            approvalView(id, approval, 'waiting'),
          ]),
      )
      return { approvals: items, next }
    },

    answer: async (sessionId, id, answer) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (step) => {
          const approval = waitingApproval(step, id)
          if (!approval) throw new LoopgateError('not_found', NOT_WAITING)
          attend(step)
          // The chat was asked, so it hears that the answer came from elsewhere.
          const text = answeredText(approval, answer)
          say(step, { role: 'notice', origin: 'user', route: approval.purpose.route, text })
          return answerApproval(step, approval, answer)
        },
      }),
  }
}
