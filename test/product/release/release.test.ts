// Programs that know only the built package: one for each release, and the examples.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { afterEach, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startFakeAcp } from '../../fakes/acp-agent.ts'
import { ALICE, FakeDiscord } from '../../fakes/discord.ts'
import { startFakeModel } from '../../fakes/model.ts'
import { FakeTelegram } from '../../fakes/telegram.ts'
import { bundle, cleanUp, launch, ROOT } from '../../support/gateway.ts'

beforeAll(() => void bundle('package'))
afterEach(cleanUp)

const { resolve } = createRequire(import.meta.url)
const run = (file: string, env = {}) =>
  launch(process.execPath, ['--import', resolve('tsx'), join(ROOT, file)], { env })

test('they compile against the built declarations', { timeout: 180_000 }, async () => {
  const tsc = launch(process.execPath, [resolve('typescript/bin/tsc'), '-p', import.meta.dirname])
  expect(await tsc.exited, tsc.output).toBe(0)
})

test('a program written against 0.1.0 runs', { timeout: 180_000 }, async () => {
  const model = await startFakeModel(() => 'From the model.')
  const [telegram, discord] = [await FakeTelegram.start(), await FakeDiscord.start()]
  for (const server of [model, telegram, discord]) onTestFinished(() => server.close())
  const program = run('test/product/release/0.1.0.ts', {
    MODEL_URL: model.url,
    TELEGRAM_URL: telegram.url,
    TELEGRAM_TOKEN: telegram.token,
    DISCORD_URL: discord.apiUrl,
    DISCORD_TOKEN: discord.token,
    DISCORD_USER: ALICE.id,
  })
  await program.waitFor(/^Listening/m)

  telegram.write('/weather')
  telegram.write('/loop 1h --now stretch')
  await discord.ready()
  const dm = discord.dm()
  discord.write(dm, '/loop 1h --now stretch')
  const poll = { timeout: 60_000 }
  await expect.poll(() => telegram.texts().join(), poll).toMatch(/^Sunny.*You said: stretch/s)
  await expect.poll(() => discord.texts(dm).join(), poll).toContain('You said: stretch')

  program.stdin.end()
  expect(await program.exited, program.output).toBe(0)
  expect(program.stdout).toMatch(/All of it works\.\n$/)
  expect(model.violations).toEqual([])
})

test('a program written against 0.2.0 runs', { timeout: 180_000 }, async () => {
  const model = await startFakeModel(({ last, user }) => {
    if (last.role === 'tool') return last.text
    const deploy = { tool: 'deploy', input: { to: 'prod' } }
    return { calls: [user.includes('Deploy it') ? deploy : { tool: 'build_status', input: {} }] }
  })
  const acp = await startFakeAcp(() => 'From the coding agent.')
  onTestFinished(async () => void (await Promise.all([model.close(), acp.close()])))
  const program = run('test/product/release/0.2.0.ts', {
    MODEL_URL: model.url,
    ACP_COMMAND: acp.command,
  })
  expect(await program.exited, program.output).toBe(0)
  expect(program.stdout).toBe('All of it works.\n')
  expect(model.violations).toEqual([])
})

test('a program written against 0.3.0 runs', { timeout: 180_000 }, async () => {
  const broken = await startFakeModel(() => ({ status: 503 }))
  const model = await startFakeModel(({ last, user }) => {
    if (user.startsWith('Condition:')) return 'MET'
    if (last.tool === 'send_file') return 'Changed.\nNext action: none'
    const write = { tool: 'write_file', input: { path: 'price.txt', content: '299\n' } }
    return { calls: [last.tool ? { tool: 'send_file', input: { path: 'price.txt' } } : write] }
  })
  const transcriber = createServer((request, response) => {
    const isKnown = request.url === '/v1/audio/transcriptions'
    response.writeHead(isKnown ? 200 : 404, { 'content-type': 'application/json' })
    request.resume().on('end', () => response.end('{"text":"Spoken words."}'))
  })
  await once(transcriber.listen(0, '127.0.0.1'), 'listening')
  const acp = await startFakeAcp(() => 'From the coding agent.')
  for (const server of [broken, model, transcriber, acp])
    onTestFinished(async () => void (await server.close()))
  const program = run('test/product/release/0.3.0.ts', {
    MODEL_URL: model.url,
    BROKEN_MODEL_URL: broken.url,
    TRANSCRIBE_URL: `http://127.0.0.1:${(transcriber.address() as AddressInfo).port}/v1`,
    ACP_COMMAND: acp.command,
  })
  expect(await program.exited, program.output).toBe(0)
  expect(program.stdout).toMatch(/All of it works\.\n$/)
  expect(model.violations).toEqual([])
})

test('examples/own-channel.ts shows the menu, delivers ticks and takes a button', async () => {
  const chat = run('examples/own-channel.ts')
  await chat.waitFor(/^\/loop … +Repeat.*^\/help +List/ms)
  chat.stdin.write('/loop 1h --now drink water\n')
  const [, pause] = await chat.waitFor(/\[(\d+)\] Pause/)
  await chat.waitFor(/^drink water$/m)
  chat.stdin.write(`${pause}\n`)
  await chat.waitFor(/^Loop paused/m)
  chat.stdin.end()
  expect(await chat.exited, chat.output).toBe(0)
})
