import type { VNode } from 'preact'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Activity } from './activity.tsx'
import { ChainLink } from './chains-view.tsx'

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
