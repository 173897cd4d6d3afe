import { join } from 'node:path'
import { MINUTE } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { costing } from '../conformance/model.ts'
import { onEachDatabase, sql } from '../support/databases.ts'
import { startEngine } from '../support/engine.ts'
import { temporaryFolder } from '../support/temporary.ts'

const ASK = 'Waiting for you: which port?'
const WAIT = 'Next action in 30m: look at the build'

onEachDatabase((create) => {
  test('goals and chains are listed until they end', async () => {
    const { engine, model, say, settle, pass } = await startEngine({ url: await create() })
    await say('chain', '/outerloop on')
    await say('loop', '/loop 1h check')
    model.script(WAIT, costing(700, WAIT), ASK)
    for (const [sessionId, text] of [
      ['chain', 'build it'],
      ['goal', '/outerloop until https://example.com/?token=hunter2secret is up'],
      ['held', '/outerloop until it is deployed'],
    ]) {
      await say(sessionId, text)
      await settle()
    }
    const first = await engine.records.runningChains({ limit: 2 })
    expect(first.chains).toMatchObject([
      { sessionId: 'chain', title: 'look at the build', progress: { goal: null } },
      { sessionId: 'goal', progress: { state: 'waiting', tokens: 700, goal: { step: 1 } } },
    ])
    expect(JSON.stringify(first)).not.toContain('hunter2secret')
    expect(await engine.records.runningChains({ cursor: first.next })).toMatchObject({
      chains: [{ sessionId: 'held', waiting: { until: null } }],
      next: null,
    })

    await say('goal', '/stop')
    await engine.sessions.erase('held')
    model.script('Next action: none')
    await pass(31 * MINUTE)
    expect(await engine.records.runningChains({ limit: 1 })).toEqual({ chains: [], next: null })
  })
})

test('a goal that was stored before this list is found', async () => {
  const url = join(temporaryFolder(), 'loops.db')
  const before = await startEngine({ url })
  before.model.script(ASK)
  await before.say('a', '/outerloop until it is deployed')
  await before.settle()
  await before.stop()
  await sql(url, "delete from loopgate_listings where list = 'chains'")
  await sql(url, "delete from loopgate_blobs where key = 'chains-listed'")
  const { engine } = await startEngine({ url })
  expect((await engine.records.runningChains()).chains).toMatchObject([{ sessionId: 'a' }])
})

test.each([
  ['a question', [ASK]],
  ['a claim, whose verification asks', ['Next action: none', ASK]],
])('a goal keeps its last messages and true totals, if each gets %s', async (_, replies) => {
  const { engine, model, say, settle, heard } = await startEngine()
  model.script(...['Next action: none', 'NOT MET: no port', ASK].map((text) => costing(10, text)))
  await say('a', '/outerloop until it is deployed')
  await settle()
  for (let n = 1; n <= 30; n++) {
    model.script(...replies.map((text) => costing(10, text)))
    await say('a', `message ${n}`)
    await settle()
  }
  const { running } = await engine.records.chains({ sessionId: 'a' })
  const turns = 3 + 30 * replies.length
  expect(model.turns).toHaveLength(turns)
  expect(running).toMatchObject({
    totalTurns: turns,
    tokens: 10 * turns,
    omitted: { messages: 10, turns: 10 * replies.length },
  })
  expect(running.iterations).toHaveLength(3 + 20 * replies.length)
  expect(running.iterations[3].message).toBe('message 11')
  expect(running.iterations.at(-1).n).toBe(turns)
  expect(await say('a', '/outerloop')).toMatch(/2 of 20 turns, 30 more to answer you.*no port/s)

  model.script('Next action: none', 'MET')
  await say('a', 'use 8080')
  await settle()
  expect(heard('a').at(-1)).toMatch(/^Goal met.*33 turns \(31 to answer you\)/s)
})

test('the message after which a goal was last checked stays in its log', async () => {
  const { engine, model, say, settle } = await startEngine()
  model.otherwise = ASK
  await say('a', '/outerloop until it is deployed')
  await settle()
  model.script('Next action: none', 'NOT MET: no port')
  for (let n = 1; n <= 25; n++) {
    await say('a', `message ${n}`)
    await settle()
  }
  expect(await say('a', '/outerloop')).toMatch(/25 more to answer you.*no port/s)
  expect((await engine.records.chains({ sessionId: 'a' })).running.omitted.messages).toBe(4)
})
