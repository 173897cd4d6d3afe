import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { SessionLink } from '../sessions/session-link.tsx'
import { links } from '../shell/routes.ts'
import { Badge } from '../ui/badge.tsx'
import { count, duration } from '../ui/format.ts'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Empty, Heading, Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { RunningChains } from './running-chains.tsx'
import { stopOf } from './stop-reasons.ts'

const PAGE_SIZE = 25

export function ChainsView(): VNode {
  const paging = usePaging('chains')
  const { cursor } = paging
  const page = useLive({
    key: [cursor],
    load: (api) => json(api.chains.$get({ query: { cursor, limit: PAGE_SIZE } })),
    isChangedBy: ({ type }) => type === 'chain',
  })
  const below = <p class="muted">Goals, and other steps that an agent took by itself.</p>
  return (
    <>
      <Heading title="Chains" below={below} />
      <RunningChains />
      <Panel title="Ended chains">
        <Progress of={page} />
        {page.data?.chains.length === 0 && (
          <Empty icon="chain" title="No chain has ended yet">
            <p>To let the agent carry on with unfinished work, send this in a chat:</p>
            <code class="command">/outerloop on</code>
          </Empty>
        )}
        <ul class="items" aria-busy={page.isBehind}>
          {page.data?.chains.map((chain) => (
            <li key={chain.chainId} class="chain-row">
              <div>
                <ChainLink chain={chain} />
                <ChainMeta chain={chain} />
              </div>
              <Badge {...stopOf(chain)} />
            </li>
          ))}
        </ul>
        <Pager name="chains" paging={paging} page={page} isNewestFirst />
      </Panel>
    </>
  )
}

export function ChainLink({ chain }: { chain: ChainLog }): VNode {
  return (
    <a class="title clamped" href={links.chain(chain.sessionKey, chain.chainId)}>
      {chain.goal
        ? `Goal: ${chain.goal.condition}`
        : (chain.iterations[0]?.action ?? 'A chain without steps')}
    </a>
  )
}

export function ChainMeta({ chain }: { chain: ChainLog }): VNode {
  return (
    <p class="meta">
      <SessionLink sessionId={chain.sessionKey} />
      <span>{count(chain.totalTurns, chain.goal ? 'turn' : 'continuation')}</span>
      <Time at={chain.startedAt} />
      {chain.stopReason !== 'running' && (
        <span>took {duration(chain.endedAt - chain.startedAt)}</span>
      )}
    </p>
  )
}
