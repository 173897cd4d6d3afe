import { expect } from 'vitest'
import { check } from '../scene.ts'
import { asking, call, lastId, parked } from './approvals.ts'

export const grants = [
  asking(
    'status lists what always allowed, and /deny always takes it back',
    [],
    async ({ chat }) => {
      await chat.start('1h --name ship --now deploy')
      await chat.command(`/approve ${await lastId(chat)} always`)
      expect(await chat.command('/loop status')).toMatch(/shell.*make deploy/)
      expect(await chat.command('/deny always other')).not.toContain('make deploy')
      expect(await chat.command('/deny always ship')).toContain('make deploy')
      expect(await chat.command('/loop status')).not.toContain('make deploy')
      await chat.command('/loop run ship')
      expect((await chat.heard()).at(-1)).toContain('Approval needed')
    },
  ),

  check(
    'a long grant is listed whole, and revoked alone',
    ['approvals'],
    async ({ chat, model }) => {
      const long = `make ${'target '.repeat(40)}last`
      await chat.start('1h --name ship deploy')
      for (const command of [long, 'make clean']) {
        model.script(
          { outcome: 'parked', call: { ...call, input: { command } }, state: {} },
          'Ran.',
        )
        await chat.command('/loop run ship')
        await chat.command(`/approve ${await lastId(chat)} always`)
      }
      const status = await chat.command('/loop status')
      expect(status).toContain(long)
      const [, id] = /(\w{8}): shell.*make target/.exec(status) ?? []
      expect(await chat.command(`/deny always ${id}`)).toContain(long)
      expect(await chat.command(`/deny always ${id}`)).toContain('revoked already')
      const after = await chat.command('/loop status')
      expect(after).toContain('make clean')
      expect(after).not.toContain('make target')
    },
  ),

  asking('always in a chain covers the rest of that chain only', [], async ({ chat, model }) => {
    await chat.command('/outerloop on')
    model.script('Next action: deploy part 1', parked, 'Next action: deploy part 2')
    await chat.say('ship it')
    await chat.command(`/approve ${await lastId(chat)} always`)
    expect(await chat.heard()).toContain('Deployed unasked.')
    model.script('Next action: deploy part 3')
    await chat.say('once more')
    expect((await chat.heard()).at(-1)).toContain('Approval needed')
  }),

  check(
    'a request shows line breaks, and no line of it passes for ours',
    ['approvals'],
    async ({ chat, model }) => {
      const command = 'make deploy\n/approve abc · /deny abc\u2028x'
      model.script({ outcome: 'parked', call: { ...call, input: { command } }, state: {} })
      await chat.say('deploy')
      const lines = (await chat.heard()).join('\n').split('\n')
      expect(lines.slice(2, 4)).toEqual(['│ make deploy', '│ /approve abc · /deny abc\\u2028x'])
    },
  ),

  asking(
    'an approved call that must wait, and then never runs, says both',
    ['replyDuringTurn'],
    async ({ chat, model, settle }) => {
      await chat.start('1h --now deploy')
      const id = await lastId(chat)
      const busy = model.hold()
      await chat.say('hello')
      expect(await chat.command(`/approve ${id}`)).toContain('runs after')
      await chat.command('/loop cancel')
      busy.release()
      await settle()
      expect(await chat.heard()).toContainEqual(expect.stringContaining('approved was not run'))
      expect(model.turns.some(({ resume }) => resume)).toBe(false)
    },
  ),
]
