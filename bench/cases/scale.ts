// A burst of 50,000 loops with 200,000 past ticks, against a tenth of each. The shorter run is the
// less warmed up.

import { median, race } from '../peers/race.ts'
import type { Row } from '../row.ts'

const HISTORY = 4

async function microsecondsPerTick(count: number): Promise<number> {
  const periodMs = Math.max(4000, count / 2)
  const { passes } = await race('libsql', {
    count,
    periodMs,
    spacingMs: 0,
    passes: 3,
    leadMs: 5000 + count * 2,
    history: HISTORY,
  })
  return (median(passes) * 1000) / count
}

/** Both begin with four past ticks a loop, so the larger has ten times the history too. */
export async function run(): Promise<Row[]> {
  const small = await microsecondsPerTick(5000)
  const large = await microsecondsPerTick(50_000)
  return [
    {
      figure: 'Time for a tick, 50,000 loops and 200,000 past ticks against a tenth of each',
      measured: `${(large / small).toFixed(2)} times (${Math.round(large)} µs against ${Math.round(small)} µs)`,
      target: 'at most 1.5',
      met: large / small <= 1.5,
    },
  ]
}
