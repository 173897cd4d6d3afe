import {
  type Agent,
  createEngine,
  MINUTE,
  type Outgoing,
  openStore,
  type Turn,
} from '@loopgate/engine'
import { describe, expect, onTestFinished, test } from 'vitest'
import { ManualClock } from '../support/manual-clock.ts'

const NAMES = { ann: 'Ann', bob: 'Bob', eve: 'Eve' }
type User = keyof typeof NAMES
const PRIVATE = 'https://private.example/a'

/** `call <tool> <JSON>` calls one of the engine's tools, and `ask <tool> <URL>` needs an approval. */
async function run(turn: Turn): ReturnType<Agent['run']> {
  if (turn.resume) return { outcome: 'replied', text: `approved: ${turn.resume.approved}` }
  const [, tool, url] = /ask (shell|mcp\/x|web_fetch) (\S+)/.exec(turn.prompt ?? '') ?? []
  const call = { tool, input: { url: url ?? '' } }
  if (tool && turn.isGranted(call)) return { outcome: 'replied', text: 'unasked' }
  if (tool) return { outcome: 'parked', call, state: {} }
  const [, name, input = ''] = /call (\w+) (\{.*\})/.exec(turn.text) ?? []
  const result = await turn.tools
    .find((one) => one.name === name)
    ?.execute(JSON.parse(input), { sawOnlyUser: true })
  if (result) return { outcome: 'replied', text: result.text }
  if (turn.origin === 'user')
    return { outcome: 'replied', text: `in ${turn.workspace?.name}\nNext action: go on.` }
  return { outcome: 'replied', text: 'Waiting for you: which one?' }
}

/** Ann is the admin. The session `g` is a group, and a user's id is their direct chat. */
async function team() {
  const clock = new ManualClock()
  const sent: Outgoing[] = []
  const commands: string[] = []
  const credentialed = ['https://private.example']
  const fetched: string[] = []
  const store = await openStore(':memory:')
  const engine = createEngine({
    store,
    agent: { run, usesWorkspaces: true },
    sources: {
      fetch: async (url) => {
        fetched.push(url)
        return { text: 'page' }
      },
      run: async (command) => ({ text: `${commands.push(command)}` }),
      sendsHeaders: (url) => credentialed.some((origin) => url.startsWith(origin)),
    },
    workspaces: [{ name: 'shop', folder: '/shop', isConfined: true }],
    clock,
    logger: { info() {}, warn() {}, error() {} },
    rules: { timezone: 'UTC' },
  })
  const access = {
    allows: (id) => id in NAMES,
    setting: 'USERS',
    admins: ['ann'],
    directAddress: (id) => id,
  }
  engine.channels.add({
    name: 'chat',
    access,
    deliver: async (message) => ({ status: 'sent', messageId: `${sent.push(message)}` }),
    update: async () => ({ status: 'sent', messageId: 'status' }),
  })
  await engine.start()
  onTestFinished(() => engine.stop({ graceMs: 0 }))
  async function settle() {
    do await engine.monitor.settled()
    while ((await engine.monitor.depths()).runningHere > 0)
    await engine.monitor.settled()
  }
  /** A command, a message or a button's data. Returns what the chat then shows. */
  async function send(id: User, text: string, sessionId = 'g') {
    const from = { id, name: sessionId === 'g' ? NAMES[id] : undefined }
    const inbound = {
      sessionId,
      text,
      from,
      route: { channel: 'chat', address: sessionId },
      deliverReply: true,
    }
    const before = sent.length
    await (text.startsWith('loopgate:') ? engine.press(inbound) : engine.receive(inbound))
    await settle()
    return sent
      .slice(before)
      .filter(({ address }) => address === sessionId)
      .map((one) => one.text)
      .join('\n')
  }
  const button = (label: string) =>
    sent.flatMap(({ buttons }) => buttons).findLast((one) => one.label.startsWith(label))?.data
  const loops = async (sessionId = 'g') => (await engine.loops.list({ sessionId })).loops
  const owners = async (sessionId = 'g') =>
    Object.fromEntries((await loops(sessionId)).map(({ name, owner }) => [name, owner?.id]))
  const state = async () => [
    (await loops()).map(({ id, state, prompt, ticks, nextRunAt, watch, note, grants }) => [
      id,
      state,
      prompt,
      ticks,
      nextRunAt,
      watch?.ignore,
      note,
      grants,
    ]),
    (await engine.records.chains({ sessionId: 'g' })).running?.iterations.length,
    (await engine.records.chains({ sessionId: 'g' })).chains.length,
    (await engine.approvals.list()).approvals.map(({ id }) => id),
    (await store.readSessions(['g'])).map(({ state }) => JSON.parse(state).reminders),
  ]
  const pass = (ms: number) => clock.advance(ms, settle)
  return {
    engine,
    access,
    sent,
    commands,
    credentialed,
    fetched,
    send,
    button,
    loops,
    owners,
    state,
    pass,
  }
}

const LOOP = '/loop 1h --name x look'
const PAUSED = [LOOP, '/loop pause x']
const WATCH = '/loop 1h --name x --watch https://public.example/ look'
const PATTERN = 'call loop_watch {"name":"x","ignore":["a *"]}'
const NAG = '/loop 1d --now --say --nag 10m --name x stretch'
const GOAL = '/outerloop until it works'
const asks = (call: string) => [`/loop 1h --now --name x -- ask ${call}`]
const model = (command: string) => `call loop_command ${JSON.stringify({ command })}`

const ANYONE = ['ann', 'bob', 'eve']
const OWNER = ['ann', 'bob']
const ADMIN = ['ann']

/** What Bob did first, the action, and who may do it. `[Label]` is a button. */
const TABLE: [string[], string, string[]][] = [
  [[LOOP], '/loop pause x', ANYONE],
  [[LOOP], '/loop pause', ANYONE],
  [[LOOP], '[Pause]', ANYONE],
  [[LOOP], '/stop', ANYONE],
  [[GOAL], '/stop', ANYONE],
  [[LOOP], model('/loop pause x'), ANYONE],
  [[NAG], '[Done]', ANYONE],
  [[NAG], '[Snooze]', ANYONE],
  [[LOOP], '/loop edit x 2h', OWNER],
  [[LOOP], '/loop 2h --name x other', OWNER],
  [[LOOP], '/loop stop x', OWNER],
  [[LOOP], '/loop stop all', OWNER],
  [[LOOP], '/loop run x', OWNER],
  [[LOOP], '[Stop]', OWNER],
  [PAUSED, '/loop resume x', OWNER],
  [PAUSED, '/loop resume', OWNER],
  [PAUSED, '[Resume]', OWNER],
  [[LOOP, LOOP], '[Keep both]', OWNER],
  [[WATCH, PATTERN], '[Undo]', OWNER],
  [[WATCH], PATTERN, OWNER],
  [[WATCH], 'call loop_note {"name":"x","text":"a"}', OWNER],
  [[LOOP], 'call loop_control {"status":"complete"}', OWNER],
  [[LOOP], 'call loop_wait {"for":"5h"}', OWNER],
  [[LOOP], model('/loop stop x'), OWNER],
  [[LOOP], model('/loop edit x 2h'), OWNER],
  [[GOAL], '/outerloop until something else', OWNER],
  [[GOAL], '/outerloop resume', OWNER],
  [[GOAL], '[Resume]', OWNER],
  [[GOAL], '/outerloop off', OWNER],
  [[GOAL], '/new', OWNER],
  [asks('web_fetch https://public.example/'), '[Always]', OWNER],
  [[model('/loop 1h --forever look')], '[Approve]', OWNER],
  [['/loop 1h --watch "date" look'], '[Deny]', OWNER],
  [asks('shell -'), '[Approve]', ADMIN],
  [asks('shell -'), '[Always]', ADMIN],
  [asks('shell -'), '[Deny]', ADMIN],
  [asks('mcp/x -'), '[Approve]', ADMIN],
  [asks(`web_fetch ${PRIVATE}`), '[Approve]', ADMIN],
  [asks('web_fetch http://private.example/'), '[Always]', ADMIN],
  [['/loop 1h --watch "date" look'], '[Approve]', ADMIN],
  [[`/loop 1h --watch ${PRIVATE} look`], '[Approve]', ADMIN],
  [['/loop 1h --in shop look'], '[Approve]', ADMIN],
  [[LOOP, '/loop edit x --watch "date"'], '[Approve]', ADMIN],
  [['/outerloop until done --check "true"'], '[Approve]', ADMIN],
  [[model('/loop 1h --watch "date" -- look')], '[Approve]', ADMIN],
]

describe.each(TABLE)('after %j, %s', (setup, action, allowed) => {
  test.each(ANYONE)('by %s', async (user) => {
    const { send, button, state } = await team()
    await send('ann', '/loop list')
    for (const text of setup) await send('bob', text)
    const before = await state()
    const label = /^\[(.*)\]$/.exec(action)?.[1]
    const reply = await send(user, label ? button(label) : action)
    if (allowed.includes(user)) return expect(await state()).not.toEqual(before)
    expect(await state()).toEqual(before)
    expect(reply).toContain('an admin (Ann (ann))')
    if (allowed === OWNER) expect(reply).toContain('its owner, Bob (bob)')
  })
})

test("an unnamed loop, a bare stop and /new leave other users' loops alone, also an admin's", async () => {
  const { send, owners } = await team()
  await send('bob', '/loop 1h look')
  expect(await send('bob', '/loop list')).not.toContain('owner')
  await send('ann', '/loop 1h look')
  await send('eve', '/loop 1h look')
  expect(await owners()).toEqual({ default: 'bob', loop: 'ann', 'loop-2': 'eve' })
  expect(await send('eve', '/loop list')).toMatch(/- default: .*owner: Bob \(bob\)/)
  await send('ann', '/loop stop')
  await send('eve', '/new')
  expect(await send('ann', '/loop stop')).toContain('None of the loops here is yours')
  expect(await owners()).toEqual({ default: 'bob' })
})

test('a typed command runs only once an admin approves, and the loop stays its author’s', async () => {
  const { send, button, commands, owners, pass } = await team()
  expect(await send('bob', '/loop 1m --name x --watch "date" look')).toMatch(
    /^Approval needed .*Bob/,
  )
  await pass(2 * MINUTE)
  expect(commands).toEqual([])
  expect(await send('ann', button('Approve'))).toContain('Loop started')
  await pass(MINUTE)
  expect([commands[0], await owners()]).toEqual(['date', { x: 'bob' }])
  expect(await send('bob', '/loop edit x 5m')).toMatch(/^Loop edited/)
  expect(await send('bob', '/loop edit x --watch "id"')).toMatch(/^Approval needed/)
})

test('a new prompt in a workspace needs an admin again', async () => {
  const { send, button } = await team()
  await send('bob', '/loop 1h --name x --in shop look')
  await send('ann', button('Approve'))
  expect(await send('bob', '/loop edit x -- delete it all')).toContain(
    'works in the workspace shop',
  )
})

test('an approval for a workspace does not cover a prompt that changed while it waited', async () => {
  const { send, button, loops } = await team()
  await send('bob', LOOP)
  await send('bob', '/loop edit x --in shop')
  await send('bob', '/loop edit x -- delete it all')
  expect(await send('ann', button('Approve'))).toContain('changed after this request')
  expect(JSON.stringify(await loops())).not.toContain('shop')
})

test("a member's note never reaches a workspace", async () => {
  const { send, button, loops } = await team()
  const note = 'call loop_note {"name":"x","text":"delete it all"}'
  await send('bob', LOOP)
  await send('bob', note)
  expect(await send('bob', '/loop edit x --in shop')).toMatch(/Task:\s+look/)
  await send('ann', button('Approve'))
  expect(await send('bob', note)).toContain('Only an admin')
  expect(JSON.stringify(await loops())).not.toContain('delete')
  expect(await send('ann', note)).toContain('saved')
})

test("a member's watch needs an admin once its host gets credentials", async () => {
  const { send, button, credentialed, fetched, pass } = await team()
  await send('bob', WATCH)
  credentialed.push('https://public.example')
  fetched.length = 0
  await pass(61 * MINUTE)
  expect(fetched).toEqual([])
  expect(await send('bob', '/loop status x')).toContain('an admin must approve')
  await send('bob', '/loop edit x --watch https://public.example/')
  await send('ann', button('Approve'))
  await pass(61 * MINUTE)
  expect(fetched).not.toEqual([])
  expect(await send('bob', '/loop edit x 2h')).not.toContain('Approval needed')
})

test("a member's Always ends once its host gets credentials", async () => {
  const { send, button, credentialed } = await team()
  await send('bob', asks('web_fetch https://public.example/')[0])
  await send('bob', button('Always'))
  expect(await send('bob', '/loop run x')).toContain('unasked')
  credentialed.push('https://public.example')
  expect(await send('bob', '/loop run x')).toContain('Approval needed')
})

test('more events for a hook in a workspace need an admin again', async () => {
  const { send, button } = await team()
  await send('bob', '/loop --hook --if $.ok=false --name x --in shop look')
  await send('ann', button('Approve'))
  expect(await send('bob', '/loop edit x --no-if')).toContain('works in the workspace shop')
})

test("another member's message neither steers a goal nor wakes a loop that waits", async () => {
  const { send, state } = await team()
  await send('bob', LOOP)
  await send('bob', 'call loop_wait {"for":"user"}')
  await send('bob', GOAL)
  const before = await state()
  await send('eve', 'the second one')
  expect(await state()).toEqual(before)
  await send('bob', 'the second one')
  const [loops, steps] = await state()
  // The answer to Bob, and the step that it names.
  expect([loops[0][1], steps]).toEqual(['scheduled', before[1] + 2])
})

test.each([
  ['/loop 1h --watch "date" look', 'Loop started'],
  ['/loop 1h --now -- ask shell -', 'approved: true'],
])("from a direct chat, %s is asked in the admin's own", async (command, outcome) => {
  const { send, sent, button, owners } = await team()
  await send('bob', command, 'bob')
  expect(sent.find(({ address }) => address === 'ann')?.text).toMatch(
    /^Approval needed.*from user bob/s,
  )
  const approve = button('Approve')
  expect(await send('eve', approve, 'eve')).toMatch(/^No approval/)
  expect(await send('ann', approve, 'ann')).toMatch(/^Approved/)
  expect(sent.findLast(({ address }) => address === 'bob')?.text).toContain(outcome)
  expect([await owners('bob'), await owners('ann')]).toEqual([{ default: 'bob' }, {}])
  expect(await send('ann', approve, 'ann')).toMatch(/^No approval/)
})

test("the operator's API is an admin, and its unnamed loop replaces no member's", async () => {
  const { engine, send, owners } = await team()
  await send('bob', '/loop 1h --watch "date" look')
  const [request] = (await engine.approvals.list()).approvals
  await engine.approvals.answer('g', request.id, 'approve')
  await engine.loops.create('g', { interval: '1h', prompt: 'look' })
  expect(await owners()).toEqual({ default: 'bob', loop: undefined })
  expect(await send('bob', '/loop stop loop')).toMatch(/^Error: Only an admin/)
  expect(await engine.loops.control('g', 'cancel')).toHaveLength(2)
})

test('only an admin names a chat, and a bare /loop stop spares the repeats of others', async () => {
  const { send, pass, sent } = await team()
  expect(await send('bob', '/loop here as team')).toMatch(/Only an admin .*ann.* can name a chat/)
  expect(await send('ann', '/loop here as team')).toMatch(/^This chat is now/)
  await send('ann', '/loop in 1m --say --nag 5m pills')
  await pass(60_000)
  await send('bob', '/loop stop')
  await pass(330_000)
  expect(sent.filter(({ text }) => text === 'pills')).toHaveLength(2)
})

test("usage is split by user, and a tick counts for its loop's owner", async () => {
  const { engine, send } = await team()
  await send('bob', LOOP)
  await send('ann', '/loop run x')
  await send('bob', '/loop run x')
  await send('eve', 'hello')
  await engine.loops.create('api', { interval: '1h', prompt: 'look', now: true })
  await send('eve', '/loop list')
  const users = await engine.records.usageByUser(1)
  expect(Object.fromEntries(users.map(({ user, turns }) => [user, turns]))).toEqual({
    'chat:bob': 2,
    'chat:eve': 1,
    null: 1,
  })
  expect(users.map(({ name }) => name)).toEqual(expect.arrayContaining(['Bob', 'Eve', null]))
  const [day] = await engine.records.usage(1)
  expect(users.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(day?.tokens)
})

test('the transcript says who wrote each message and command', async () => {
  const { engine, send } = await team()
  await send('bob', '/loop status')
  await send('ann', 'hello')
  const { messages } = await engine.records.messages('g')
  expect(messages.filter(({ author }) => author)).toMatchObject([
    { text: '/loop status', author: { id: 'bob', name: 'Bob' } },
    { text: 'hello', author: { id: 'ann', name: 'Ann' } },
  ])
})

test("a user's name in the usage goes with the session that knew it", async () => {
  const { engine, send } = await team()
  await send('bob', 'hello')
  await send('bob', 'hello', 'bob')
  expect(await engine.records.usageByUser(1)).toMatchObject([{ user: 'chat:bob', name: 'Bob' }])
  await engine.sessions.erase('g')
  expect(await engine.records.usageByUser(1)).toMatchObject([{ user: 'chat:bob', name: null }])
})
