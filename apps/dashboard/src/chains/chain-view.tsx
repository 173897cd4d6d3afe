import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { Approvals } from '../approvals/approvals.tsx'
import type { Api } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Badge, outcomeOf } from '../ui/badge.tsx'
import { Heading, Missing, Panel, Problem, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { ChainMeta } from './chains-view.tsx'
import { stopOf } from './stop-reasons.ts'

interface Props {
  sessionId: string
  chainId: string
}

/** The API lists a session's chains, and has no route for one. */
async function find(api: Api, { sessionId, chainId }: Props): Promise<ChainLog | undefined> {
  let cursor: string | undefined
  do {
    const { running, chains, next } = await api.chains({ sessionId, cursor, limit: 100 })
    const chain = [running, ...chains].find((log) => log?.chainId === chainId)
    if (chain) return chain
    cursor = next ?? undefined
  } while (cursor)
  return undefined
}

export function ChainView(props: Props): VNode {
  const found = useLive({
    key: [props.sessionId, props.chainId],
    load: async (api) => ({ chain: await find(api, props) }),
    isChangedBy: ({ type, sessionId }, { chain }) =>
      sessionId === props.sessionId && (type === 'chain' || chain?.stopReason === 'running'),
  })
  if (!found.data) return <Progress of={found} />
  const { chain } = found.data
  if (!chain) return <Missing title="No such chain">Its log may be too old to be kept.</Missing>

  return (
    <>
      <Heading title="Chain" below={<ChainMeta chain={chain} />} />
      <Progress of={found} />
      {chain.stopReason === 'running' && <Approvals sessionId={props.sessionId} />}
      <Panel title="Timeline">
        <Timeline chain={chain} />
        <footer class="hint">
          <span>
            Chain id <code>{chain.chainId}</code>
          </span>
        </footer>
      </Panel>
    </>
  )
}

function Timeline({ chain }: { chain: ChainLog }): VNode {
  const stop = stopOf(chain)
  const isRunning = chain.stopReason === 'running'
  return (
    <ol class="timeline">
      {chain.iterations.map(({ n, action, enqueuedAt, result }) => (
        <li key={n}>
          <span class={`marker ${outcomeOf(result).tone}`}>{n}</span>
          <div>
            <p class="title prose">{action}</p>
            <p class="meta">
              <Badge {...outcomeOf(result)} />
              <Time at={enqueuedAt} />
            </p>
          </div>
        </li>
      ))}
      <li>
        <span class={`marker end ${stop.tone}`} />
        <div>
          <p class="title">{stop.label}</p>
          <p>{stop.why}</p>
          <Problem text={chain.errors.join('\n')} />
          {!isRunning && (
            <p class="meta">
              <code>{chain.stopReason}</code>
              <Time at={chain.endedAt} />
            </p>
          )}
        </div>
      </li>
    </ol>
  )
}
