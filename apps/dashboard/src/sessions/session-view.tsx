import type { TargetedSubmitEvent, VNode } from 'preact'
import { Approvals } from '../approvals/approvals.tsx'
import { ChainLink } from '../chains/chains-view.tsx'
import { GoalProgress } from '../chains/goal-progress.tsx'
import { stopOf } from '../chains/stop-reasons.ts'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Controls } from '../loops/controls.tsx'
import { LoopLink } from '../loops/loop-list.tsx'
import { NewLoopButton } from '../loops/new-loop.tsx'
import { ModelNote } from '../loops/setup.tsx'
import { NextTick, State } from '../loops/standing.tsx'
import { useLoops } from '../loops/use-loops.ts'
import { links } from '../shell/routes.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { onDemand } from '../ui/on-demand.tsx'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Heading, Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { useChannel } from './channels.tsx'
import { EraseButton } from './erase-button.tsx'
import { useErasureCount } from './erasures.ts'
import { Transcript } from './transcript.tsx'

const ChatState = onDemand(async () => (await import('./chat-state.tsx')).ChatState)

interface Props {
  sessionId: string
}

export function SessionView({ sessionId }: Props): VNode {
  const channel = useChannel(sessionId)
  const erasures = useErasureCount(sessionId)
  return (
    <div class="session">
      <div class="first-screen">
        <Heading title={sessionId} below={<p class="muted">{channel} session</p>}>
          <OpenSession />
          <EraseButton sessionId={sessionId} />
        </Heading>
        <div class="conversation">
          <ModelNote />
          <GoalProgress sessionId={sessionId} />
          <Approvals sessionId={sessionId} />
          <Transcript key={erasures} sessionId={sessionId} />
        </div>
      </div>
      <aside key={erasures}>
        <Loops sessionId={sessionId} />
        <Chains sessionId={sessionId} />
        <ChatState sessionId={sessionId} />
      </aside>
    </div>
  )
}

function OpenSession(): VNode {
  function open(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault()
    location.hash = links.session(String(new FormData(event.currentTarget).get('id')).trim())
  }
  return (
    <form class="open-session" onSubmit={open}>
      <input
        name="id"
        aria-label="Another session's id"
        placeholder="Session id"
        autocapitalize="off"
        required
      />
      <Button type="submit">Open</Button>
    </form>
  )
}

function Loops({ sessionId }: Props): VNode {
  const page = useLoops({ sessionId, limit: 100 })
  return (
    <Panel title="Loops" tools={<NewLoopButton sessionId={sessionId} look="quiet" />}>
      <Progress of={page} />
      {page.data?.loops.length === 0 && <p class="nothing">None is running here.</p>}
      <ul class="items">
        {page.data?.loops.map((loop) => (
          <li key={loop.name}>
            <LoopLink loop={loop} />
            <div class="side-row">
              <div>
                <State loop={loop} />
              </div>
              {loop.nextRunAt && <NextTick loop={loop} />}
              <Controls loop={loop} isCompact />
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  )
}

function Chains({ sessionId }: Props): VNode {
  const paging = usePaging('chains')
  const { cursor } = paging
  const page = useLive({
    key: [sessionId, cursor],
    load: (api) => json(api.chains.$get({ query: { sessionId, cursor, limit: 5 } })),
    isChangedBy: (event) =>
      event.sessionId === sessionId &&
      (event.type === 'chain' || (event.type === 'run' && event.data.origin !== 'loop')),
  })
  const { running, chains: ended = [] } = page.data ?? {}
  const chains = running && !cursor ? [running, ...ended] : ended
  return (
    <Panel title="Chains">
      <Progress of={page} />
      {page.data && chains.length === 0 && (
        <p class="nothing">
          None yet. <code>/outerloop on</code> lets the agent carry on by itself.
        </p>
      )}
      <ul class="items">
        {chains.map((chain) => (
          <li key={chain.chainId}>
            <ChainLink chain={chain} />
            <div class="side-row">
              <Badge {...stopOf(chain)} />
              <Time at={chain.startedAt} />
            </div>
          </li>
        ))}
      </ul>
      <Pager name="chains" paging={paging} page={page} isNewestFirst />
    </Panel>
  )
}
