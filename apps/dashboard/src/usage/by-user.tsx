import type { UserUsage } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button } from '../ui/button.tsx'
import { costOf } from '../ui/cost.tsx'
import { whole } from '../ui/format.ts'
import { Owner } from '../ui/owner.tsx'
import { Panel } from '../ui/panel.tsx'

const FIRST_USERS = 5

/** Nothing is shown while all work is the operator's. */
export function UsageByUser({ users, days }: { users: UserUsage[]; days: number }): VNode | null {
  const [isWhole, setWhole] = useState(false)
  if (users.every(({ user }) => user === null)) return null
  const tools = users.length > FIRST_USERS && (
    <Button look="quiet" onClick={() => setWhole(!isWhole)}>
      {isWhole ? 'Show fewer' : `Show all ${whole(users.length)}`}
    </Button>
  )
  return (
    <Panel title="Cost by user" tools={tools}>
      <table class="by-user">
        <thead>
          <tr>
            <th>Last {days} days</th>
            <th class="number">Turns</th>
            <th class="number">Tokens</th>
            <th class="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {(isWhole ? users : users.slice(0, FIRST_USERS)).map((row) => (
            <tr key={row.user}>
              <td>
                <Owner owner={row.user === null ? null : { id: row.user, name: row.name }} />
              </td>
              <td class="number">{whole(row.turns)}</td>
              <td class="number">
                {row.tokensEstimated && '~'}
                {whole(row.tokens)}
              </td>
              <td class="number">{costOf(row) ?? <span class="muted">–</span>}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  )
}
