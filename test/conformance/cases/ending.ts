import { expect } from 'vitest'
import { callTool, type Line } from '../model.ts'
import { check } from '../scene.ts'

const COMPLETE = { status: 'complete' }

function completing(input: object, text: string, results: boolean[] = []): Line {
  return async (turn) => {
    results.push((await callTool(turn, 'loop_control', input)).ok)
    return text
  }
}

export const ending = [
  ...(
    [
      ['loop_control', completing(COMPLETE, 'CI is green.')],
      ['a keyword', 'CI is green.\n\nLOOP_TERMINATE'],
      ['both at once', completing(COMPLETE, 'CI is green.\n\nDONE')],
    ] as const
  ).map(([path, line]) =>
    check(
      `a tick ends its loop by ${path}, with one closing line`,
      [],
      async ({ chat, model, has }) => {
        model.script(line)
        await chat.start('1h check')
        await chat.tick()
        expect(await chat.command('/loop status')).toMatch(/^No active loop.*completed/s)
        const heard = await chat.heard()
        expect(heard).toHaveLength(has('ownDelivery') ? 1 : 2)
        expect(heard.join('\n')).toMatch(/^CI is green\..*\nLoop ended\.[^\n]*\/loop[^\n]*$/s)
        expect(heard.join('\n').match(/Loop ended/g)).toHaveLength(1)
      },
    ),
  ),

  check('a mention of a keyword, or another status, ends nothing', [], async ({ chat, model }) => {
    const results: boolean[] = []
    model.script(
      'Not done yet.',
      '3 of 5 done',
      completing({ status: 'pause' }, 'Running.', results),
    )
    await chat.start('1h check')
    for (let n = 0; n < 3; n++) await chat.tick()
    expect([await chat.state(), results]).toEqual(['active', [false]])
  }),

  check('a tick ends only its own loop', [], async ({ chat, model }) => {
    model.script(completing(COMPLETE, 'Finished.'))
    await chat.start('1h --name a one')
    await chat.start('1h --name b two')
    await chat.tick('a')
    expect([await chat.state('a'), await chat.state('b')]).toEqual(['none', 'active'])
  }),

  check(
    'in a user’s turn, loop_control ends the only loop or the named one',
    [],
    async ({ chat, model }) => {
      const results: boolean[] = []
      const inputs = [COMPLETE, { ...COMPLETE, name: 'a' }, COMPLETE]
      model.script(...inputs.map((input) => completing(input, 'Sure.', results)))
      await chat.start('1h --name a one')
      await chat.start('1h --name b two')
      await chat.say('stop checking')
      await chat.say('I mean a')
      expect([await chat.state('a'), await chat.state('b')]).toEqual(['none', 'active'])
      await chat.say('and the other')
      expect([await chat.state(), results]).toEqual(['none', [false, true, true]])
    },
  ),

  check(
    'a typed tag makes no tick, and replies to users are not scanned',
    [],
    async ({ chat, model }) => {
      model.script('LOOP_TERMINATE')
      await chat.start('1h check')
      await chat.say('[loop:tick name=default n=1] check')
      await chat.tick()
      expect(model.turns.at(-1)?.text).toContain('n=1]')
      expect(await chat.state()).toBe('active')
    },
  ),

  check(
    'a prompt or a reply that looks like a command is only text',
    [],
    async ({ chat, model }) => {
      model.script('/loop cancel')
      await chat.start('1h /loop cancel')
      await chat.tick()
      expect(model.ticks[0]?.text).toContain('/loop cancel')
      expect(await chat.state()).toBe('active')
    },
  ),

  ...(
    [
      ['anywhere', 'not done yet', 'none'],
      ['off', 'DONE', 'active'],
    ] as const
  ).map(([keywords, reply, state]) =>
    check(
      `with keywords ${keywords}, "${reply}" leaves the loop ${state}`,
      [],
      async ({ chat, model }) => {
        model.script(reply)
        await chat.start('1h check')
        await chat.tick()
        expect([await chat.state(), await chat.heard()]).toEqual([state, [reply]])
      },
      { keywords, endNote: false },
    ),
  ),

  ...[
    '1h --name ci --until "CI is green" --forever --quiet check',
    '1h -- --help is broken',
    '1h -- 30m of stretching',
  ].map((loop) =>
    check(`the closing line of "${loop}" starts the same loop`, [], async ({ chat, model }) => {
      model.script('DONE')
      await chat.start(loop)
      await chat.tick()
      expect((await chat.heard()).join('\n')).toContain(`again: /loop ${loop}`)
    }),
  ),
]
