import type { RunningChain } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { withCost } from '../ui/cost.tsx'
import { count } from '../ui/format.ts'

/** What a goal or chain does now, and what it has used. */
export function Activity({ progress }: Pick<RunningChain, 'progress'>): VNode {
  const { state, goal, activity, plan, tokens, estimated } = progress
  const done = plan.filter(({ status }) => status === 'completed').length
  return (
    <>
      <p class={`goal-activity ${state === 'working' ? 'busy' : 'warn'}`}>{activity}</p>
      <p class="meta">
        {goal && <span>{`Turn ${goal.step} of ${goal.max}`}</span>}
        {plan.length > 0 && <span>{`Plan: ${done} of ${plan.length} done`}</span>}
        <span>{withCost((estimated ? '~' : '') + count(tokens, 'token'), progress)}</span>
      </p>
    </>
  )
}
