// Talks to a real llama-server with a toy model and a context of 16,384 tokens, until the
// conversation has 8,000. A loop then ticks six times, and the server's own counts give the reuse.
// A tick sends only the end of the conversation, which the first tick must read anew. Earlier
// reports are read anew too, so long reports lower the share.

import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import type { Row } from '../row.ts'

type Tick = { promptTokens: number; cachedTokens: number }

const shareOf = (tick: Tick): number => tick.cachedTokens / tick.promptTokens
const pathOf = (file: string) =>
  fileURLToPath(new URL(`../../test/real/model-servers/${file}`, import.meta.url))

function rowOf(which: string, ticks: Tick[]): Row {
  const worst = ticks.reduce((a, b) => (shareOf(a) <= shareOf(b) ? a : b))
  return {
    figure: `Prompt tokens that llama-server reuses on ${which}`,
    measured: `${(shareOf(worst) * 100).toFixed(1)}% (${worst.cachedTokens} of ${worst.promptTokens})`,
    target: 'at least 90%',
    met: shareOf(worst) >= 0.9,
  }
}

export async function run(): Promise<Row[]> {
  const command = [process.execPath, '--import', 'tsx', pathOf('reuse.ts')]
  const ticks: Tick[] = JSON.parse(
    execFileSync('bash', [pathOf('isolated.sh'), 'llama-server', ...command], { encoding: 'utf8' }),
  )
  return [
    rowOf('the first tick', ticks.slice(0, 1)),
    rowOf('a later tick, at worst', ticks.slice(1)),
  ]
}
