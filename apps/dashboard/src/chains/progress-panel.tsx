import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { count } from '../ui/format.ts'
import { Panel } from '../ui/panel.tsx'
import { Activity } from './activity.tsx'

const MARKS = {
  completed: { mark: '✓', label: 'Done' },
  in_progress: { mark: '→', label: 'Under way' },
  pending: { mark: '○', label: 'To do' },
}

export function ProgressPanel({ chain: { progress } }: { chain: ChainLog }): VNode | null {
  if (!progress) return null
  const { goal, plan, waitingMessages } = progress
  return (
    <Panel title="Progress">
      <div class="panel-body">
        <Activity progress={progress} />
        {waitingMessages > 0 && <p class="muted">Waiting: {count(waitingMessages, 'message')}</p>}
        {goal?.failure && (
          <p>
            <span class="muted">Last check failed:</span> <code class="prose">{goal.failure}</code>
          </p>
        )}
        <ol class="plan">
          {plan.map(({ text, status }, place) => (
            <li key={place} class={status}>
              <span role="img" aria-label={MARKS[status].label}>
                {MARKS[status].mark}
              </span>
              <span class="prose">{text}</span>
            </li>
          ))}
        </ol>
      </div>
    </Panel>
  )
}
