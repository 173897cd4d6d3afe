import type { AttentionItem } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { Approvals } from '../approvals/approvals.tsx'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Controls } from '../loops/controls.tsx'
import { LoopLink, LoopOrigin } from '../loops/loop-list.tsx'
import { SessionLink } from '../sessions/session-link.tsx'
import { Badge, type Standing } from '../ui/badge.tsx'
import { sentence } from '../ui/format.ts'
import { Icon } from '../ui/icon.tsx'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { links } from './routes.ts'

const PAGE_SIZE = 5

const KINDS: Record<AttentionItem['kind'], Standing> = {
  hold: { label: 'Goal on hold', tone: 'warn' },
  source: { label: 'Unreadable', tone: 'bad' },
  ntfy: { label: 'Not listening', tone: 'bad' },
  alarm: { label: 'Alarm', tone: 'bad' },
  pause: { label: 'Paused', tone: 'warn' },
}

/** All that waits for a person, in every session. */
export function NeedsYou(): VNode {
  const paging = usePaging('attention')
  const { cursor } = paging
  const page = useLive({
    key: [cursor],
    load: (api) => json(api.attention.$get({ query: { cursor, limit: PAGE_SIZE } })),
    // Only the engine knows which tick or message begins or ends a problem.
    isChangedBy: () => true,
    restMs: 3000,
  })
  const items = page.data?.items ?? []
  const isEmpty = !page.isBehind && items.length === 0
  useEffect(() => {
    if (isEmpty && cursor) paging.setTrail([])
  }, [isEmpty, cursor])

  return (
    <Panel title="Needs you" kind="needs-you">
      <Approvals />
      <Progress of={page} />
      {isEmpty && !cursor && !page.data?.next && (
        <p class="nothing all-clear">
          <Icon name="check" /> Nothing needs you right now.
        </p>
      )}
      <section>
        {items.length > 0 && (
          <ul class="items" aria-busy={page.isBehind}>
            {items.map((item) => (
              <Item key={`${item.kind} ${item.loop?.id ?? item.goal?.chainId}`} item={item} />
            ))}
          </ul>
        )}
        <Pager name="what needs you" paging={paging} page={page} />
      </section>
    </Panel>
  )
}

function Item({ item }: { item: AttentionItem }): VNode {
  const { kind, sessionId, reason, since, loop, goal } = item
  return (
    <li class="need">
      <Badge {...KINDS[kind]} />
      <div class="what">
        {loop && <LoopLink loop={loop} />}
        {goal && (
          <a class="title clamped" href={links.chain(sessionId, goal.chainId)}>
            {goal.condition}
          </a>
        )}
        {/* A source's line begins with its URL or command, whose case matters. */}
        <p class="why">{kind === 'source' ? reason : sentence(reason)}</p>
        <p class="meta">
          {loop ? <LoopOrigin loop={loop} /> : <SessionLink sessionId={sessionId} />}
          {since && (
            <span>
              since <Time at={since} />
            </span>
          )}
        </p>
      </div>
      {loop ? (
        <Controls loop={loop} isCompact />
      ) : (
        <a class="button plain" href={links.session(sessionId)}>
          Reply
        </a>
      )}
    </li>
  )
}
