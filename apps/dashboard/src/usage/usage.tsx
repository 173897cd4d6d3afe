import type { DayUsage } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Button } from '../ui/button.tsx'
import { Cost, totalCost, withCost } from '../ui/cost.tsx'
import { compact, whole } from '../ui/format.ts'
import { Fact, Panel, Progress } from '../ui/panel.tsx'
import { UsageByUser } from './by-user.tsx'

const DAYS = 14

// A day is a date in the gateway's zone, so the browser's must not shift it.
const dayFormat = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' })
const nameOf = (day: string): string => dayFormat.format(new Date(day))

/** `~` if any of these days' tokens are an estimate. */
const markOf = (...days: Pick<DayUsage, 'tokensEstimated'>[]): string =>
  days.some((day) => day.tokensEstimated) ? '~' : ''

const savedOn = (day: DayUsage) => ({ tokens: day.savedTokens, cost: day.savedCost })

/** Nothing is shown until a turn has run. */
export function Usage(): VNode | null {
  const [isTable, setTable] = useState(false)
  const usage = useLive({
    key: [],
    load: (api) => json(api.usage.$get({ query: { days: DAYS, by: 'user' } })),
    isChangedBy: ({ type }) => type === 'run',
    restMs: 4000,
  })
  const days = usage.data?.days ?? []
  const total = (field: 'turns' | 'tokens' | 'savedTokens'): number =>
    days.reduce((sum, day) => sum + day[field], 0)
  const today = days.at(-1)
  if (!today || total('turns') + total('savedTokens') === 0) return null

  const tools = (
    <Button look="quiet" onClick={() => setTable(!isTable)}>
      {isTable ? 'Show as chart' : 'Show as table'}
    </Button>
  )
  return (
    <>
      <Panel title="Tokens by day" tools={tools}>
        <Progress of={usage} />
        <div class="usage">
          <dl class="totals">
            <Fact title="Spent today">
              {markOf(today) + compact(today.tokens)}
              <Cost of={today} />
            </Fact>
            <Fact title="Turns today">{compact(today.turns)}</Fact>
            <Fact title={`Spent in ${DAYS} days`}>
              <i class="key spent" />
              {markOf(...days) + compact(total('tokens'))}
              <Cost of={totalCost(days)} />
            </Fact>
            <Fact title={`Saved in ${DAYS} days`}>
              <i class="key saved" />
              {compact(total('savedTokens'))}
              <Cost of={totalCost(days.map(savedOn))} />
            </Fact>
          </dl>
          {isTable ? <Table days={days} /> : <Chart days={days} />}
        </div>
        {markOf(...days) && (
          <footer class="hint">
            ~ includes estimated tokens: the model’s server gave no count.
          </footer>
        )}
      </Panel>
      <UsageByUser users={usage.data?.users ?? []} days={DAYS} />
    </>
  )
}

/** The next round number whose half is round too. */
function axisTop(highest: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest, 10)))
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= highest) ?? 10)
}

function Chart({ days }: { days: DayUsage[] }): VNode {
  const top = axisTop(Math.max(...days.map((day) => day.tokens + day.savedTokens)))
  const height = (tokens: number): { height: string } => ({ height: `${(tokens / top) * 100}%` })
  return (
    <div class="chart" role="img" aria-label="Tokens spent and saved on each day, as bars">
      <div class="axis">
        <span>{compact(top)}</span>
        <span>{compact(top / 2)}</span>
        <span>0</span>
      </div>
      {days.map(({ day, tokens, savedTokens, savedCost, ...priced }, index) => (
        <div class="day" key={day}>
          {savedTokens > 0 && <div class="bar saved" style={height(savedTokens)} />}
          {tokens > 0 && <div class="bar spent" style={height(tokens)} />}
          <span class="day-name">{index === days.length - 1 ? 'Today' : nameOf(day)}</span>
          <div class="tip">
            <strong>{nameOf(day)}</strong>
            <span>{withCost(`${markOf(priced)}${whole(tokens)} spent`, priced)}</span>
            <span>{withCost(`${whole(savedTokens)} saved`, { cost: savedCost })}</span>
          </div>
        </div>
      ))}
    </div>
  )
}

function Table({ days }: { days: DayUsage[] }): VNode {
  return (
    <table class="days">
      <thead>
        <tr>
          <th>Day</th>
          <th class="number">Turns</th>
          <th class="number">Spent</th>
          <th class="number">Saved</th>
        </tr>
      </thead>
      <tbody>
        {days.toReversed().map(({ day, turns, tokens, savedTokens, savedCost, ...priced }) => (
          <tr key={day}>
            <td>{nameOf(day)}</td>
            <td class="number">{whole(turns)}</td>
            <td class="number">{withCost(markOf(priced) + whole(tokens), priced)}</td>
            <td class="number">{withCost(whole(savedTokens), { cost: savedCost })}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
