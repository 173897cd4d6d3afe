// A program that uses only what the user docs and examples of release 0.2.0 added to 0.1.0. Every
// later release must compile and run it as it stands: never edit it to make a change pass.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { tool } from 'ai'
import { Hono } from 'hono'
import { createAcpAgent } from 'loopgate/acp'
import {
  createAgent,
  createModel,
  createSources,
  readHostsConfig,
  readMcpConfig,
} from 'loopgate/agent'
import {
  type Agent,
  type Button,
  type Channel,
  commandMenu,
  createEngine,
  openStore,
  type Route,
} from 'loopgate/engine'
import { loop } from 'loopgate/middleware'
import { z } from 'zod'

const { MODEL_URL = '', ACP_COMMAND = '' } = process.env

const delivered: string[] = []

async function heard(part: string): Promise<string> {
  for (let tries = 0; tries < 3000; tries++) {
    const found = delivered.find((text) => text.includes(part))
    if (found) return found
    await sleep(10)
  }
  assert.fail(`No "${part}" in ${JSON.stringify(delivered)}`)
}

// examples/own-channel.ts, and the options in docs/library.md and docs/watching.md

const shown: Button[] = []
const channel: Channel = {
  name: 'own',
  sessionPrefix: 'own:',
  display: 'The chat shows plain text, without Markdown.',
  async deliver({ text, buttons }) {
    delivered.push(text)
    shown.push(...buttons)
    return { status: 'sent' }
  },
}
const route: Route = { channel: channel.name, address: 'room' }
const chat = { sessionId: 'own:1', route, deliverReply: true }
assert.ok(commandMenu.some((each) => each.name === 'loop' && each.description && each.takesText))

writeFileSync('hosts.json', '{}')
writeFileSync('mcp.json', '{ "mcpServers": {} }')
const outside = {
  fetchAllow: ['localhost:3000'],
  hosts: await readHostsConfig('hosts.json', process.env),
}
const env = { PATH: process.env.PATH }

async function start(agent: Agent) {
  const engine = createEngine({
    store: await openStore(':memory:'),
    agent,
    sources: createSources({ ...outside, shell: { env } }),
    rules: { timezone: 'Europe/Berlin', dailyTokens: 1_000_000, turnTimeoutMs: 60_000 },
    home: '.',
  })
  delivered.length = 0
  engine.channels.add(channel)
  await engine.start()
  const say = (text: string) => engine.receive({ ...chat, text })
  const approve = async () => say(/\/approve \w+/.exec(await heard('/approve'))?.[0] ?? '')
  return { engine, say, approve }
}

// An agent of its own: docs/library.md

{
  const { engine, say, approve } = await start({
    async run(turn) {
      if (turn.prompt) return { outcome: 'replied', text: `A tick: ${turn.text}` }
      if (turn.text.includes('Which'))
        return { outcome: 'replied', text: `These: ${turn.loopList}` }
      const call = { tool: 'loop_command', input: { command: '/loop 2h --forever check CI' } }
      const result = await turn.tools
        .find(({ name }) => name === call.tool)
        ?.execute(call.input, { sawOnlyUser: true, approved: turn.resume?.approved })
      if (result?.needsApproval) return { outcome: 'parked', call, state: null }
      return { outcome: 'replied', text: 'Scheduled.' }
    },
  })
  await say('/loop 1h --now --name log --watch "echo first line" read it')
  assert.match(await heard('A tick:'), /first line/)
  await say('Check CI every two hours.')
  await approve()
  await heard('Scheduled.')
  await say('Which loops run?')
  assert.match(await heard('These:'), /check CI/)
  const pause = shown.find(({ label }) => label.startsWith('Pause'))
  await engine.press({ ...chat, text: pause?.data ?? '' })
  await heard('Loop paused')

  const middleware = loop({
    engine,
    isOperator: (c) => c.req.header('x-role') === 'operator',
    price: ({ model, inputTokens, cachedInputTokens, outputTokens }) =>
      model === 'free' ? 0 : (inputTokens - cachedInputTokens + outputTokens) / 1e6,
  })
  const response = await new Hono().use(middleware).request('/v1/sessions/s/chat/completions', {
    method: 'POST',
    body: JSON.stringify({ messages: [{ role: 'user', content: '/loop 1h check CI' }] }),
  })
  assert.match(await response.text(), /Loop started/)
  await engine.stop()
}

// The built-in agent with tools of its own: docs/library.md and examples/own-tools.ts

{
  const agent = createAgent({
    model: createModel({ model: 'm', url: MODEL_URL, key: 'model-key', context: 32_000 }),
    ...outside,
    mcp: await readMcpConfig('mcp.json'),
    shell: { env, allow: ['git status'] },
    instructions: 'Be brief.',
    secrets: ['hunter22'],
    timezone: 'UTC',
    tools: {
      build_status: tool({
        description: 'Tells how a build stands.',
        inputSchema: z.object({}),
        metadata: { readOnly: true },
        execute: () => 'The build is green.',
      }),
      deploy: tool({
        description: 'Deploys the main branch.',
        inputSchema: z.object({ to: z.enum(['test', 'prod']) }),
        needsApproval: ({ to }) => to === 'prod',
        execute: ({ to }, { abortSignal }) => (abortSignal ? `Deployed to ${to}.` : 'No signal.'),
      }),
    },
  })
  const { engine, say, approve } = await start(agent)
  await say('How is the build?')
  await heard('The build is green.')
  await say('Deploy it.')
  await approve()
  await heard('Deployed to prod.')
  await engine.stop()
  await agent.close()
}

// docs/library.md and docs/coding-agents.md

const { engine, say } = await start(createAcpAgent({ command: ACP_COMMAND, cwd: '.' }))
await say('hello')
await heard('From the coding agent.')
await engine.stop()

console.log('All of it works.')
