import { join } from 'node:path'
import { type EngineConfig, HOUR, MINUTE } from '@loopgate/engine'
import { describe, expect, test } from 'vitest'
import { costing } from '../../conformance/model.ts'
import { sql } from '../../support/databases.ts'
import { startEngine } from '../../support/engine.ts'
import { ManualClock } from '../../support/manual-clock.ts'
import { temporaryFolder } from '../../support/temporary.ts'

const [TOKYO, LA] = ['Asia/Tokyo', 'America/Los_Angeles']
/** 02:00 on 8 January in Tokyo, and 09:00 on the 7th in Los Angeles. */
const CHANGE = Date.UTC(2030, 0, 7, 17)

/** A loop has used up the limit on each of two days. */
async function spendIn(timezone: string, limit: Partial<EngineConfig>) {
  const url = join(temporaryFolder(), 'zones.db')
  const clock = new ManualClock(CHANGE - 24 * HOUR)
  async function boot(zone: string) {
    const stage = await startEngine({ url, clock, rules: { ...limit, timezone: zone } })
    stage.model.otherwise = costing(1000, 'NO_REPLY')
    return stage
  }
  const first = await boot(timezone)
  const route = { channel: 'chat', address: 'a' }
  const text = '/loop 10m --forever check'
  await first.engine.receive({ sessionId: 'a', text, route, from: { id: 'ann' } })
  await first.pass(HOUR / 2)
  clock.step(23 * HOUR)
  await first.pass(HOUR / 2)
  expect(first.model.ticks).toHaveLength(4)
  await first.stop()
  return { url, clock, boot }
}

describe.for<[string, Partial<EngineConfig>]>([
  ['ceiling', { dailyTokens: 2000 }],
  ['budget', { dailyBudget: { tokens: 2000 } }],
])('with a daily %s', ([, limit]) => {
  test.for([
    [TOKYO, LA, '2030-01-09T08:00:00.000Z'],
    [LA, TOKYO, '2030-01-08T08:00:00.000Z'],
    [LA, 'UTC', '2030-01-08T00:00:00.000Z'],
    ['UTC', LA, '2030-01-08T08:00:00.000Z'],
  ])('from %s to %s, the day keeps its spending until %s', async ([from, to, end]) => {
    const { clock, boot } = await spendIn(from, limit)
    await (await boot(to)).stop()
    const { engine, model, say, pass, heard } = await boot(to)
    const { records } = engine
    expect(await records.usage(2)).toMatchObject([{ tokens: 2000 }, { tokens: 2000 }])
    expect(await records.usageByUser(1)).toMatchObject([{ user: 'chat:ann', tokens: 2000 }])
    expect(await say('a', '/loop status')).toContain('Today: 2,000 tokens')
    expect((await engine.loops.get('a'))?.nextRunAt).toBe(end)

    await pass(2 * MINUTE)
    clock.step(Date.parse(end) - clock.now() - 3 * MINUTE)
    await pass(2 * MINUTE)
    expect([model.ticks, heard('a')]).toEqual([[], []])
    await pass(HOUR / 2)
    expect(model.ticks).toHaveLength(2)
    expect((await records.usage(3)).map(({ tokens }) => tokens)).toEqual([2000, 2000, 2000])
  })
})

test('a change and its undoing leave the day as it was', async () => {
  const { clock, boot } = await spendIn(TOKYO, { dailyTokens: 2000 })
  await (await boot(LA)).stop()
  const { model, pass } = await boot(TOKYO)
  clock.step(22 * HOUR - 3 * MINUTE)
  await pass(2 * MINUTE)
  expect(model.ticks).toEqual([])
  await pass(HOUR / 2)
  expect(model.ticks).toHaveLength(2)
})

test('a later date is kept also where an older release stored no zone', async () => {
  const { url, boot } = await spendIn(TOKYO, { dailyTokens: 2000 })
  await sql(url, "delete from loopgate_blobs where key = 'calendar'")
  const { engine } = await boot(LA)
  expect(await engine.records.usage(1)).toMatchObject([{ day: '2030-01-08', tokens: 2000 }])
})

test('an earlier date is kept too, until the midnight of the new zone', async () => {
  const { url, clock, boot } = await spendIn(LA, { dailyTokens: 2000 })
  await sql(url, "delete from loopgate_blobs where key = 'calendar'")
  const { engine, model, pass } = await boot(TOKYO)
  expect(await engine.records.usage(1)).toMatchObject([{ day: '2030-01-07', tokens: 2000 }])
  await pass(HOUR / 2)
  expect(model.ticks).toEqual([])
  clock.step(22 * HOUR)
  await pass(HOUR / 2)
  expect(model.ticks).toHaveLength(2)
})

test('an upgrade in the same zone, on the next day, carries nothing over', async () => {
  const { url, clock, boot } = await spendIn(LA, { dailyTokens: 2000 })
  await sql(url, "delete from loopgate_blobs where key = 'calendar'")
  clock.step(16 * HOUR)
  const { engine, model, pass } = await boot(LA)
  await pass(HOUR / 2)
  expect(model.ticks).toHaveLength(2)
  expect(await engine.records.usage(1)).toMatchObject([{ day: '2030-01-08', tokens: 2000 }])
})
