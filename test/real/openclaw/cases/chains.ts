import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test } from 'vitest'
import { GUEST } from '../support/config.ts'
import { CONTINUATION, lab, said, sees, TICK, toolResults } from '../support/lab.ts'
import { until } from '../support/until.ts'

const UNFINISHED = 'Half way.\nNext action: run the tests'

export function chains() {
  beforeEach(async () => {
    await lab.webchat('agent:main:tidy').ask('/outerloop on')
  })

  test.each([
    ['a topic', () => lab.topic()],
    ['webchat', () => lab.webchat()],
  ])("in %s a chain runs to its end, with Outer Loop's tag and log", async (_, open) => {
    const chat = open()
    const shown = [UNFINISHED, 'Two fail.\nNext action: fix the parser', 'All pass.']
    const replies = [...shown]
    lab.model.script = () => replies.shift() ?? 'Too many calls.'
    await chat.say('port the module')
    const { chainId } = await until('the chain', async () => (await lab.chains(chat))[0])
    expect(await chat.shown()).toEqual(shown)
    for (const call of lab.calls()) expect(call.system).toContain('Next action:')
    expect(said(await lab.call(CONTINUATION))).toContain(
      `[outer-loop:continuation chainId=${chainId} n=1]\nContinue the current approved task.`,
    )
    const file = join(lab.gateway.home, `.openclaw/logs/outer-loop/${chainId}.json`)
    await until('its log', () => existsSync(file))
    expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
      chainId,
      sessionKey: chat.sessionKey,
      agentId: 'main',
      startedAt: expect.any(Number),
      endedAt: expect.any(Number),
      stopReason: 'no_next_action',
      totalTurns: 2,
      iterations: ['run the tests', 'fix the parser'].map((action, index) => ({
        n: index + 1,
        action,
        enqueuedAt: expect.any(Number),
        startedAt: expect.any(Number),
        endedAt: expect.any(Number),
        result: 'ok',
        reply: shown[index + 1],
      })),
      errors: [],
      because: 'no-step',
      request: 'port the module',
      firstReply: shown[0],
      lastReply: shown[2],
      tokens: expect.any(Number),
      cost: null,
      costPartial: false,
      owner: null,
    })
  })

  test.each([
    ['leave it', 'interrupted_by_user', 1],
    ['/stop', 'interrupted_by_user', 1],
    ['/loop status', 'no_next_action', 2],
  ])('"%s" during a continuation: %s', async (text, stopReason, totalTurns) => {
    const chat = lab.topic()
    const held = Promise.withResolvers<string>()
    lab.model.script = (request) => {
      if (said(request).includes(' n=1]')) return held.promise
      return said(request).includes('port the module') ? UNFINISHED : 'That is all.'
    }
    await chat.ask('port the module')
    await lab.call(CONTINUATION)
    if (totalTurns === 2) expect(await chat.ask(text)).toMatch(/^No active loop/)
    else await chat.say(text).then(() => expect.poll(() => lab.chains(chat)).toHaveLength(1))
    held.resolve('More to do.\nNext action: fix the parser')
    await expect.poll(() => lab.chains(chat)).toMatchObject([{ stopReason, totalTurns }])
    await lab.idle()
    expect(lab.calls(CONTINUATION)).toHaveLength(totalTurns)
  })

  test('a message that is steered into the running turn does not keep its chain from starting', async () => {
    const chat = lab.topic()
    const held = Promise.withResolvers<string>()
    lab.model.script = (request) => {
      if (said(request).includes(CONTINUATION)) return 'All pass.'
      return said(request).includes('use tabs') ? UNFINISHED : held.promise
    }
    await chat.say('port the module')
    await lab.call('port the module')
    await chat.sayAndLand('use tabs')
    held.resolve('Reading.')
    await expect.poll(() => lab.chains(chat)).toMatchObject([{ stopReason: 'no_next_action' }])
  })

  test('an attempt that the host retries counts once', async () => {
    const chat = lab.topic()
    const replies = [{ status: 503 }, UNFINISHED, { status: 503 }, 'All pass.']
    lab.model.script = () => replies.shift() ?? 'Too many calls.'
    await chat.say('port the module')
    await expect
      .poll(() => lab.chains(chat))
      .toMatchObject([{ stopReason: 'no_next_action', iterations: [{ result: 'ok' }] }])
    expect(lab.calls()).toHaveLength(4)
  })

  test('after compaction the continuation restates the task, and the loop lives on', async () => {
    const chat = lab.topic()
    await chat.ask('/loop 1h check CI')
    for (const n of [1, 2, 3]) await chat.ask(`note ${n}: ${'lorem ipsum '.repeat(300)}`)
    const overflow = {
      status: 400,
      code: 'context_length_exceeded',
      message: "This model's maximum context length is 200000 tokens.",
    }
    const replies = [UNFINISHED, overflow, 'Two fail.\nNext action: fix the parser', 'All pass.']
    lab.model.script = ({ tools }) =>
      tools.length === 0 ? 'A summary.' : (replies.shift() ?? 'OK')
    await chat.say('port the zeppelin module')
    await expect.poll(() => lab.chains(chat)).toMatchObject([{ totalTurns: 2 }])
    const restated = said(await lab.call(' n=2]'))
    expect(restated).toContain('port the zeppelin module')
    expect(restated).toContain('run the tests')
    expect(await lab.loop(chat)).toMatchObject({ state: 'scheduled' })
  })

  test("a guest's turn and a tick start no chain", async () => {
    const chat = lab.topic()
    lab.model.script = () => UNFINISHED
    await chat.ask('port the module', GUEST)
    await chat.say('/loop 1h --now check CI')
    await expect.poll(() => lab.calls(TICK)).toHaveLength(1)
    await expect.poll(() => lab.ticks(chat)).toHaveLength(1)
    await lab.expectNoChain(chat)
  })

  test('/goal starts no chain, and it and a loop leave each other alone', async () => {
    const chat = lab.topic()
    await chat.ask('/loop 1h check CI')
    lab.model.script = () => UNFINISHED
    await chat.say('/goal start ship the zeppelin')
    await sees(chat, 'Half way.')
    await lab.expectNoChain(chat)
    expect(await lab.loop(chat)).toMatchObject({ state: 'scheduled', ticks: 0 })
    await chat.ask('/loop stop')
    expect(await chat.ask('/goal')).toMatch(/active.*ship the zeppelin/is)
  })

  test('a cron run and a subagent start no chain', async () => {
    const chat = lab.webchat()
    lab.model.script = (request) => {
      if (!said(request).includes('hand it over')) return UNFINISHED
      const input = { id: 'sessions_spawn', args: { task: 'count the zeppelins' } }
      return toolResults(request).length > 0
        ? 'Handed over.'
        : { calls: [{ tool: 'tool_call', input }] }
    }
    const { length } = await lab.chains()
    await chat.say('hand it over')
    await lab.call('count the zeppelins')
    // The subagent's report makes a turn in the owner's own session.
    await sees(chat, 'Half way.')

    const job = await lab.web.call('cron.add', {
      name: 'nightly',
      schedule: { kind: 'every', everyMs: 86_400_000 },
      sessionTarget: 'isolated',
      payload: { kind: 'agentTurn', message: 'sweep the hangar' },
      delivery: { mode: 'none' },
    })
    await lab.web.call('cron.run', { id: job.id })
    await until(
      'the cron run',
      async () => (await lab.web.call('cron.runs', { id: job.id })).entries[0],
    )
    await lab.web.call('cron.remove', { id: job.id })
    expect(lab.calls('sweep the hangar')).not.toEqual([])
    await lab.expectNoChain(chat)
    expect(await lab.chains()).toHaveLength(length)
  })

  test('a heartbeat starts no chain', async () => {
    const heartbeat = (every: string) =>
      lab.gateway.reconfigure(({ agents }) => {
        agents.defaults.heartbeat = { every, target: 'none' }
      })
    const chat = lab.dm()
    await chat.ask('hello')
    await lab.idle()
    lab.model.script = () => UNFINISHED
    await heartbeat('24h')
    const { id } = await until('its job', async () => {
      const { jobs } = await lab.web.call('cron.list')
      return jobs.find(({ name }: { name: string }) => name === 'heartbeat-main')
    })
    await lab.web.call('cron.run', { id, mode: 'force' })
    await until('the heartbeat', () => lab.calls().find((call) => /heartbeat/i.test(said(call))))
    await lab.idle()
    await heartbeat('0m')
    await lab.expectNoChain(chat)
  })
}
