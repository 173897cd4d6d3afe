import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Engine, MINUTE } from '@loopgate/engine'
import { describe, expect, onTestFinished, test } from 'vitest'
import { costing } from '../conformance/model.ts'
import { fromEachSample } from '../stored-formats/samples.ts'
import { openPhases } from '../stored-formats/scene-v2-phases.ts'
import { onEachDatabase, sql } from '../support/databases.ts'
import { startEngine } from '../support/engine.ts'
import { temporaryFolder } from '../support/temporary.ts'
import { startStage } from './hooks/stage.ts'

async function needs(engine: Engine, limit = 100) {
  const found = []
  let cursor: string | undefined
  do {
    const { items, next } = await engine.records.attention({ cursor, limit })
    expect(items.length).toBeLessThanOrEqual(limit)
    found.push(...items.map(({ sessionId, kind }) => `${sessionId} ${kind}`))
    cursor = next ?? undefined
  } while (cursor)
  return found
}

onEachDatabase((create) => {
  test('each problem is listed while it lasts, the most urgent first', async () => {
    let reading: { text: string } | { failure: string } = { text: 'page' }
    const sources = { fetch: async () => reading }
    const { engine, model, say, start, post, pass } = await startStage({
      url: await create(),
      sources,
    })
    model.otherwise = costing(1000, 'NO_REPLY')
    for (const name of ['one', 'two']) await say('a', `/loop 1h --name ${name} check`)
    await say('fine', '/loop 1h check')
    await say('page', '/loop 5m --now --watch https://example.com/?token=hunter2secret tell me')
    await say('spent', '/loop 5m --budget 1000 check')
    const hook = await start('10m --expect look at the backup', 'quiet')
    await pass(MINUTE)
    expect(await needs(engine)).toEqual([])

    model.script('Waiting for you: which port?')
    await say('z', '/outerloop until it is deployed')
    await say('a', '/loop pause')
    reading = { failure: 'HTTP 503' }
    await pass(10 * MINUTE)
    const all = ['z hold', 'page source', 'quiet alarm', 'spent pause', 'a pause', 'a pause']
    for (const limit of [1, 2, 4, 100]) expect(await needs(engine, limit)).toEqual(all)
    const { items } = await engine.records.attention()
    expect(items.slice(0, 4)).toMatchObject([
      { goal: { condition: 'it is deployed' }, reason: expect.stringContaining('the agent') },
      { reason: expect.stringMatching(/example\.com.*HTTP 503/) },
      { since: '2030-01-07T08:00:00.000Z' },
      { reason: expect.stringContaining('budget'), loop: { prompt: 'check' } },
    ])
    expect(JSON.stringify(items)).not.toContain('hunter2secret')
    for (const cursor of ['', 'nope', 'held.!'])
      await expect(engine.records.attention({ cursor })).rejects.toThrow('cursor')

    reading = { text: 'page' }
    await post(hook)
    await say('z', '/stop')
    await say('a', '/loop resume one')
    await engine.sessions.erase('spent')
    await pass(5 * MINUTE)
    expect(await needs(engine)).toEqual(['a pause'])
  })

  test('ended loops come newest first, across pages', async () => {
    const { engine, say, pass } = await startEngine({ url: await create() })
    for (const sessionId of ['b', 'c', 'a']) {
      for (const name of ['x', 'y', 'z']) await say(sessionId, `/loop 1h --name ${name} check`)
      await say(sessionId, '/loop stop')
      await pass(MINUTE)
    }
    await say('d', '/loop 1h check')
    const ended = []
    let cursor: string | undefined
    do {
      const page = await engine.loops.list({ state: 'ended', limit: 2, cursor })
      ended.push(...page.loops)
      cursor = page.next ?? undefined
    } while (cursor)
    expect(ended.map(({ sessionId }) => sessionId).join('')).toBe('aaacccbbb')
    expect(new Set(ended.map(({ id }) => id)).size).toBe(9)
    const { next } = await engine.loops.list({ state: 'all', limit: 1 })
    await expect(engine.loops.list({ state: 'ended', cursor: next ?? '' })).rejects.toThrow(
      'cursor',
    )
  })
})

test('a session with many loops that was stored before these lists is found', async () => {
  const url = join(temporaryFolder(), 'loops.db')
  const before = await startEngine({ url })
  for (let n = 0; n < 12; n++) await before.say('a', `/loop 1h --name n${n} check`)
  await before.say('a', '/loop pause')
  await before.stop()
  await sql(url, "delete from loopgate_listings where list = 'set-aside'")
  await sql(url, "delete from loopgate_blobs where key = 'attention-listed'")
  expect(await needs((await startEngine({ url })).engine)).toHaveLength(12)
})

describe('what version 2 stored is listed', () =>
  fromEachSample(
    fileURLToPath(new URL('../stored-formats/v2-phases', import.meta.url)),
    async (url) => {
      const { engine } = await openPhases(
        url,
        temporaryFolder(),
        async () => ({ outcome: 'replied', text: 'Green.' }),
        async () => ({ exitCode: 0, ending: 'Exit code 0', output: '', hasStdout: false }),
      )
      onTestFinished(() => engine.stop())
      expect(await needs(engine)).toEqual(['goal-on-hold hold', 'gone pause', 'loop-paused pause'])
    },
  ))
