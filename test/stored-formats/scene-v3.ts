// All that format 3 added to what is stored. Each chat is named for what it is left with.
import { execSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type EngineOptions, MINUTE, type Workspace } from '@loopgate/engine'
import { hooks } from '@loopgate/middleware'
import { openWorkspaces } from '@loopgate/sources'
import { Hono } from 'hono'
import { until } from '../conformance/rig.ts'
import type { ModelReply, Script } from '../fakes/model.ts'
import { file, OGG, PNG } from '../support/files.ts'
import { hookIn } from '../support/hooks.ts'
import { openStage, START, usualScript } from './stage.ts'

export const [ADMIN, MEMBER] = ['111', '222']
export const SECRET = 'the secret of the deploy hook'
/** It takes two parts. */
export const LARGE_FILE = Buffer.concat([Buffer.alloc(790_000), Buffer.from('the end')])
/** A tick shows only its start. */
export const LONG_EVENT = {
  status: 'failed',
  log: `${'a line of the log. '.repeat(1600)}last line`,
}
export const MANY = 14

const CALLS: Record<string, ModelReply['calls']> = {
  'remember tea': [{ tool: 'loop_remember', input: { text: 'Zoë drinks tea.' } }],
  'remember coffee': [{ tool: 'loop_remember', input: { text: 'Zoë drinks coffee.' } }],
  'send the report': [{ tool: 'send_file', input: { name: 'report.csv', text: 'lamp,349\n' } }],
  'schedule it': [{ tool: 'loop_command', input: { command: '/loop 2h --forever check CI' } }],
}

/** What was down when the samples were made, and the page's price. */
interface World {
  isDown: boolean
  price: number
}

const scriptIn =
  (world: World): Script =>
  (request) => {
    const { user, last } = request
    const isFirst = last.role !== 'tool'
    const calls = Object.entries(CALLS).find(([words]) => user.startsWith(words))?.[1]
    if (calls && isFirst) return { calls }
    if (user.startsWith('are you there') && world.isDown)
      return { status: 429, headers: { 'retry-after': '600' } }
    if (user.startsWith('Condition:')) return 'MET\nThe file says so.'
    if (!user.startsWith('[outer-loop:')) return usualScript(request)
    const isBegin = user.includes('Next action: work towards')
    const input = isBegin
      ? { path: 'price.txt', content: '299\n' }
      : { path: 'tag', content: 'sale\n' }
    if (isFirst) return { calls: [{ tool: 'write_file', input }] }
    return isBegin ? 'Changed.\nNext action in 10m: tag it' : 'Tagged.\nNext action: none'
  }

/** A repository whose first tree is the same each time. No message names the folder of this machine. */
async function openShop(home: string): Promise<Workspace> {
  const folder = join(home, 'shop')
  mkdirSync(folder)
  writeFileSync(join(folder, 'price.txt'), '349\n')
  execSync('git init -q && git add -A && git write-tree', { cwd: folder, stdio: 'pipe' })
  const [shop] = await openWorkspaces({ shop: folder }, { sandbox: false })
  return new Proxy(shop as Workspace, {
    get(target, name) {
      const member = name === 'folder' ? '/srv/shop' : Reflect.get(target, name)
      return typeof member === 'function' ? member.bind(target) : member
    },
  })
}

export async function openStageV3(
  url: string,
  home: string,
  world: World,
  rules: EngineOptions['rules'] = { timezone: 'UTC' },
) {
  const shop = await openShop(home)
  const stage = await openStage(url, home, START, {
    script: scriptIn(world),
    price: { input: 3, output: 15 },
    sources: {
      fetch: async (page) =>
        page.endsWith('/down') && world.isDown
          ? { failure: 'HTTP 500' }
          : { text: `Price ${world.price}` },
    },
    options: {
      rules,
      workspaces: [shop],
      hookSecrets: { DEPLOY_SECRET: SECRET },
      transcriber: {
        transcribe: async () => (world.isDown ? Promise.reject(new Error('down')) : 'buy milk'),
      },
    },
    channel: {
      fileBytes: 1e6,
      update: async (update) => {
        updates.push(update)
        return { status: 'sent', messageId: 'the status' }
      },
      access: {
        allows: (id) => [ADMIN, MEMBER].includes(id),
        setting: 'TELEGRAM_ALLOWED_USERS',
        admins: [ADMIN],
        directAddress: (id) => id,
      },
    },
  })
  const updates: object[] = []
  const { engine } = stage
  engine.channels.add({
    name: 'discord',
    asksTimezone: true,
    deliver: async () => ({ status: 'sent' }),
  })
  const inbound = (address: string, text: string, user = ADMIN) => ({
    sessionId: `telegram:${address}`,
    route: { channel: 'telegram', address },
    from: { id: user },
    text,
  })
  /** A command's reply. */
  async function say(address: string, text: string, user = ADMIN, more = {}): Promise<string> {
    const receipt = await engine.receive({ ...inbound(address, text, user), ...more })
    await stage.settle()
    return receipt.kind === 'command' ? receipt.reply : ''
  }
  const app = new Hono().use(hooks({ engine }))
  return {
    ...stage,
    shop,
    updates,
    say,
    /** Presses the button of that label, and returns the reply. */
    async press(address: string, label: string): Promise<string> {
      const buttons = stage.chat.sent.flatMap((sent) =>
        sent.address === address ? sent.buttons : [],
      )
      const data = buttons.find((button) => button.label === label)?.data ?? ''
      const receipt = await engine.press(inbound(address, data))
      await stage.settle()
      return receipt.kind === 'command' ? receipt.reply : ''
    },
    sayOnDiscord: (text: string) =>
      say('zone', text, ADMIN, {
        sessionId: 'discord:zone',
        route: { channel: 'discord', address: 'zone' },
      }),
    hears: (address: string, words: string) =>
      until(`"${words}" in ${address}`, async () => stage.heard(address).join().includes(words)),
    /** To the hook of the chat's loop. Returns the answer's `status`, or else its HTTP status. */
    async post(address: string, id: string, event: object, secret = SECRET) {
      const response = await app.request(hookIn(await say(address, '/loop status')), {
        method: 'POST',
        body: JSON.stringify(event),
        headers: { 'idempotency-key': id, authorization: `Bearer ${secret}` },
      })
      return (await response.json()).status ?? response.status
    },
  }
}

export async function fill(url: string, home: string): Promise<void> {
  // A chat is asked for its zone only if none is set and the machine's is UTC.
  process.env.TZ = 'UTC'
  const stage = await openStageV3(url, home, { isDown: true, price: 349 }, {})
  const { engine, chat, clock, settle, say, hears, post } = stage
  await engine.start()

  await say('nag', '/loop remind me in 1m to take the pills --nag 10m')
  await say('snooze', '/loop remind me in 1m to stretch')
  await say('watch', '/loop 5m --now --watch https://shop.example/lamp mind the price')
  await say('unreadable', '/loop 1m --now --watch https://status.example/down mind the status')
  await clock.advance(MINUTE, settle)
  await say('snooze', '/loop snooze 15m')

  await say('events', "/loop --hook --secret DEPLOY_SECRET --if '$.status=failed' name the cause")
  await say('events', '/loop pause')
  await post('events', 'first', { status: 'failed', cause: 'no space left' })
  await post('events', 'second', { status: 'ok' })
  await post('events', 'third', LONG_EVENT)
  await say('burst', '/loop --hook --say a deploy')
  await post('burst', 'first', { message: 'deploy 812 is live' })
  await say('alarm', '/loop daily 08:15 --expect find the backup')

  const files = [file('lamp.png', PNG), file('app.log', 'Zoë 🦉'), file('core.bin', LARGE_FILE)]
  await say('files', 'look at these', ADMIN, { files })
  await hears('files', 'Answer to')
  await say('voice', '', ADMIN, { files: [file('voice.ogg', OGG, true)] })
  await hears('voice', 'has to wait')
  await say('outage', 'are you there')

  await say('memory', 'remember tea')
  // A message that its chat did not take waits in the outbox, with its buttons.
  chat.downFor = 'memory'
  await say('memory', 'remember coffee')
  await say('quiet', '/loop quiet 08:00-09:00')
  await say('quiet', '/loop 10m count the stock')
  await say('owner', '/loop 1h --now water the plants', MEMBER)

  await say('member', '/loop 1h --in shop sweep the floor', MEMBER)
  await say('proposal', 'schedule it')
  await stage.sayOnDiscord('/loop daily 18:00 plan tomorrow')
  chat.downFor = 'unclear'
  await say('unclear', '/loop remind me after payday to save', ADMIN, { deliverReply: true })

  await say('workspace', '/outerloop until the lamp is on sale --in shop')
  await until('a wait', async () => (await say('workspace', '/outerloop diff')).includes('+299'))

  for (let n = 1; n <= MANY; n++) await say('many', `/loop ${n + 14}m --name n${n} --say ring ${n}`)
  await say('many', '/loop pause n2')
  await say('many', '/loop stop n3')
  await engine.definitions.apply([
    { sessionId: 'applied', name: 'brief', interval: '1d', prompt: 'brief me' },
  ])

  await say('team', '/loop here as team')
  chat.downFor = 'team'
  await say('forward', '/loop 1h --now --to team sum up the day')
  await say('team', 'send the report')
  await stage.close()
}
