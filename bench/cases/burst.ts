// Times from the due moment until the last result is stored. Loopgate keeps its shipped PRAGMAs,
// PostgreSQL flushes each commit, and Redis syncs its append-only file each second. On PostgreSQL a
// worker makes one commit at a time, which keeps a session's steps in order, so it and the server
// mostly wait for each other. A second worker fills those waits.

import { type Contender, contenders, median, raceAll } from '../peers/race.ts'
import type { Row } from '../row.ts'

const course = { count: 10_000, periodMs: 12_000, spacingMs: 0, passes: 3, leadMs: 8000 }

/**
 * 10,000 schedules due at the same moment, three times over; the median counts. libSQL's target was
 * 5 times, from a prototype that stored one step of a tick, where a safe tick stores three.
 */
export async function run(): Promise<Row[]> {
  const results = await raceAll(Object.keys(contenders) as Contender[], course)
  const time = (name: Contender): number => median(results[name].passes)
  const row = (name: Contender, target = '', met = true): Row => ({
    figure: `10,000 due at once: ${contenders[name].title}`,
    measured: `${time(name)} ms, ${(time('bullmq') / time(name)).toFixed(1)} times BullMQ's speed; CPU ${Math.round(results[name].cpuMs / course.passes)} ms`,
    target,
    met,
  })
  return [
    row('libsql', '2 times', time('libsql') * 2 <= time('bullmq')),
    row('postgres', 'no slower', time('postgres') <= time('bullmq')),
    row('bullmq'),
    row('graphile'),
    row('croner'),
  ]
}
