import { contenders, raceAll } from '../peers/race.ts'
import type { Row } from '../row.ts'

const DAY = 86_400_000
const course = { count: 100_000, periodMs: DAY, spacingMs: 0, passes: 0, leadMs: DAY / 2 }

/** A fresh worker, with its server, over 100,000 schedules. croner would need gigabytes, so it sits out. */
export async function run(): Promise<Row[]> {
  const results = await raceAll(['libsql', 'bullmq', 'graphile'], course)
  const share = (name: keyof typeof results): number =>
    results[name].megabytes / results.bullmq.megabytes
  const row = (name: keyof typeof results, target = '', met = true): Row => ({
    figure: `Memory with 100,000 idle: ${contenders[name].title}`,
    measured: `${Math.round(results[name].megabytes)} MB, ${share(name).toFixed(2)} of BullMQ's`,
    target,
    met,
  })
  return [row('libsql', 'at most 0.5', share('libsql') <= 0.5), row('bullmq'), row('graphile')]
}
