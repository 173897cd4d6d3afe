// The median of 21 starts, in an empty environment.

import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import type { Row } from '../row.ts'

const ROUNDS = 21
const BUNDLE = fileURLToPath(new URL('../../dist/cli/loopgate.js', import.meta.url))

function timeOf(args: string[]): number {
  const started = performance.now()
  // A variable such as NODE_EXTRA_CA_CERTS slows both starts alike, which would flatter the ratio.
  execFileSync(process.execPath, args, { stdio: 'ignore', env: {} })
  return performance.now() - started
}

function median(times: number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN
}

export async function run(): Promise<Row[]> {
  const rounds = Array.from({ length: ROUNDS }, () => ({
    bare: timeOf(['-e', '0']),
    help: timeOf([BUNDLE, '--help']),
  }))
  const bare = median(rounds.map((round) => round.bare))
  const help = median(rounds.map((round) => round.help))
  return [
    {
      figure: '`loopgate --help` against `node -e 0`',
      measured: `${(help / bare).toFixed(2)}× (${help.toFixed(0)} ms, ${bare.toFixed(0)} ms)`,
      target: 'at most 4×',
      met: help <= 4 * bare,
    },
  ]
}
