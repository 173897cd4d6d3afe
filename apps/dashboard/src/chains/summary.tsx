import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { Badge } from '../ui/badge.tsx'
import { costOf } from '../ui/cost.tsx'
import { count, whole } from '../ui/format.ts'
import { Owner } from '../ui/owner.tsx'
import { Fact } from '../ui/panel.tsx'
import { Countdown } from '../ui/time.tsx'
import { Visible } from '../ui/visible.tsx'
import { stopOf } from './stop-reasons.ts'

const JUDGES = { command: 'The command', model: 'A separate model call', agent: 'The agent itself' }

/** A log of the first release has no request and no tokens. */
export function Summary({ chain }: { chain: ChainLog }): VNode {
  const { goal, owner, waiting, tokens, cost = null, costPartial } = chain
  const request = goal?.condition ?? chain.request
  return (
    <section class="card" aria-label="Summary">
      {request && (
        <p class="prompt prose" dir="auto">
          {request}
        </p>
      )}
      <dl class="facts">
        <Fact title="State">
          <Badge {...stopOf(chain)} />
        </Fact>
        {waiting?.until && (
          <Fact title="Next turn">
            <Countdown to={new Date(waiting.until).toISOString()} />
          </Fact>
        )}
        {tokens !== undefined && (
          <Fact title="Tokens">
            {whole(tokens)}
            {chain.estimated && ', estimated'}
          </Fact>
        )}
        {cost !== null && <Fact title="Cost">{costOf({ cost, costPartial })}</Fact>}
        {owner !== undefined && (
          <Fact title="Owner">
            <Owner owner={owner} />
          </Fact>
        )}
        {goal?.workspace && <Fact title="Workspace">{goal.workspace}</Fact>}
        {goal && <Fact title="Limit">{limitOf(goal)}</Fact>}
        {goal && (
          <Fact title="Checked by">
            {JUDGES[goal.checkedBy]}{' '}
            {goal.check && (
              <code>
                <Visible text={goal.check} />
              </code>
            )}
          </Fact>
        )}
      </dl>
    </section>
  )
}

function limitOf({ max, budget, costBudget }: NonNullable<ChainLog['goal']>): string {
  const spending = budget ? count(budget, 'token') : costOf({ cost: costBudget ?? null })
  return [count(max, 'turn'), spending].filter(Boolean).join(' or ')
}
