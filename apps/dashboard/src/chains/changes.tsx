import type { ChainLog, GoalDiff } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { json, messageOf } from '../gateway/api.ts'
import { useGateway } from '../gateway/context.ts'
import { Button } from '../ui/button.tsx'
import { count, whole } from '../ui/format.ts'
import { Panel, Problem } from '../ui/panel.tsx'
import { Visible } from '../ui/visible.tsx'
import { Diff } from './diff.tsx'
import { oneChain } from './one-chain.ts'

/** The gateway gives git two minutes. */
const PATIENCE_MS = 130_000

/** The files that a goal changed in its workspace, and on request their diff. */
export function Changes({ chain }: { chain: ChainLog }): VNode | null {
  const { api } = useGateway()
  const [state, setState] = useState<{ diff?: GoalDiff; error?: string; isBusy?: boolean }>({})
  const { changes, goal } = chain
  if (!changes) return null
  const { files, total, problem } = changes
  const isRunning = chain.stopReason === 'running'

  function load(): void {
    setState({ diff: state.diff, isBusy: true })
    const init = { signal: AbortSignal.timeout(PATIENCE_MS) }
    json(
      api.chains[':chainId'].diff.$get(oneChain(chain.sessionKey, chain.chainId), { init }),
    ).then(
      (diff) => setState({ diff }),
      (error) => setState({ error: messageOf(error) }),
    )
  }

  const tools = changes.from && (isRunning || total.files > 0) && (
    <Button look="quiet" isOff={state.isBusy} onClick={load}>
      {state.isBusy ? 'Loading…' : state.diff ? 'Reload diff' : 'Show diff'}
    </Button>
  )
  return (
    <Panel title="Changed files" tools={tools}>
      <div class="panel-body">
        {problem ? (
          <p class="muted">The changes cannot be listed: {problem}.</p>
        ) : (
          <p class="meta">
            <span>{`${count(total.files, 'file')} in ${goal?.workspace}`}</span>
            {total.files > 0 && <Counts {...total} />}
            {isRunning && <span>as of its last turn</span>}
          </p>
        )}
        <ul class="changed-files">
          {files.map((file, place) => (
            <li key={place}>
              <code>
                <Visible text={file.path} />
              </code>
              <Counts {...file} />
            </li>
          ))}
        </ul>
        {total.files > files.length && (
          <p class="muted">and {whole(total.files - files.length)} more</p>
        )}
        <Problem text={state.error} />
      </div>
      {state.diff && <Diff diff={state.diff} fileName={`${goal?.workspace}.patch`} />}
    </Panel>
  )
}

function Counts({ added, removed }: { added: number | null; removed: number | null }): VNode {
  if (added === null) return <span class="line-counts muted">binary</span>
  return (
    <span class="line-counts">
      <span class="good">+{whole(added)}</span> <span class="bad">−{whole(removed ?? 0)}</span>
    </span>
  )
}
