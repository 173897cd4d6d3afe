// A program that uses only what the user docs and examples of release 0.3.0 added to 0.2.0. Every
// later release must compile and run it as it stands: never edit it to make a change pass.
import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { createHmac } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, GatewayIntentBits } from 'discord.js'
import { Bot } from 'grammy'
import { Hono } from 'hono'
import { createAcpAgent } from 'loopgate/acp'
import {
  createAgent,
  createModel,
  createSources,
  createTranscriber,
  openWorkspaces,
  probeSandbox,
} from 'loopgate/agent'
import { attachDiscord } from 'loopgate/discord'
import {
  type Agent,
  type Channel,
  createEngine,
  type Delivery,
  type Inbound,
  type MessageUpdate,
  type Outgoing,
  openStore,
  type TurnProgress,
} from 'loopgate/engine'
import { hooks } from 'loopgate/middleware'
import { attachTelegram } from 'loopgate/telegram'

const { MODEL_URL = '', BROKEN_MODEL_URL = '', TRANSCRIBE_URL = '', ACP_COMMAND = '' } = process.env

const delivered: string[] = []
const updates: string[] = []

async function shown(texts: string[], part: string): Promise<string> {
  for (let tries = 0; tries < 6000; tries++) {
    const found = texts.find((text) => text.includes(part))
    if (found) return found
    await sleep(10)
  }
  assert.fail(`No "${part}" in ${JSON.stringify(texts)}`)
}
const heard = (part: string) => shown(delivered, part)

// docs/library.md: a channel with files and status messages

const channel: Channel = {
  name: 'own',
  fileBytes: 1_000_000,
  asksTimezone: true,
  async deliver({ text, file }: Outgoing): Promise<Delivery> {
    delivered.push(file ? `${file.name} holds ${Buffer.from(file.bytes)}` : text)
    return { status: 'sent' }
  },
  async update(update: MessageUpdate): Promise<Delivery> {
    if (update.kind === 'post' || update.kind === 'edit') updates.push(update.text ?? '')
    return { status: 'sent', messageId: 'status' }
  },
}

// The sandbox, and a workspace

for (const folder of ['home', 'code', 'shop']) mkdirSync(folder)
writeFileSync('shop/price.txt', '349\n')
execSync('git init -q', { cwd: 'shop' })
const env = { PATH: process.env.PATH }
const own = { hidden: [resolve('home')], readOnly: [resolve('code')] }
const problem: string | undefined = await probeSandbox({ kind: 'hide-secrets', ...own })
const sandbox = problem ? undefined : ({ kind: 'hide-secrets', ...own } as const)
const workspaces = await openWorkspaces(
  { shop: resolve('shop') },
  { ...own, home: resolve('home'), env, timeoutMs: 60_000, sandbox: !problem },
)

async function start(agent: Agent) {
  const engine = createEngine({
    store: await openStore(':memory:'),
    agent,
    sources: createSources({ browser: false }),
    workspaces,
    transcriber: createTranscriber({ model: 'whisper', url: TRANSCRIBE_URL, key: 'speech-key' }),
    hookSecrets: { DEPLOY_SECRET: 'hunter22' },
    rules: { timezone: 'Europe/Berlin', publicUrl: 'https://loops.example.com' },
  })
  delivered.length = 0
  engine.channels.add(channel)
  await engine.start()
  const chat = { sessionId: 'own:1', route: { channel: 'own', address: 'room' } }
  const say = (text: string, files?: Inbound['files']) =>
    engine.receive({ ...chat, text, files, deliverReply: true })
  return { engine, say }
}

// An agent of its own, with files, events, a workspace, progress and steering

{
  const progress: TurnProgress = {
    activity: 'counting the stock',
    plan: [{ text: 'Count', status: 'in_progress' }],
  }
  const { engine, say } = await start({
    handlesFiles: true,
    usesWorkspaces: true,
    async run(turn) {
      if (turn.text.includes('Spoken words.')) return { outcome: 'replied', text: 'I can hear.' }
      if (turn.origin !== 'continuation') {
        const names = turn.files?.map(({ name }) => name)
        return { outcome: 'replied', text: `Saw ${names} and: ${turn.text}` }
      }
      assert.equal(turn.workspace?.name, 'shop')
      turn.progress(progress)
      await new Promise((done) => turn.steered.addEventListener('abort', done))
      await assert.rejects(turn.checkSteering())
      const memory = { past: await turn.history(), messages: [] }
      return { outcome: 'failed', kind: 'other', message: 'Steered.', memory, calls: [] }
    },
  })
  await say('What is this?', [{ name: 'bill.pdf', open: () => Buffer.from('%PDF-1.4\n%%EOF\n') }])
  await heard('Saw bill.pdf')
  await say('', [{ name: 'voice.ogg', isVoice: true, open: () => Buffer.from('OggS\0\x02') }])
  await heard('I can hear.')

  await say("/loop --hook --secret DEPLOY_SECRET --if '$.status=failed' Tell me why it failed.")
  const [url = ''] = /https:\/\/loops\.example\.com\/hooks\/\w+/.exec(await heard('/hooks/')) ?? []
  const app = new Hono().use('/hooks/*', hooks({ engine }))
  const post = (body: string, secret = 'hunter22') => {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`
    return app.request(url, { method: 'POST', body, headers: { 'x-hub-signature-256': signature } })
  }
  const failed = '{"status":"failed","cause":"no space left"}'
  assert.equal((await post(failed, 'a guess')).status, 401)
  assert.deepEqual(await (await post('{"status":"ok"}')).json(), { status: 'filtered' })
  assert.deepEqual(await (await post(failed)).json(), { status: 'accepted' })
  assert.deepEqual(await (await post(failed)).json(), { status: 'duplicate' })
  await heard('no space left')

  await say('/outerloop until the stock is counted --in shop')
  await shown(updates, 'counting the stock')
  await say('Leave it for now.')
  await heard('Goal on hold')
  await engine.stop()
}

// The built-in agent, on its fallback model, in the workspace

{
  const agent = createAgent({
    model: createModel({ model: 'main', url: BROKEN_MODEL_URL }),
    fallback: createModel({ model: 'spare', url: MODEL_URL, price: { input: 3, output: 15 } }),
    shell: { env, sandbox },
  })
  const { engine, say } = await start(agent)
  await say('/outerloop until the price is 299 --in shop')
  await heard('price.txt holds 299')
  assert.match(await heard('Goal met'), /price\.txt/)
  assert.equal(readFileSync('shop/price.txt', 'utf8'), '299\n')
  await say('/outerloop diff')
  await heard('+299')
  await engine.stop()
  await agent.close()
}

// A coding agent in the sandbox, and bots with admins

const { engine, say } = await start(
  createAcpAgent({ command: ACP_COMMAND, cwd: '.', sandbox, maxProcesses: 1 }),
)
await say('hello')
await heard('From the coding agent.')

attachTelegram(engine, new Bot('999:unused'), { allowedUsers: [111, 222], admins: [222] })
const client = new Client({ intents: [GatewayIntentBits.Guilds] })
const admins = ['123456789012345678']
const detach = attachDiscord(engine, client, { allowedUsers: admins, admins })
detach()
await Promise.all([engine.stop(), client.destroy()])

console.log('All of it works.')
