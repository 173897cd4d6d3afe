import { loopKinds, promptsOf, waitForApproval, watchPage } from '../../test/agent/spending.ts'
import type { Row } from '../row.ts'

const SLOTS_A_DAY = 288
const CHANGES = [23, 88, 141, 207, 262]

function saving(what: string, baseline: number, watched: number): Row {
  return {
    figure: `${what} in a day's watch, without and with --on-change`,
    measured: `${baseline} and ${watched}: ${(baseline / watched).toFixed(1)} times fewer`,
    target: '20 times fewer',
    met: watched > 0 && baseline >= 20 * watched,
  }
}

export async function run(): Promise<Row[]> {
  const baseline = await watchPage('', SLOTS_A_DAY, CHANGES)
  const watched = await watchPage('--on-change', SLOTS_A_DAY, CHANGES)

  const growths: number[] = []
  for (const kind of Object.keys(loopKinds)) {
    const tokens = (await promptsOf(kind, 200)).map((request) => request.promptTokens)
    growths.push(Number(tokens[200 - 10]) / Number(tokens[0]))
  }
  const growth = Math.max(...growths)
  const waited = await waitForApproval()

  return [
    saving('Model calls', baseline.calls, watched.calls),
    saving('Tokens', baseline.tokens, watched.tokens),
    {
      figure: 'Changes reported in the slot that first sees them',
      measured: `${watched.inTime} of ${CHANGES.length}`,
      target: `all ${CHANGES.length}`,
      met: watched.inTime === CHANGES.length,
    },
    {
      figure: `Prompt of tick 200 against tick 10, worst of ${growths.length} kinds of loop`,
      measured: `${growth.toFixed(2)} times`,
      target: 'at most 1.15 times',
      met: growth <= 1.15,
    },
    {
      figure: 'Model calls while an approval waits 12 hours',
      measured: String(waited.calls),
      target: '0',
      met: waited.calls === 0 && waited.requests === 1 && waited.ran === 1,
    },
  ]
}
