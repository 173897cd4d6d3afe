import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { withCost } from '../ui/cost.tsx'
import { count } from '../ui/format.ts'
import { ChainLink } from './chains-view.tsx'

type Progress = NonNullable<ChainLog['progress']>

/** What a goal does now, and what it has used. */
export function Activity({ progress }: { progress: Progress }): VNode {
  const { state, goal, activity, plan, tokens, estimated } = progress
  const done = plan.filter(({ status }) => status === 'completed').length
  return (
    <>
      <p class={`goal-activity ${state === 'working' ? 'busy' : 'warn'}`}>{activity}</p>
      <p class="meta">
        <span>{`Turn ${goal?.step} of ${goal?.max}`}</span>
        {plan.length > 0 && <span>{`Plan: ${done} of ${plan.length} done`}</span>}
        <span>{withCost((estimated ? '~' : '') + count(tokens, 'token'), progress)}</span>
      </p>
    </>
  )
}

/** The session's running goal. Nothing is shown without one. */
export function GoalProgress({ sessionId }: { sessionId: string }): VNode | null {
  const { data, isBehind } = useLive({
    key: [sessionId],
    load: (api) => json(api.chains.$get({ query: { sessionId, limit: 1 } })),
    isChangedBy: (event) => event.sessionId === sessionId,
  })
  const chain = data?.running
  if (isBehind || !chain?.progress) return null
  return (
    <section class="card goal-progress" aria-label="Goal progress">
      <ChainLink chain={chain} />
      <Activity progress={chain.progress} />
    </section>
  )
}
