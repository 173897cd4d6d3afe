// Every later release must pass these on the files in v2/ and v3-watches/, which never change.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { MINUTE } from '@loopgate/engine'
import { describe, expect, onTestFinished, test } from 'vitest'
import { temporaryFolder } from '../support/temporary.ts'
import { copyOf, fromEachSample } from './samples.ts'
import { LONG_PROMPT, openStageV2, writePage } from './scene-v2.ts'
import { START } from './stage.ts'

const V2 = fileURLToPath(new URL('v2', import.meta.url))

async function opened(url: string, home: string) {
  const stage = await openStageV2(url, home, START)
  onTestFinished(stage.close)
  return stage
}

type Stage = Awaited<ReturnType<typeof opened>>

async function expectShown({ engine, send }: Stage) {
  const loopOf = (address: string) => engine.loops.get(`telegram:${address}`)
  const chainOf = async (address: string) => {
    const { running, chains } = await engine.records.chains({ sessionId: `telegram:${address}` })
    return running ?? chains[0]
  }

  const money = await loopOf('money')
  expect(money?.limit).toContain('$2')
  expect(money?.cost).toBeGreaterThan(0)
  expect((await engine.loops.history('telegram:money')).runs).toMatchObject([{ cost: money?.cost }])
  expect((await engine.records.usage(1))[0]?.cost).toBeGreaterThan(money?.cost ?? 0)
  expect(await loopOf('watch')).toMatchObject({
    watch: { sources: [{ name: 'cat page.txt' }], ignore: ['Updated at *', '* views'] },
    note: 'lowest so far: 349',
  })
  expect(await loopOf('zone')).toMatchObject({ nextRunAt: '2030-01-07T08:15:00.000Z' })
  expect(await send('zone', '/loop daily 9am --name later plan')).toMatchObject({
    reply: expect.stringContaining('Asia/Tokyo'),
  })
  expect((await loopOf('grant'))?.grants).toEqual([expect.stringContaining('echo tidy')])
  expect((await loopOf('long'))?.prompt).toBe(LONG_PROMPT)
  expect(await chainOf('wait')).toMatchObject({
    waiting: { for: 'time', until: START + 20 * MINUTE },
  })
  expect(await chainOf('goal')).toMatchObject({
    goal: { condition: 'it is built', check: 'test -f built', max: 7, costBudget: 1 },
  })
  expect(await chainOf('question')).toMatchObject({ because: 'question' })
}

async function expectToGoOn(stage: Stage, home: string) {
  const { engine, model, clock, settle, send, heard } = stage
  const requestsWith = (text: string) => model.requests.filter(({ user }) => user.includes(text))
  const pass = (minutes: number) => clock.advance(minutes * MINUTE, settle)

  writePage(home, 349, 2)
  writeFileSync(join(home, 'built'), '')
  await pass(9)
  expect(model.requests).toEqual([])
  writePage(home, 299, 3)
  await pass(10)
  expect(requestsWith('mind the price').map(({ user }) => user)).toEqual([
    expect.stringMatching(/lowest so far: 349.*- Price 349.*\+ Price 299/s),
  ])
  expect(heard('goal').at(-1)).toMatch(/^Goal met/)
  expect(['wait', 'reminder', 'window'].flatMap(heard)).toEqual([])

  const [request] = (await engine.approvals.list()).approvals
  await send('asking', `/approve ${request?.id}`)
  await pass(21)
  expect(requestsWith('Next action: read the deploy log')).toHaveLength(1)
  expect(requestsWith('call the bank')).toHaveLength(1)
  expect(heard('reminder')).toEqual(['stretch'])
  expect(heard('window')).toHaveLength(2)
  expect(requestsWith(LONG_PROMPT)).toHaveLength(1)
  for (const address of ['grant', 'asking'])
    expect(heard(address)).toEqual([expect.stringMatching(/^The tool said: .*tidy/s)])

  const [tick] = requestsWith('tidy up the deploy')
  expect(tick?.raw).toMatch(/You work for Acme.*I deploy to staging/s)
  expect(tick?.tools).toContain('web_fetch')
  expect(tick?.tools).not.toContain('shell')
}

describe.each(['v2', 'v3-watches'])('%s opens whole and goes on', (name) =>
  fromEachSample(fileURLToPath(new URL(name, import.meta.url)), async (url) => {
    const home = temporaryFolder()
    const stage = await opened(url, home)
    await stage.engine.start()
    await expectShown(stage)
    await expectToGoOn(stage, home)
    expect([stage.problems, stage.model.violations]).toEqual([[], []])
  }),
)

test("a chain log is still written in version 2's form", async () => {
  const home = copyOf(V2)
  const logs = join(home, 'logs/outer-loop')
  const read = (file?: string) => JSON.parse(readFileSync(join(logs, `${file}`), 'utf8'))
  const old = read(readdirSync(logs)[0])
  const { engine, send, settle } = await opened(join(home, 'loopgate.db'), home)
  await engine.start()
  await send('question', 'pick a port').then(settle)
  const { chains } = await engine.records.chains({ sessionId: 'telegram:question' })
  expect(chains).toContainEqual(old)
  const { chainId } = chains.find((chain) => chain.chainId !== old.chainId) ?? {}
  const spent = { tokens: expect.any(Number), cost: expect.any(Number) }
  expect(read(`${chainId}.json`)).toMatchObject({ ...old, chainId, ...spent })
})
