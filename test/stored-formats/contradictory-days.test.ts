import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { sql } from '../support/databases.ts'
import { startEngine } from '../support/engine.ts'
import { copyOf } from './samples.ts'

test('a weekday loop that version 2 gave the days mon-sat shows no Saturday', async () => {
  const url = join(copyOf(fileURLToPath(new URL('v2-phases', import.meta.url))), 'loopgate.db')
  const schedule = JSON.stringify({
    kind: 'cron',
    expression: '0 9 * * 1-5',
    timezone: 'UTC',
    window: { from: 0, days: [1, 2, 3, 4, 5, 6] },
  })
  await sql(
    url,
    `update sessions set state = json_set(state, '$.loops[0].schedule', json('${schedule}')) where id = 'loop-paused'`,
  )
  const { engine, say } = await startEngine({ url })
  const words = 'at 09:00, Monday through Friday (UTC)'
  expect(await engine.loops.get('loop-paused')).toMatchObject({
    schedule: words,
    scheduleFields: { days: 'mon-fri' },
  })
  expect(await say('loop-paused', '/loop status')).toContain(words)
  expect(await say('loop-paused', '/loop edit default --days mon-sat')).toContain('Saturday')
  expect((await engine.loops.get('loop-paused')).schedule).toContain('Monday through Saturday')
})
