// Replays a day on an injected clock with a scripted model: a 5-minute watch of a 4 KB page that
// changes 5 times, against the same loop without `--on-change`. A page that changes more often
// saves less. The noisy pages differ at every fetch, and the model names their noise at its first
// wake. For the 20-minute build, the model guesses the time exactly, where a real one would
// sometimes wait twice.

import { noisyPages, watchNoisyPage } from '../../test/agents/built-in/noisy-pages.ts'
import {
  loopKinds,
  promptsOf,
  REPORTS_BYTES,
  waitForApproval,
  watchPage,
} from '../../test/agents/built-in/spending.ts'
import type { Row } from '../row.ts'
import { waitingRows } from '../waiting.ts'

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

  const noisy: Row[] = []
  for (const kind of Object.keys(noisyPages)) {
    const plain = await watchNoisyPage(kind, '', SLOTS_A_DAY, CHANGES)
    for (const option of ['--watch', '--on-change']) {
      const { calls, tokens, inTime } = await watchNoisyPage(kind, option, SLOTS_A_DAY, CHANGES)
      const [fewerCalls, fewerTokens] = [plain.calls / calls, plain.tokens / tokens]
      noisy.push({
        figure: `A day of ${kind} with ${option}, against a plain loop`,
        measured: `${fewerCalls.toFixed(1)} times fewer calls, ${fewerTokens.toFixed(1)} times fewer tokens; ${inTime} changes reported in their slot`,
        target: `30 times fewer; all ${CHANGES.length}`,
        met: Math.min(fewerCalls, fewerTokens) >= 30 && inTime === CHANGES.length,
      })
    }
  }

  const growths: number[] = []
  for (const kind of Object.keys(loopKinds)) {
    const sizes = (await promptsOf(kind, 200)).map(
      ({ body }) => JSON.stringify(body.messages).length,
    )
    growths.push(Math.max(...sizes) - Number(sizes[0]))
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
    ...noisy,
    {
      figure: `Growth of the prompt from tick 10 to tick 200, worst of ${growths.length} kinds of loop`,
      measured: `${growth} bytes`,
      target: `at most ${REPORTS_BYTES}`,
      met: growth <= REPORTS_BYTES,
    },
    {
      figure: 'Model calls while an approval waits 12 hours',
      measured: String(waited.calls),
      target: '0',
      met: waited.calls === 0 && waited.requests === 1 && waited.ran === 1,
    },
    ...(await waitingRows()),
  ]
}
