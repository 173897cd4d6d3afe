import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { SessionLink } from '../sessions/session-link.tsx'
import { HOME_SESSION, links, useHistoryState } from '../shell/routes.ts'
import { Cost } from '../ui/cost.tsx'
import { compact, count } from '../ui/format.ts'
import { Owner } from '../ui/owner.tsx'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Empty, Panel, Progress } from '../ui/panel.tsx'
import { Search } from '../ui/search.tsx'
import { Time } from '../ui/time.tsx'
import { Controls } from './controls.tsx'
import { type Filter, Filters } from './filters.tsx'
import { hasEnded, NextTick, State, Strip, StripKey, scheduleOf } from './standing.tsx'
import { useLoops } from './use-loops.ts'

const PAGE_SIZE = 25
/** More than a row can show. */
const PROMPT_CHARACTERS = 300

export function LoopList(): VNode {
  const [typed, setTyped] = useHistoryState('search', '')
  const [filter, setFilter] = useHistoryState<Filter>('filter', 'current')
  const paging = usePaging('loops')
  const search = typed || undefined
  const state = filter === 'current' ? undefined : filter
  const page = useLoops({ search, state, cursor: paging.cursor, limit: PAGE_SIZE })
  const loops = page.data?.loops ?? []

  function fromFirstPage<T>(set: (value: T) => void): (value: T) => void {
    return (value) => {
      set(value)
      paging.setTrail([])
    }
  }

  const tools = (
    <Search
      label="Search loops"
      placeholder="Session, name or prompt"
      current={typed}
      onSearch={fromFirstPage(setTyped)}
    />
  )
  return (
    <Panel title="Loops" tools={tools}>
      <Filters search={search} chosen={filter} onChoose={fromFirstPage(setFilter)} />
      <Progress of={page} />
      {loops.length > 0 && (
        <table class="rows loops" aria-busy={page.isBehind}>
          <thead>
            <tr>
              <th>Loop</th>
              <th>State</th>
              <th>
                {filter === 'ended' ? 'Ended' : filter === 'all' ? 'Next tick or end' : 'Next tick'}
              </th>
              <th>Recent ticks</th>
              <th class="number">Tokens</th>
              <th>
                <span class="unshown">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {loops.map((loop) => (
              <Row key={loop.id} loop={loop} />
            ))}
          </tbody>
        </table>
      )}
      {!page.isBehind && loops.length === 0 && (
        <NoLoops search={search} filter={filter} isFirstPage={!paging.cursor} />
      )}
      <footer>
        {loops.length > 0 && <StripKey />}
        <Pager name="loops" paging={paging} page={page} />
      </footer>
    </Panel>
  )
}

export function LoopLink({ loop }: { loop: LoopView }): VNode {
  return (
    <a class="title clamped" href={links.loop(loop)}>
      {loop.prompt.slice(0, PROMPT_CHARACTERS)}
    </a>
  )
}

/** Its session, name and owner. */
export function LoopOrigin({ loop: { sessionId, name, owner } }: { loop: LoopView }): VNode {
  return (
    <>
      <SessionLink sessionId={sessionId} />
      {name !== 'default' && <span>“{name}”</span>}
      {owner && (
        <span>
          by <Owner owner={owner} />
        </span>
      )}
    </>
  )
}

function Row({ loop }: { loop: LoopView }): VNode {
  return (
    <tr>
      <td class="what">
        <LoopLink loop={loop} />
        <p class="meta">
          <LoopOrigin loop={loop} />
          <span>{scheduleOf(loop)}</span>
        </p>
      </td>
      <td class="state">
        <State loop={loop} />
      </td>
      <td class="next">
        {hasEnded(loop) && loop.endsAt ? (
          <Time at={loop.endsAt} isDated />
        ) : (
          <NextTick loop={loop} />
        )}
      </td>
      <td class="recent">
        <Strip loop={loop} />
      </td>
      <td class="number cost">
        <span class="tokens">
          {loop.tokensEstimated && '~'}
          {compact(loop.tokens)}
        </span>
        {loop.tokens > 0 && <Cost of={loop} />}
        <p class="hint">{count(loop.ticks, 'tick')}</p>
      </td>
      <td class="row-controls">{!hasEnded(loop) && <Controls loop={loop} isCompact />}</td>
    </tr>
  )
}

function NoLoops(props: { search?: string; filter: Filter; isFirstPage: boolean }): VNode {
  const { search, filter, isFirstPage } = props
  if (!isFirstPage) return <Empty icon="loop" title="No more loops" />
  if (search) {
    return (
      <Empty icon="search" title="No loop matches">
        <p>The search looks in the session id, name and prompt of the chosen loops.</p>
      </Empty>
    )
  }
  if (filter === 'paused' || filter === 'ended')
    return <Empty icon="loop" title={`No ${filter} loops`} />
  return (
    <Empty icon="loop" title="No loops are running">
      <p>
        A loop gives the agent the same prompt on a schedule. To start one, send this in a chat:
      </p>
      <code class="command">/loop 5m check the build and tell me if it breaks</code>
      <p>
        It works in <a href={links.session(HOME_SESSION)}>the chat here</a>, in Telegram and
        Discord, and in <code>loopgate chat</code>.
      </p>
    </Empty>
  )
}
