import { commandMenu } from '@loopgate/engine'
import { describe, expect, test } from 'vitest'
import { CHANNEL_DMS } from '../../fakes/telegram-updates.ts'
import { eventually, GROUP, never, STRANGER, Stage, untilAborted } from './stage.ts'

const group = { chat: GROUP }
const photo = [{ file_id: 'a', file_unique_id: 'a', width: 1, height: 1 }]

describe('a DM', () => {
  test('has every command in its menu, and /start gets the help', async () => {
    const stage = await Stage.start()
    expect((await stage.ask('/start')).text).toContain('/outerloop')
    await stage.telegram.until(() => stage.telegram.commands.length)
    expect(stage.telegram.commands.map(({ command }) => command)).toEqual(
      commandMenu.map(({ name }) => name),
    )
    expect(stage.turns).toEqual([])
  })

  test('gives its user’s name to the operator, and not to the model or the chat', async () => {
    const stage = await Stage.start()
    const { loops, records, sessions } = stage.engine
    for (const text of ['hello', '/loop 5m x', '/loop status'])
      expect((await stage.ask(text, { name: 'Ada' })).text).not.toContain('Ada')
    expect(stage.turns).toMatchObject([{ text: 'hello' }])
    const user = { id: '111', name: 'Ada' }
    expect((await loops.get('telegram:111'))?.owner).toEqual(user)
    expect((await records.messages('telegram:111')).messages[0]?.author).toEqual(user)
    expect(await records.usageByUser(1)).toMatchObject([{ user: 'telegram:111', name: 'Ada' }])
    await sessions.erase('telegram:111')
    expect(await records.usageByUser(1)).toMatchObject([{ name: null }])
  })

  test('is a session, and shows a typing sign for as long as a turn runs', async () => {
    const stage = await Stage.start()
    stage.model = untilAborted
    stage.telegram.write('hello')
    await stage.telegram.until(() => stage.telegram.callsOf('sendChatAction').length === 1)
    await stage.advance(5000)
    await stage.telegram.until(() => stage.telegram.callsOf('sendChatAction').length === 2)
    expect(stage.turns).toMatchObject([
      { text: 'hello', sessionId: 'telegram:111', agentId: 'telegram:111' },
    ])
  })

  test('takes /stop, and other chats go on, while a turn hangs', async () => {
    const stage = await Stage.start()
    stage.model = (turn) => (turn.text === 'slow' ? untilAborted(turn) : 'quick')
    stage.telegram.write('slow')
    expect((await stage.ask('hi', { user: 222 })).text).toBe('quick')
    await stage.ask('/stop')
    expect(stage.turns[0]?.signal.aborted).toBe(true)
  })

  test.each(['/Loop 5m x', '/loop@loopbot 5m x', ' /loop\n5m x', '／loop＠LoopBot 5m x'])(
    'reads %j with no command entity',
    async (text) => {
      const stage = await Stage.start()
      expect((await stage.ask(text, {}, { entities: [] })).text).toMatch(/^Loop started/)
    },
  )

  test('passes other commands and paths to the agent untouched', async () => {
    const stage = await Stage.start()
    await stage.ask('/goal ship it')
    await stage.ask('/start/x.sh fails')
    expect(stage.turns.map(({ text }) => text)).toEqual(['/goal ship it', '/start/x.sh fails'])
  })

  test('keeps the target of a link that was typed over words', async () => {
    const stage = await Stage.start()
    const entities = [{ type: 'text_link', offset: 5, length: 4, url: 'https://example.com/a' }]
    await stage.ask('read this now', {}, { entities })
    expect(stage.turns[0]?.text).toBe('read this (https://example.com/a) now')
  })

  test('says what it can read, once for an album, and takes a caption as text', async () => {
    const stage = await Stage.start()
    const { telegram } = stage
    for (const fields of [{ sticker: {} }, { pinned_message: {} }])
      telegram.write(undefined, {}, fields)
    for (const _ of [1, 2, 3]) telegram.write(undefined, {}, { video: {}, media_group_id: '7' })
    telegram.write(undefined, {}, { video: {}, caption: 'what is this' })
    await stage.advanceUntil(() => telegram.texts().includes('ok'))
    const unreadable = expect.stringMatching(/^I cannot read that/)
    expect(telegram.texts()).toEqual([unreadable, unreadable, 'ok'])
    expect(stage.turns.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^what is this.*cannot see: video/s),
    ])
  })

  test('names the limit when too many messages wait', async () => {
    const stage = await Stage.start()
    stage.model = untilAborted
    for (let n = 0; n < 103; n += 1) stage.telegram.write(`message ${n}`)
    expect((await stage.next()).text).toMatch(/^Error: .*100/)
    await stage.telegram.confirmed()
  })
})

describe('a group', () => {
  test('is answered for commands, mentions and replies, and the model sees who speaks', async () => {
    const stage = await Stage.start()
    const ada = { ...group, name: 'Ada' }
    const reply = await stage.ask('@loopbot, hello', ada)
    await stage.ask('and you, @LoopBot?', { ...group, user: 222, name: 'Bo' })
    await stage.ask('thanks', ada, { reply_to_message: reply.message })
    await stage.ask('/goal@LoopBot ship', ada)
    expect(stage.turns.map(({ text }) => text)).toEqual([
      expect.stringMatching(/Ada\W+hello$/),
      expect.stringMatching(/Bo\W+and you, @LoopBot\?$/),
      expect.stringMatching(/Ada\W+thanks\n.*\n> ok$/s),
      expect.stringMatching(/Ada\W+goal@LoopBot ship$/),
    ])
    expect((await stage.ask('@LoopBot /loop 5m x', group)).text).toMatch(/^Loop started/)
    expect((await stage.ask('/loop status', group)).text).toMatch(/^Loop active/)
  })

  test('is left alone otherwise', async () => {
    const stage = await Stage.start()
    const { telegram } = stage
    const opening = { from: telegram.me, forum_topic_created: { name: 'CI' } }
    telegram.write('lunch?', group)
    telegram.write('@LoopBotFan hi, or mail x@LoopBot', group)
    telegram.write('/weather', group)
    telegram.write(undefined, group, { photo })
    telegram.write('in a topic', { ...group, topic: 7 }, { reply_to_message: opening })
    await stage.idle()
    expect([telegram.sent, stage.turns]).toEqual([[], []])
  })

  test('has a session for each topic, but not for a reply thread, and one agent', async () => {
    const stage = await Stage.start()
    const inTopic = await stage.ask('@LoopBot a', { ...group, topic: 7 })
    const inThread = await stage.ask('@LoopBot b', group, { message_thread_id: 1 })
    const inDmTopic = await stage.ask('c', { topic: 9 })
    expect([inTopic.topic, inThread.topic, inDmTopic.topic]).toEqual([7, undefined, 9])
    expect(stage.turns.map(({ sessionId, agentId }) => [sessionId, agentId])).toEqual([
      ['telegram:-100:7', 'telegram:-100'],
      ['telegram:-100', 'telegram:-100'],
      ['telegram:111:9', 'telegram:111'],
    ])
    await stage.telegram.until(() => stage.telegram.callsOf('sendChatAction').length === 3)
    const typedIn = stage.telegram.callsOf('sendChatAction').map((c) => c.params.message_thread_id)
    expect(typedIn.sort()).toEqual([7, 9, undefined])
  })
})

describe('nothing is started by', () => {
  test("another bot's command, another bot, or a channel's post", async () => {
    const stage = await Stage.start()
    const { telegram } = stage
    telegram.write('/loop@OtherBot 5m x')
    telegram.write('/LOOP@LoopBot2 5m ask @LoopBot', group)
    telegram.write('／loop＠OtherBot 5m x')
    telegram.write('/goal@OtherBot x')
    telegram.write('/loop 5m x', group, { from: { id: 111, is_bot: true, first_name: 'Bot' } })
    telegram.write('/loop 5m x', group, { sender_chat: { id: -5 }, is_automatic_forward: true })
    await stage.idle()
    expect([telegram.sent, stage.turns, (await stage.engine.loops.list()).loops]).toEqual([
      [],
      [],
      [],
    ])
  })

  test('an anonymous admin, even if the shared placeholder id is allowed', async () => {
    const stage = await Stage.start({ allowedUsers: [1087968824, GROUP] })
    const anonymous = { ...group, user: 1087968824 }
    const reply = await stage.ask('/loop 5m x', anonymous, { sender_chat: { id: GROUP } })
    expect(reply.text).toMatch(/as yourself/)
    expect(await stage.stateOf('telegram:-100')).toBeUndefined()
  })

  test('a stranger, who is told their id once, and not for talk in a group', async () => {
    const stage = await Stage.start()
    const { telegram } = stage
    telegram.write('@LoopBot hi', { ...group, user: 667 })
    for (const text of ['/start', 'hi', '/loop 5m x']) telegram.write(text, { user: STRANGER })
    telegram.write('/loop 5m x', { ...group, user: 668 })
    await stage.idle()
    await telegram.until(() => telegram.sent.length === 2)
    expect(telegram.texts(STRANGER)).toEqual([expect.stringMatching(/666.*TELEGRAM_ALLOWED_USERS/)])
    expect(telegram.texts(GROUP)).toEqual([expect.stringContaining('668')])
    expect([stage.turns, (await stage.engine.loops.list()).loops]).toEqual([[], []])
  })

  test('a flood of strangers, whose stalled replies hold up nobody', async () => {
    const stage = await Stage.start()
    stage.telegram.intercept = ({ params }) => Number(params.chat_id) >= 1000 && never
    for (let user = 1000; user < 1500; user += 1) stage.telegram.write('hi', { user })
    expect((await stage.ask('/loop status')).text).toMatch(/^No active loop/)
    expect(stage.telegram.callsOf('sendMessage').length).toBeLessThanOrEqual(31)
    expect(stage.turns).toEqual([])
  })
})

describe('buttons', () => {
  test('pause, resume and stop the loop of their topic, and go stale with it', async () => {
    const stage = await Stage.start()
    const place = { ...group, topic: 7 }
    const started = await stage.ask('/loop 5m x', place)
    const status = await stage.ask('/loop status', place)
    expect(started.buttons.map(({ label }) => label)).toEqual(['Pause', 'Resume', 'Stop'])
    for (const [label, state] of [
      ['Pause', 'paused'],
      ['Resume', 'scheduled'],
      ['Stop', 'terminated'],
    ] as const) {
      expect((await stage.press(status, label)).topic).toBe(7)
      expect(await stage.stateOf('telegram:-100:7')).toBe(state)
    }
    await stage.ask('/loop 5m y', place)
    expect((await stage.press(started, 'Stop')).text).toMatch(/no longer/)
    expect(await stage.stateOf('telegram:-100:7')).toBe('scheduled')
    const answers = () => stage.telegram.callsOf('answerCallbackQuery')
    await stage.telegram.until(() => answers().filter(({ status }) => status === 200).length === 4)
  })

  test("do nothing for a stranger, forged data, another chat's data or a lost message", async () => {
    const stage = await Stage.start()
    const { telegram } = stage
    const started = await stage.ask('/loop 5m x', { ...group, topic: 7 })
    const stop = started.buttons[2]?.data ?? ''
    telegram.press(started, stop, STRANGER)
    telegram.press({ message: { chat: started.message.chat, message_id: 2, date: 0 } }, stop)
    for (const data of ['/loop stop', 'loopgate:cancel:x', '']) await stage.press(started, data)
    await stage.press(await stage.ask('/help'), stop)
    expect(await stage.stateOf('telegram:-100:7')).toBe('scheduled')
    const alerts = () => telegram.callsOf('answerCallbackQuery').flatMap((c) => c.params.text ?? [])
    await telegram.until(() => alerts().length === 2)
    expect(alerts().sort()).toEqual([
      expect.stringMatching(/too old/),
      expect.stringMatching(/666/),
    ])
    expect(telegram.sent.filter(({ chat, topic }) => chat === GROUP && !topic)).toEqual([])
  })

  test('act while the answer to the press stalls', async () => {
    const stage = await Stage.start()
    stage.telegram.intercept = ({ method }) => method === 'answerCallbackQuery' && never
    const started = await stage.ask('/loop 5m x')
    await stage.press(started, 'Pause')
    expect((await stage.press(started, 'Stop')).text).toMatch(/^Loop canceled/)
  })

  test('stand under the end of a long approval request, which shows whole arguments', async () => {
    const stage = await Stage.start()
    const command = `echo *${'x'.repeat(5000)}*`
    stage.model = ({ resume }) =>
      resume ? 'ran' : { outcome: 'parked', call: { tool: 'shell', input: { command } }, state: 1 }
    stage.telegram.write('/loop 1h --now tidy up')
    const { sent } = stage.telegram
    const request = await stage.telegram.until(() =>
      sent.find(({ buttons }) => buttons[0]?.label === 'Approve'),
    )
    expect(request.buttons.map(({ label }) => label)).toEqual([
      'Approve',
      'Always for this loop',
      'Deny',
    ])
    expect(sent.slice(1, -1).map(({ buttons }) => buttons.length)).toContain(0)
    expect(stage.telegram.texts().join('')).toContain(command)
    const approve = request.buttons[0]?.data ?? ''
    stage.telegram.press(request, approve)
    stage.telegram.press(request, approve)
    await stage.telegram.until(() =>
      stage.telegram.silent.some(({ text }) => /^No approval/.test(text)),
    )
    await eventually(() => request.buttons.length === 0)
    await eventually(() => stage.telegram.texts().includes('ran'))
    await stage.idle()
    expect(stage.turns.flatMap(({ resume }) => resume?.approved ?? [])).toEqual([true])
  })
})

describe('a rich message', () => {
  const paragraph = (text: unknown) => ({ type: 'paragraph', text })
  const link = { type: 'url', text: { type: 'bold', text: 'log' }, url: 'https://ci.test/1' }
  const blocks = [
    { type: 'heading', text: 'Release', size: 1 },
    paragraph(['See the ', link, { type: 'custom_emoji', alternative_text: '🚀' }]),
    {
      type: 'list',
      items: [{ label: '1.', has_checkbox: true, is_checked: true, blocks: [paragraph('tag')] }],
    },
    { type: 'table', cells: [[{ text: 'api' }, {}, { text: 'red' }]] },
    {
      type: 'details',
      summary: 'More',
      blocks: [{ type: 'photo', photo, caption: { text: 'Graph' } }],
    },
  ]
  const words = 'Release\nSee the log (https://ci.test/1)🚀\n1. [x] tag\napi |  | red\nMore\nGraph'

  test('is read as text, also when it is replied to', async () => {
    const stage = await Stage.start()
    await stage.ask(undefined, {}, { rich_message: { blocks } })
    expect(stage.turns[0]?.text).toContain(words)
    expect(stage.turns[0]?.text).toContain('photo')
    const reply_to_message = { message_id: 1, rich_message: { blocks } }
    await stage.ask('why?', {}, { reply_to_message })
    expect(stage.turns[1]?.text).toContain('1. [x] tag')
  })

  test('can hold a command, and can mention the bot in a group', async () => {
    const stage = await Stage.start()
    const rich = (text: string) => ({ rich_message: { blocks: [paragraph(text)] } })
    expect((await stage.ask(undefined, {}, rich('/loop 5m x'))).text).toMatch(/^Loop started/)
    expect((await stage.ask(undefined, group, rich('@LoopBot how is CI?'))).text).toBe('ok')
  })

  test('with only a picture gets the answer that only text is read', async () => {
    const stage = await Stage.start()
    const rich_message = { blocks: [{ type: 'photo', photo }] }
    expect((await stage.ask(undefined, {}, { rich_message })).text).toMatch(/text/)
    expect(stage.turns).toEqual([])
  })
})

test("in a channel's direct messages, each person's topic is a session that gets its ticks", async () => {
  const stage = await Stage.start()
  const place = { chat: CHANNEL_DMS, directTopic: 111 }
  expect(await stage.ask('/loop 1m check', place)).toMatchObject({ directTopic: 111 })
  const other = await stage.ask('/loop status', { ...place, user: 222, directTopic: 222 })
  expect(other).toMatchObject({ directTopic: 222, text: expect.not.stringContaining('check') })
  const tick = stage.next(CHANNEL_DMS)
  await stage.advance(60_000)
  expect(await tick).toMatchObject({ directTopic: 111, text: 'ok' })
  expect(stage.telegram.callsOf('sendChatAction')).toEqual([])
})
