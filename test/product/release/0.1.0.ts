// A program that uses only what the user docs and examples of release 0.1.0 show. Every later
// release must compile and run it as it stands: never edit it to make a change pass.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, GatewayIntentBits } from 'discord.js'
import { Bot } from 'grammy'
import { Hono } from 'hono'
import { createAgent, createModel, readMcpConfig, reminderAgent } from 'loopgate/agent'
import { attachDiscord } from 'loopgate/discord'
import { type Agent, createEngine, LoopgateError, openStore } from 'loopgate/engine'
import { loop } from 'loopgate/middleware'
import { attachTelegram } from 'loopgate/telegram'

const { MODEL_URL, TELEGRAM_URL, TELEGRAM_TOKEN = '', DISCORD_URL, DISCORD_TOKEN } = process.env
const { DISCORD_USER = '' } = process.env

const delivered: string[] = []

async function heard(part: string): Promise<void> {
  for (let tries = 0; tries < 3000; tries++) {
    if (delivered.some((text) => text.includes(part))) return
    await sleep(10)
  }
  assert.fail(`No "${part}" in ${JSON.stringify(delivered)}`)
}

// examples/own-agent.ts, and the list of imports in docs/library.md

assert.ok(LoopgateError.prototype instanceof Error)
assert.equal(typeof readMcpConfig, 'function')

const own: Agent = {
  async run(turn) {
    await turn.tools.find(({ name }) => name === 'loop_control')?.execute({ status: 'complete' })
    return { outcome: 'replied', text: 'The build is green.' }
  },
}

for (const [agent, text, expected] of [
  [own, '/loop 1h --now watch the build', 'The build is green.\n\nLoop ended.'],
  [reminderAgent(), '/loop 1h --now drink water', 'drink water'],
] as const) {
  const engine = createEngine({ store: await openStore(':memory:'), agent })
  engine.channels.add({
    name: 'console',
    async deliver({ text }) {
      delivered.push(`<${text}`)
      return { status: 'sent' }
    },
  })
  await engine.start()
  const route = { channel: 'console', address: 'stdout' }
  await engine.receive({ sessionId: 'demo', text, route, deliverReply: true })
  await heard(`<${expected}`)
  await engine.stop()
}

// The README and docs/library.md

{
  const agent = createAgent({ model: createModel({ model: 'm', url: MODEL_URL }) })
  const engine = createEngine({ store: await openStore('loops.db'), agent })
  await engine.start()

  const reply = (content: string) => ({ choices: [{ message: { role: 'assistant', content } }] })
  const app = new Hono()
  app.post('/by-header', loop({ engine }), async (c) => c.text(await c.req.text()))
  app.post(
    '/by-query',
    loop({ engine, sessionKey: async (c) => c.req.query('chat'), logger: console }),
    (c) => c.json(reply('From the handler.')),
  )
  const post = async (path: string, content: string): Promise<string> => {
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
    const headers = { 'X-Session-Id': 'header' }
    return (await app.request(path, { method: 'POST', headers, body })).text()
  }
  assert.match(await post('/by-header', 'Hello.'), /"content":"Hello."/)
  assert.match(await post('/by-header', '/loop 1h check CI'), /Loop started/)
  assert.match(await post('/by-query?chat=a', '/loop status'), /No active loop/)
  assert.match(await post('/by-query?chat=a', '/loop 1h --now check CI'), /Loop started/)
  while (!(await post('/by-query?chat=a', 'Any news?')).includes('From the model.')) await sleep(50)
  await engine.stop()
}

// The bots in docs/library.md. The test writes to both bots, and then closes stdin.

const engine = createEngine({
  store: await openStore('loopgate.db'),
  agent: {
    run: async (turn) => ({ outcome: 'replied', text: `You said: ${turn.prompt ?? turn.text}` }),
  },
})
const bot = new Bot(TELEGRAM_TOKEN, { client: { apiRoot: TELEGRAM_URL } })
attachTelegram(engine, bot, { allowedUsers: [111] })
bot.command('weather', (ctx) => ctx.reply('Sunny.'))

const { Guilds, GuildMessages, DirectMessages } = GatewayIntentBits
const client = new Client({
  intents: [Guilds, GuildMessages, DirectMessages],
  rest: { api: DISCORD_URL },
})
const detach = attachDiscord(engine, client, { allowedUsers: [DISCORD_USER] })
await client.login(DISCORD_TOKEN)
await engine.start()
void bot.start()
console.log('Listening.')

await process.stdin.toArray()
await detach()
await Promise.all([bot.stop(), client.destroy(), engine.stop()])
console.log('All of it works.')
