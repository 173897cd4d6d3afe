import { expect, test } from 'vitest'
import { ALICE, BOB, BOT, STRANGER } from '../../fakes/discord.ts'
import { gate, Stage, sessionOf } from './stage.ts'

const MENTION = `<@${BOT.id}>`
const PHOTO = { attachments: [{ id: '1', filename: 'cat.png', size: 1, url: 'cat.png' }] }

test('a DM gets a typing sign and then the reply', async () => {
  const stage = await Stage.connected()
  const dm = stage.discord.dm()
  const thinking = gate()
  stage.model = () => thinking.opened.then(() => '**Hello**')
  stage.discord.write(dm, 'hi there')
  await stage.advanceUntil(() => stage.discord.typing.includes(dm.id))
  thinking.open()
  expect(await stage.texts(dm, 1)).toEqual(['**Hello**'])
  expect(stage.turns).toMatchObject([
    { text: 'hi there', sessionId: sessionOf(dm), agentId: sessionOf(dm) },
  ])
})

test('the name of a user in a DM is shown to the operator, and not to the model or the chat', async () => {
  const stage = await Stage.connected()
  const dm = stage.discord.dm()
  stage.discord.write(dm, 'hi')
  await stage.texts(dm, 1)
  stage.discord.write(dm, '/loop 5m x')
  expect((await stage.texts(dm, 2)).join()).not.toContain('Alice')
  expect(stage.turns).toMatchObject([{ text: 'hi' }])
  expect((await stage.engine.loops.get(sessionOf(dm)))?.owner?.name).toBe('Alice')
})

test('in a server it answers mentions and replies, and the model sees who speaks', async () => {
  const stage = await Stage.connected()
  const channel = stage.discord.channel()
  stage.discord.write(channel, 'lunch, anyone?')
  stage.discord.write(channel, 'yes please', { from: BOB, replyTo: ALICE })
  stage.discord.write(channel, `${MENTION} is CI green?`)
  await stage.texts(channel, 1)
  const fields = { member: { nick: 'Bobby', roles: [] } }
  stage.discord.write(channel, `what does <@!${BOT.id}> mean?`, { from: BOB, replyTo: BOT, fields })
  await stage.caughtUp()
  expect(stage.turns.map(({ text }) => text)).toEqual([
    expect.stringMatching(/Alice\W+is CI green\?$/),
    expect.stringMatching(/Bobby\W+what does @LoopBot mean\?$/),
  ])
})

test('a message that opens with its mention is for the bot, whether or not that pinged', async () => {
  const stage = await Stage.connected()
  const channel = stage.discord.channel()
  stage.discord.write(channel, `${MENTION} is CI green?`, { fields: { mentions: [] } })
  expect(await stage.texts(channel, 1)).toEqual(['All green.'])
})

test('a reply whose text Discord hides gets the way round it', async () => {
  const stage = await Stage.connected()
  const channel = stage.discord.channel()
  stage.discord.write(channel, 'and now?', { replyTo: BOT, ping: false })
  expect(await stage.texts(channel, 1)).toEqual([expect.stringContaining('ping is off')])
  expect(stage.turns).toEqual([])
})

test.each([
  ['in a DM', 'dm', '/LOOP 5m\nfirst line\nsecond line'],
  ['with our name', 'dm', '/loop@loopbot 5m first line\nsecond line'],
  ['after a mention', 'channel', `${MENTION}  /loop 5m first line\nsecond line`],
  ['before a mention', 'channel', `/loop 5m first line\nsecond line ${MENTION}`],
] as const)('a command can be typed as text %s', async (_, kind, text) => {
  const stage = await Stage.connected()
  const chat = stage.discord[kind]()
  stage.discord.write(chat, text)
  expect(await stage.texts(chat, 1)).toEqual([expect.stringMatching(/^Loop started/)])
  expect(stage.discord.messages(chat)[0].buttons).toHaveLength(3)
  expect(await stage.loop(chat)).toMatchObject({ prompt: 'first line\nsecond line' })
})

test('a mention alone gets the help', async () => {
  const stage = await Stage.connected()
  const channel = stage.discord.channel()
  stage.discord.write(channel, MENTION)
  expect(await stage.texts(channel, 1)).toEqual([expect.stringContaining('/outerloop')])
})

test("a file is read only from Discord's own hosts, and one comes back", async () => {
  const stage = await Stage.connected()
  const { discord } = stage
  const [dm, channel] = [discord.dm(), discord.channel()]
  stage.model = async (turn) => {
    await turn.sendFile?.('fix.txt', Buffer.from('free some space'))
    return 'Done.'
  }
  const attachments = [discord.rest.upload('disk full', 'app.log'), ...PHOTO.attachments]
  discord.write(dm, '', { fields: { attachments } })
  expect(await stage.texts(dm, 3)).toEqual([
    expect.stringMatching(/cat.png.*hosts/),
    'File: fix.txt',
    'Done.',
  ])
  expect(stage.turns[0]?.text).toContain('app.log]\n> disk full')
  const [sent] = discord.rest.requests.flatMap(({ files = [] }) => files)
  expect([sent?.name, await sent?.text()]).toEqual(['fix.txt', 'free some space'])

  discord.rest.faults.add({ on: ({ files }) => Boolean(files), status: 403, code: 50013 })
  discord.write(channel, `${MENTION} again`)
  expect(await stage.texts(channel, 2)).toEqual(
    expect.arrayContaining(['Done.', expect.stringContaining('Attach Files')]),
  )
})

test("bots, webhooks, system messages, edits and other bots' commands start nothing", async () => {
  const stage = await Stage.connected()
  const { discord } = stage
  const [dm, channel] = [discord.dm(), discord.channel()]
  const command = `${MENTION} /loop 5m check CI`
  discord.write(channel, command, { from: { ...BOB, bot: true } })
  discord.write(channel, command, { fields: { webhook_id: '1' } })
  discord.write(dm, '', { fields: { type: 6 } })
  discord.write(dm, '/loop@OtherBot 5m check CI')
  discord.write(dm, '/start@OtherBot')
  const edit = { id: '1', type: 0, channel_id: dm.id, author: ALICE, content: 'hi', mentions: [] }
  discord.gateway.dispatch('MESSAGE_UPDATE', () => ({ ...edit, attachments: [] }))
  await stage.caughtUp()
  expect([
    ...discord.texts(dm),
    ...discord.texts(channel),
    ...stage.turns,
    ...stage.problems(),
  ]).toEqual([])
})

test('a stranger is ignored in a server, and told once in a DM', async () => {
  const stage = await Stage.connected()
  const [dm, channel] = [stage.discord.dm(), stage.discord.channel()]
  stage.discord.write(channel, `${MENTION} hello`, { from: STRANGER })
  for (const text of ['hello', '/loop 5m spend money', ''])
    stage.discord.write(dm, text, { from: STRANGER })
  await stage.texts(dm, 1)
  await stage.caughtUp()
  expect(stage.discord.texts(dm)).toEqual([expect.stringContaining(STRANGER.id)])
  expect([...stage.discord.texts(channel), ...stage.turns]).toEqual([])
  expect((await stage.engine.records.messages(sessionOf(dm))).messages).toEqual([])
})

test('a redelivered message acts once', async () => {
  const stage = await Stage.connected()
  const dm = stage.discord.dm()
  const again = [stage.discord.write(dm, '/loop status'), stage.discord.write(dm, 'hello')]
  await stage.texts(dm, 2)
  for (const redeliver of again) redeliver()
  await stage.caughtUp()
  expect(stage.discord.texts(dm)).toEqual(['No active loop for this session.', 'All green.'])
})
