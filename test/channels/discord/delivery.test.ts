import { HOUR, MINUTE, SECOND } from '@loopgate/engine'
import { describe, expect, test } from 'vitest'
import { ALICE, BOB, type FakeChannel, GUILD_ID, shown } from '../../fakes/discord.ts'
import { eventually, gate, Stage } from './stage.ts'

const LINES = Array.from({ length: 400 }, (_, n) => `line number ${n}`)
const posts = (channel: FakeChannel) => `/channels/${channel.id}/messages`
const paused = (stage: Stage, channel: FakeChannel) =>
  eventually(async () => expect(await stage.loop(channel)).toMatchObject({ state: 'paused' }))

describe('replies', () => {
  test('a loop reports in its thread and nowhere else, archived and after a restart too', async () => {
    const stage = await Stage.connected()
    const thread = stage.discord.thread(stage.discord.channel())
    await stage.slash(thread, '/loop 1h check CI')
    thread.archived = true
    await stage.restart()
    await stage.advance(HOUR)
    await stage.idle()
    expect(stage.discord.sent.slice(1)).toMatchObject([
      { channelId: thread.id, content: 'All green.' },
    ])
    expect(await stage.loop(thread)).toMatchObject({ state: 'scheduled' })
  })

  test("the model's Markdown is sent as it is, and pings nobody", async () => {
    const stage = await Stage.connected()
    const dm = stage.discord.dm()
    const content = `# News\n**Look**, @everyone <@${BOB.id}> <@&${GUILD_ID}>: https://example.com`
    stage.model = () => content
    stage.discord.write(dm, 'news?')
    await stage.texts(dm, 1)
    expect(stage.discord.sent).toMatchObject([
      { content, pings: false, previewsLinks: false, buttons: [] },
    ])
  })

  test('a long reply that is cut off goes on after a restart, from the part that failed', async () => {
    const stage = await Stage.connected()
    const dm = stage.discord.dm()
    stage.model = () => `\`\`\`log\n${LINES.join('\n')}\n\`\`\``
    const mend = stage.discord.fail({
      on: ({ body }) => Boolean(body.content?.includes('number 300')),
      status: 503,
      times: Infinity,
    })
    stage.discord.write(dm, 'the log, please')
    await stage.discord.until(() =>
      stage.discord.rest.requests.some(({ status }) => status === 503),
    )
    expect(stage.discord.texts(dm)).toHaveLength(2)
    // By now Discord has forgotten the nonces.
    stage.clock.step(HOUR)
    await stage.restart()
    mend()
    await stage.advanceUntil(() => stage.discord.texts(dm).join().includes('number 399'))
    expect(stage.discord.texts(dm).flatMap((part) => part.split('\n').slice(1, -1))).toEqual(LINES)
    expect(stage.turns).toHaveLength(1)
  })

  test.each([{ status: 500 }, { drop: true }])(
    'a message that arrived despite %o shows once',
    async (fault) => {
      const stage = await Stage.connected()
      const dm = stage.discord.dm()
      stage.discord.fail({ on: posts(dm), afterActing: true, times: 2, ...fault })
      stage.discord.write(dm, 'hello')
      const attempts = () =>
        stage.discord.rest.requests.filter(({ route }) => route.includes(posts(dm)))
      await stage.advanceUntil(() => attempts().length === 3)
      await stage.idle()
      expect(stage.discord.texts(dm)).toEqual(['All green.'])
    },
  )

  test.each([50035, 200000])(
    'Markdown refused with %d is sent again as plain text',
    async (code) => {
      const stage = await Stage.connected()
      const dm = stage.discord.dm()
      const text = `[docs](https://example.com) ${'*a*,'.repeat(450)}`
      stage.model = () => text
      stage.discord.fail({ on: posts(dm), status: 400, code })
      stage.discord.write(dm, 'hello')
      await stage.caughtUp()
      expect(stage.discord.texts(dm).map(shown).join('')).toBe(text.replace(' ', ''))
    },
  )

  test('a reply that is refused in any form leaves a notice, and the chat goes on', async () => {
    const stage = await Stage.connected()
    const dm = stage.discord.dm()
    stage.discord.fail({ on: posts(dm), status: 400, code: 200000, times: 2 })
    stage.discord.write(dm, 'hello')
    await stage.texts(dm, 1)
    stage.discord.write(dm, 'again')
    expect(await stage.texts(dm, 2)).toEqual([
      expect.stringContaining('could not be shown'),
      'All green.',
    ])
  })
})

describe('rate limits', () => {
  test('a 429 delays only its chat, for as long as it says, and order holds', async () => {
    const stage = await Stage.connected()
    const [slow, other] = [stage.discord.dm(), stage.discord.dm()]
    stage.model = ({ text }) => `re: ${text}`
    stage.discord.fail({ on: posts(slow), retryAfter: 90 })
    const start = stage.clock.now()
    stage.discord.write(slow, 'one')
    await stage.discord.until(() =>
      stage.discord.rest.requests.some(({ status }) => status === 429),
    )
    stage.discord.write(slow, 'two')
    stage.discord.write(other, 'three')
    expect(await stage.texts(other, 1)).toEqual(['re: three'])
    await stage.advanceUntil(() => stage.discord.texts(slow).length, 10 * SECOND)
    expect(stage.clock.now() - start).toBeGreaterThanOrEqual(90 * SECOND)
    expect(await stage.texts(slow, 2)).toEqual(['re: one', 're: two'])
  })

  test('commands and replies pass a backlog of ticks', async () => {
    const stage = await Stage.connected()
    const { discord } = stage
    const chats = Array.from({ length: 30 }, () => discord.channel())
    await Promise.all(chats.map((chat) => stage.slash(chat, '/loop 5m check CI')))
    const slowly = gate()
    const isTick = ({ body }) => body.content === 'tick'
    discord.fail({ on: isTick, wait: slowly.opened, times: Infinity })
    stage.model = ({ origin }) => (origin === 'loop' ? 'tick' : 'for you')
    await stage.advance(5 * MINUTE)
    await discord.until(() => discord.rest.requests.filter(isTick).length >= 25)

    const dm = discord.dm()
    await stage.slash(dm, '/loop status')
    discord.write(dm, 'hello')
    expect((await stage.texts(dm, 2))[1]).toBe('for you')
    expect(discord.rest.requests.filter(isTick)).toHaveLength(25)
    slowly.open()
    for (const chat of chats) expect((await stage.texts(chat, 2))[1]).toBe('tick')
  })
})

describe('a chat that cannot hear', () => {
  test.each([10003, 10004, 50001, 50013, 50007, 50278, 160005])(
    '%d pauses its loop',
    async (code) => {
      const stage = await Stage.connected()
      const channel = stage.discord.channel()
      await stage.slash(channel, '/loop 5m check CI')
      channel.refuses = code
      await stage.advance(5 * MINUTE)
      await paused(stage, channel)
      await stage.advance(HOUR)
      expect(stage.turns.length).toBeLessThanOrEqual(1)
    },
  )

  test('a deleted thread or channel pauses before a token is spent', async () => {
    const stage = await Stage.connected()
    const { discord } = stage
    const [doomed, kept] = [discord.channel(), discord.channel()]
    const gone = [doomed, discord.thread(doomed), discord.thread(kept)]
    for (const chat of [...gone, kept]) await stage.slash(chat, '/loop 5m check CI')
    discord.delete(gone[2])
    discord.delete(doomed)
    for (const chat of gone) await paused(stage, chat)
    await stage.advance(5 * MINUTE)
    await stage.texts(kept, 2)
    expect(stage.turns).toHaveLength(1)
  })

  test("a kick pauses the server's loops, and an outage does not", async () => {
    const stage = await Stage.connected()
    const channel = stage.discord.channel()
    await stage.slash(channel, '/loop 5m check CI')
    stage.discord.gateway.dispatch('GUILD_DELETE', () => ({ id: GUILD_ID, unavailable: true }))
    await stage.caughtUp()
    expect(await stage.loop(channel)).toMatchObject({ state: 'scheduled' })
    stage.discord.gateway.dispatch('GUILD_DELETE', () => ({ id: GUILD_ID }))
    await paused(stage, channel)
  })

  test('a loop pauses when its creator is no longer allowed', async () => {
    const stage = await Stage.connected()
    const channel = stage.discord.channel()
    await stage.slash(channel, '/loop 5m check CI', BOB)
    await stage.restart({ allowedUsers: [ALICE.id] })
    await stage.advance(5 * MINUTE)
    await paused(stage, channel)
    expect(stage.turns).toEqual([])
  })

  test("a request from a member's direct chat is answered in the admin's", async () => {
    const stage = await Stage.connected()
    const [bobs, alices] = [stage.discord.dmWith(BOB.id), stage.discord.dmWith(ALICE.id)]
    const call = { tool: 'shell', input: { command: 'deploy' } }
    stage.model = (turn) => (turn.resume ? 'Deployed.' : { outcome: 'parked', call, state: {} })
    await stage.slash(bobs, '/loop 1h --now deploy', BOB)
    const [request = ''] = await stage.texts(alices, 1)
    const approve = `loopgate:approve:${/\((\w+)\)/.exec(request)?.[1]}`
    expect((await stage.press(bobs, approve, BOB)).content).toMatch(/^Error: Only an admin/)
    expect((await stage.press(alices, approve)).content).toMatch(/^Approved/)
    await stage.idle()
    expect(stage.discord.texts(bobs).at(-1)).toBe('Deployed.')
  })

  test('a token that was reset is tried once a minute at most, and loses no reply', async () => {
    const stage = await Stage.connected()
    const { discord } = stage
    const dm = discord.dm()
    const refusals = () =>
      discord.rest.requests.filter((r) => r.status === 401 && r.route.includes(posts(dm)))
    discord.fail({ on: posts(dm), status: 401 })
    const start = stage.clock.now()
    discord.write(dm, 'hello')
    await stage.advanceUntil(() => discord.texts(dm).length, 5 * SECOND)
    expect(refusals()).toHaveLength(1)
    expect(stage.clock.now() - start).toBeGreaterThanOrEqual(MINUTE)
    expect(stage.problems().join()).toContain('DISCORD_BOT_TOKEN')
  })
})
