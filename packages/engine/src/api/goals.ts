import { runningLog } from '../core/chains/chain.ts'
import { startGoal } from '../core/chains/start-goal.ts'
import { stopChainById } from '../core/chains/stop.ts'
import { markAttended, noteHosts } from '../core/commands/attendance.ts'
import { LoopgateError } from '../ports/errors.ts'
import { OPERATOR } from '../ports/rights.ts'
import { askPrice } from '../runtime/price.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { readGoalDiff } from '../runtime/workspaces/diff.ts'
import { whyTaken } from '../runtime/workspaces/one-goal.ts'
import { readGoalRequest } from '../text/commands/goal.ts'
import { checkId, clean } from '../text/strings.ts'
import { createOnce } from './create-once.ts'
import { namingFields } from './field-names.ts'
import type { Goals } from './types.ts'

export function goalsOf(runtime: Runtime): Goals {
  return {
    start: namingFields((sessionId, request, key) =>
      createOnce(runtime, { sessionId, key, request }, async () => {
        const { condition, check } = request
        const texts = { condition: clean(condition), check: check && clean(check) }
        const spec = readGoalRequest({ ...request, ...texts })
        const taken = await whyTaken(runtime, sessionId, spec.workspace)
        if (taken) throw new LoopgateError('invalid_request', `${taken}.`)
        const price = await askPrice(runtime.agent, undefined)
        return (tx, cause) => {
          const chain = startGoal(tx, spec, price, {
            route: tx.session.route,
            rights: OPERATOR,
            cause,
          })
          markAttended(tx)
          noteHosts(tx, spec.condition, OPERATOR)
          return structuredClone(runningLog(tx, chain))
        }
      }),
    ),

    stop: async (sessionId, chainId) =>
      runtime.scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          if (!stopChainById(tx, chainId))
            throw new LoopgateError(
              'not_found',
              'That work is not running, so nothing was stopped.',
            )
        },
      }),

    diff: (sessionId, chainId) => readGoalDiff(runtime, sessionId, chainId),
  }
}
