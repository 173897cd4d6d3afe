import { MINUTE } from '@loopgate/engine'
import { expect } from 'vitest'
import { check } from '../scene.ts'

export const editing = [
  check('an edit changes only what it names, and keeps the counts', [], async ({ chat, model }) => {
    await chat.start('1h --name ci --times 5 check CI')
    await chat.tick()
    const edited = await chat.command('/loop edit CI 2h')
    expect(edited).toMatch(/^Loop edited — interval: 2h, prompt: "check CI".*1 tick,.*5 ticks/s)
    await chat.command('/loop edit ci check the deploy')
    await chat.tick()
    expect(model.ticks[1]?.text).toContain('name=ci n=2]\ncheck the deploy')
    expect(await chat.command('/loop status')).toContain('interval: 2h')
  }),

  check('a new period keeps the window, and a new time the days', [], async ({ chat }) => {
    await chat.start('1h --name ci --between 9:00-11:00 --days mon,wed check CI')
    const edit = (words: string) => chat.command(`/loop edit ${words}`)
    expect(await edit('ci 30m')).toMatch(/every 30 minutes.*09:00 and 11:00.*Wednesday/)
    expect(await edit('ci 2h on weekends')).toMatch(/every 2 hours.*09:00 and 11:00.*(Sat|weekend)/)
    expect(await edit('ci --between 0:00-24:00 --days all')).toContain('every 2 hours (UTC) ·')
    await chat.start('weekdays 9am --name news read')
    expect(await edit('news 10:30am')).toContain('cron: 30 10 * * 1-5')
    expect(await edit('news at 8am Tokyo time')).toMatch(/cron: 0 8 \* \* 1-5.*Asia\/Tokyo/s)
    expect(await edit('news once at 8am')).toMatch(/^Loop edited — once: /)
  }),

  check("new days replace a routine's own, and a new time keeps a date", [], async ({ chat }) => {
    await chat.start('weekdays 9am --name news read')
    expect(await chat.command('/loop edit news --days mon-sat')).toContain('cron: 0 9 * * 1-6')
    await chat.start('2033-01-15 09:00 --name tax file it')
    const edited = await chat.command('/loop edit tax 10:30')
    expect(edited).toContain('once: 2033-01-15 10:30')
  }),

  check(
    'an edited one-shot and an edited window survive a crash',
    ['manualClock'],
    async ({ chat, pass, restart }) => {
      await chat.start('remind me in 1m to call')
      await chat.start('1h --name tea --between 8:04-8:06 --say tea')
      await chat.command('/loop edit reminder in 3m call the bank')
      await chat.command('/loop edit tea 2m')
      await restart('crash')
      await pass(10 * MINUTE)
      const texts = (await chat.heard()).map((text) => /call the bank$|tea$/.exec(text)?.[0])
      expect(texts).toEqual(['call the bank', 'tea', 'tea'])
    },
  ),

  check('an edit that cannot be changes nothing', [], async ({ chat }) => {
    await chat.start('1h --name ci check CI')
    await chat.start('1h --name news read')
    await chat.tick('ci')
    for (const words of ['0m new prompt', '--name news', '--times 1', '--for 1m'])
      expect(await chat.command(`/loop edit ci ${words}`)).toMatch(/^Error: /)
    expect(await chat.command('/loop edit cj 10m')).toMatch(/^Usage: .*"cj".*ci, news/s)
    expect(await chat.command('/loop status ci')).toContain('interval: 1h, prompt: "check CI"')
    await chat.start('Edit the draft every 2h')
  }),

  check(
    "an edit's schedule and --for count from then",
    ['manualClock'],
    async ({ chat, model, pass }) => {
      await chat.start('1h check')
      await pass(10 * MINUTE)
      await chat.command('/loop edit default 1m --for 2m')
      await pass(5 * MINUTE)
      expect([model.ticks.length, await chat.state()]).toEqual([2, 'none'])
    },
  ),

  check('only a new prompt drops the grants', ['approvals'], async ({ chat, model }) => {
    const call = { tool: 'shell', input: { command: 'make' } }
    model.script({ outcome: 'parked', call, state: {} })
    await chat.start('1h --now build')
    await chat.command(`/approve ${/\/deny (\w+)/.exec((await chat.heard()).join())?.[1]} always`)
    const granted = []
    for (const words of ['2h', 'clean up']) {
      await chat.command(`/loop edit default ${words}`)
      await chat.tick()
      granted.push(model.ticks.at(-1)?.isGranted?.(call))
    }
    expect(granted).toEqual([true, false])
  }),

  check(
    "a chat's zone reaches its schedules and status",
    ['manualClock'],
    async ({ chat, otherChat }) => {
      expect(await chat.command('/loop timezone asia/tokyo')).toMatch(
        /^Time zone set to Asia\/Tokyo/,
      )
      expect(await chat.command('/loop timezone Mars/Base')).toMatch(/^Error: .*zone/)
      expect(await chat.command('/loop daily 18:00 look')).toContain('18:00 Asia/Tokyo (in 1h)')
      await chat.start('30m look')
      expect(await chat.command('/loop status')).toContain('17:30 Asia/Tokyo')
      expect(await otherChat.command('/loop timezone')).toMatch(/^Time zone: UTC/)
    },
  ),

  check("a turn has its loop's zone, or else the chat's", ['ownAgent'], async ({ chat, model }) => {
    await chat.command('/loop timezone Europe/Berlin')
    await chat.say('hello')
    for (const words of ['1h', 'daily 01:00 --tz Asia/Tokyo', '1h --tz Asia/Seoul'])
      await chat.start(`${words} --now look`)
    expect(model.turns.map(({ timezone }) => timezone)).toEqual([
      'Europe/Berlin',
      'Europe/Berlin',
      'Asia/Tokyo',
      'Asia/Seoul',
    ])
  }),

  check(
    'a stop hint stops one loop, and ending several lists their commands',
    [],
    async ({ chat }) => {
      await chat.start('1h --name ci check CI')
      await chat.start('2h --name news read')
      const hint = /Stop it with (.*)/.exec(await chat.command('/loop 3h look'))?.[1]
      await chat.command(hint ?? '')
      expect((await chat.command('/loop stop')).split('\n').slice(-3)).toEqual([
        'To start them again:',
        '/loop 1h --name ci check CI',
        '/loop 2h --name news read',
      ])
    },
  ),

  check('/new lists the commands of the loops that it ends', ['ownAgent'], async ({ chat }) => {
    const words = `1h --name ci check${' each job'.repeat(30)}`
    await chat.start(words)
    expect(await chat.command('/new')).toContain(`\n/loop ${words}`)
  }),
]
