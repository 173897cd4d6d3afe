// Talks to a real llama-server with a toy model and a context of 16,384 tokens, until the
// conversation has 8,000. A loop then ticks six times, and the server's own counts give the reuse.
// Earlier reports are read anew, so long reports lower the share.

import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import type { Row } from '../row.ts'

const pathOf = (file: string) =>
  fileURLToPath(new URL(`../../test/real/model-servers/${file}`, import.meta.url))

export async function run(): Promise<Row[]> {
  const command = [process.execPath, '--import', 'tsx', pathOf('reuse.ts')]
  const ticks: { promptTokens: number; cachedTokens: number }[] = JSON.parse(
    execFileSync('bash', [pathOf('isolated.sh'), 'llama-server', ...command], { encoding: 'utf8' }),
  )
  const shareOf = (tick: (typeof ticks)[number]) => tick.cachedTokens / tick.promptTokens
  const worst = ticks.reduce((a, b) => (shareOf(a) <= shareOf(b) ? a : b))
  return [
    {
      figure: `Prompt tokens that llama-server reuses on a tick, worst of ${ticks.length}`,
      measured: `${(shareOf(worst) * 100).toFixed(1)}% (${worst.cachedTokens} of ${worst.promptTokens})`,
      target: 'at least 90% of 8,000 or more',
      met: shareOf(worst) >= 0.9 && worst.promptTokens >= 8000,
    },
  ]
}
