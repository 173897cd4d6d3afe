import type { EngineEvent, RunningChain } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { nextLook } from '../sessions/activity.ts'
import { SessionLink } from '../sessions/session-link.tsx'
import { links } from '../shell/routes.ts'
import { count } from '../ui/format.ts'
import { Owner } from '../ui/owner.tsx'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { Activity } from './activity.tsx'

const PAGE_SIZE = 5

/** The goals and chains of every session that have not ended. Nothing is shown without one. */
export function RunningChains(): VNode | null {
  const paging = usePaging('running')
  const { cursor } = paging
  const page = useLive({
    key: [cursor],
    load: (api) => json(api.chains.running.$get({ query: { cursor, limit: PAGE_SIZE } })),
    isChangedBy: (event, { chains }) =>
      mayBeginChain(event) || chains.some(({ sessionId }) => sessionId === event.sessionId),
    changesAt: ({ chains }) => chains.flatMap(nextChange),
    restMs: 4000,
  })
  const chains = page.data?.chains ?? []
  const isPastEnd = cursor !== undefined && !page.isBehind && chains.length === 0
  useEffect(() => {
    if (isPastEnd) paging.setTrail([])
  }, [isPastEnd])
  if (chains.length === 0 && !page.data?.next) return null

  return (
    <Panel title="In progress">
      <Progress of={page} />
      <ul class="items" aria-busy={page.isBehind}>
        {chains.map((chain) => (
          <Item key={chain.chainId} chain={chain} />
        ))}
      </ul>
      <Pager name="work in progress" paging={paging} page={page} />
    </Panel>
  )
}

/** A tick begins none, and there may be thousands. */
function mayBeginChain(event: EngineEvent): boolean {
  if (event.type === 'message' || event.type === 'run') return event.data.origin !== 'loop'
  return event.type === 'progress' || event.type === 'chain'
}

function nextChange({ progress, waiting }: RunningChain): number[] {
  if (progress.state === 'working') return nextLook()
  return waiting?.until ? [waiting.until] : []
}

function Item({ chain }: { chain: RunningChain }): VNode {
  const { chainId, sessionId, title, totalTurns, owner, progress } = chain
  return (
    <li class="running-chain">
      <div>
        <a class="title clamped" href={links.chain(sessionId, chainId)}>
          {progress.goal ? `Goal: ${title}` : title}
        </a>
        <p class="meta">
          <SessionLink sessionId={sessionId} />
          {owner && (
            <span>
              <Owner owner={owner} />
            </span>
          )}
          {!progress.goal && <span>{count(totalTurns, 'continuation')}</span>}
          <Time at={progress.startedAt} />
        </p>
      </div>
      <div>
        <Activity progress={progress} />
      </div>
    </li>
  )
}
