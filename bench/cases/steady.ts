import { type Contender, contenders, raceAll } from '../peers/race.ts'
import type { Row } from '../row.ts'

const course = { count: 10_000, periodMs: 10_000, spacingMs: 1, passes: 3, leadMs: 18_000 }

/** One run falls due each millisecond, for 30 seconds, of which the last 20 count. */
export async function run(): Promise<Row[]> {
  const results = await raceAll(['libsql', 'bullmq', 'graphile', 'croner'], course)
  const row = (name: Exclude<Contender, 'postgres'>, target = '', met = true): Row => {
    const { p50, p99, cpuMs } = results[name]
    const cores = cpuMs / (course.passes * course.periodMs)
    return {
      figure: `Lateness at 1,000 a second: ${contenders[name].title}`,
      measured: `p50 ${p50} ms, p99 ${p99} ms; ${cores.toFixed(2)} cores`,
      target,
      met,
    }
  }
  const { libsql, bullmq } = results
  return [
    row(
      'libsql',
      "p99 at most half of BullMQ's",
      libsql.p99 * 2 <= bullmq.p99 && libsql.earliest >= 0,
    ),
    row('bullmq'),
    row('graphile'),
    row('croner'),
  ]
}
