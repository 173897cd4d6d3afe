import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { MINUTE, SECOND } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { eventually, startEngine } from '../support/engine.ts'
import { temporaryFolder } from '../support/temporary.ts'

const GOAL = '/outerloop until the tests pass --check "npm test"'
const DONE = 'Next action: none'
const BLOCKED = 'Waiting for you: which database?'
const PASSES = '\x1b[32m✓\x1b[39m parses a date\n'.repeat(400)
const FAILURE = `${PASSES}\x1b[31m× adds tax\x1b[39m\nAssertionError: expected 100 to be 119\n${PASSES}`
const PARKED = { outcome: 'parked', call: { tool: 'shell', input: {} }, state: {} }

/** Each turn costs 1,000 tokens and $0.25. The check fails `failures` times. */
async function setUp(failures: number, ...replies) {
  const home = temporaryFolder()
  let checks = 0
  const run = async () =>
    checks++ < failures
      ? { exitCode: 1, ending: 'Exit code 1', output: FAILURE }
      : { exitCode: 0, ending: 'Exit code 0', output: '' }
  const bare = await startEngine({ home, sources: { run }, secrets: ['hunter2-hunter2'] })
  bare.model.otherwise = async (turn) => {
    turn.spend({ tokens: 1000, cost: 0.25 })
    return replies.shift()
  }
  const chains = () => bare.engine.records.chains({ sessionId: 's' })
  return {
    ...bare,
    home,
    chains,
    log: async () => (await chains()).running ?? (await chains()).chains[0],
    async write(text: string) {
      const reply = await bare.say('s', text)
      await bare.settle()
      return reply
    },
  }
}

test("the answer to a blocked goal is one of its turns, in the receipt, the API and the log's file", async () => {
  const { write, log, heard, home } = await setUp(1, DONE, BLOCKED, DONE)
  await write(GOAL)
  await write('Use SQLite')
  const ended = await log()
  expect(ended).toMatchObject({
    stopReason: 'goal_met',
    totalTurns: 3,
    tokens: 3000,
    cost: 0.75,
    iterations: [
      { check: { met: false } },
      { reply: BLOCKED },
      { n: 3, kind: 'message', message: 'Use SQLite', result: 'ok', check: { met: true } },
    ],
  })
  expect(ended.iterations[1].check).toBeUndefined()
  expect(heard('s').at(-1)).toMatch(/3 turns \(1 to answer you\), 3,000 tokens.*\$0\.75/)
  const file = join(home, 'logs', 'outer-loop', `${ended.chainId}.json`)
  await eventually(() => expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(ended))
})

test("an answer uses up the goal's budget, but none of its --max", async () => {
  const { write, log } = await setUp(0, BLOCKED, BLOCKED, 'Next action: set it up')
  await write(`${GOAL} --max 2 --budget 2500`)
  await write('Which are there?')
  expect(await write('/outerloop')).toMatch(/1 of 2 turns, 1 more to answer you, and 2,000 tokens/)
  await write('SQLite')
  expect(await log()).toMatchObject({ because: 'goal-budget', tokens: 3000, totalTurns: 3 })
})

async function approve({ engine, write }) {
  const { approvals } = await engine.approvals.list()
  await write(`/approve ${approvals[0].id}`)
}

test.each([
  ['an approval', PARKED, approve],
  [
    'an outage',
    { outcome: 'failed', kind: 'outage', message: 'HTTP 503', calls: [] },
    ({ pass }) => pass(MINUTE),
  ],
])('an answer that goes on after %s is one turn, with all of its cost', async (_, cut, goOn) => {
  const stage = await setUp(0, BLOCKED, cut, DONE)
  await stage.write(GOAL)
  await stage.write('SQLite')
  await goOn(stage)
  expect(await stage.log()).toMatchObject({
    stopReason: 'goal_met',
    tokens: 3000,
    iterations: [{ result: 'ok' }, { kind: 'message', result: 'ok', check: { met: true } }],
  })
})

test('a failed check shows its failing lines wherever it is shown', async () => {
  const { write, log, model, heard } = await setUp(9, DONE, BLOCKED, DONE)
  await write(`${GOAL} --max 2`)
  const { iterations, progress } = await log()
  expect(progress.goal.failure).toBe('× adds tax')
  const status = await write('/outerloop')
  await write('SQLite')
  expect(heard('s').at(-1)).toMatch(/^Goal stopped/)
  for (const text of [iterations[0].check.reason, model.turns[1].text, status, heard('s').at(-1)]) {
    expect(text).toMatch(/× adds tax\n.*expected 100 to be 119/)
    expect(text).not.toContain('parses a date')
  }
})

test("a key in a URL of a check's output is not in the log, even where its line is cut", async () => {
  const output = `Error: GET https://ci.example/${'a'.repeat(300)}?token=${'s3cr'.repeat(50)} failed`
  const run = async () => ({ exitCode: 1, ending: 'Exit code 1', output })
  const { engine, model, say, settle, heard } = await startEngine({ sources: { run } })
  model.otherwise = async () => DONE
  await say('s', `${GOAL} --max 1`)
  await settle()
  const { chains } = await engine.records.chains({ sessionId: 's' })
  expect(chains[0].iterations[0].check.reason).toContain('?token=*** failed')
  expect(JSON.stringify([chains, heard('s')])).not.toContain('s3cr')
})

test('a step has the times at which it ran, and its commands without secrets', async () => {
  const calls = [
    { tool: 'read_file', input: { path: 'a' }, readOnly: true, output: '' },
    { tool: 'shell', input: { command: 'login hunter2-hunter2' }, output: 'Exit code 3\nno' },
  ]
  const { write, log, pass, clock } = await setUp(0, 'Next action in 5m: look', {
    outcome: 'replied',
    text: `\`\`\`\n${'code\n'.repeat(200)}\`\`\`\n${DONE}`,
    calls,
  })
  const start = clock.now()
  await write(GOAL)
  await pass(5 * MINUTE + SECOND)
  const step = (await log()).iterations[1]
  expect(step.enqueuedAt - start).toBeLessThan(SECOND)
  expect(step.startedAt - start).toBeGreaterThanOrEqual(5 * MINUTE)
  expect(step.commands).toEqual([{ command: 'login [secret]', ending: 'Exit code 3' }])
  expect(step.reply).toMatch(/^```\ncode\n/)
})

test('stopping by id spares a later goal, and the log gets the cost of the turn that it cut', async () => {
  let finish = (_reply) => {}
  const slow = new Promise((resolve) => {
    finish = resolve
  })
  const { write, say, log, chains, engine, model, settle } = await setUp(0, BLOCKED, BLOCKED, slow)
  await write(GOAL)
  const first = await log()
  await write(GOAL)
  await expect(engine.goals.stop('s', first.chainId)).rejects.toMatchObject({ code: 'not_found' })
  const second = await log()
  expect(second.stopReason).toBe('running')

  await say('s', 'SQLite')
  await eventually(() => expect(model.turns).toHaveLength(3))
  await engine.goals.stop('s', second.chainId)
  finish(DONE)
  await settle()
  expect((await chains()).chains).toMatchObject([
    { because: 'operator', cost: 0.5, iterations: [{ result: 'ok' }, { result: 'aborted' }] },
    { because: 'new-goal', cost: 0.25 },
  ])
})
