import { MINUTE, SECOND } from '@loopgate/engine'
import { expect } from 'vitest'
import { callTool } from '../model.ts'
import { check } from '../scene.ts'

export const sessions = [
  check(
    'a command is answered during a running turn',
    ['replyDuringTurn'],
    async ({ chat, model }) => {
      const slow = model.hold()
      await chat.say('think hard')
      await chat.start('1h check')
      expect(await chat.state()).toBe('active')
      expect([slow.turn?.signal.aborted, model.held]).toEqual([false, 1])
    },
  ),

  check(
    'messages go first, then a continuation, then a tick',
    ['manualClock', 'ownAgent'],
    async ({ chat, model, pass, settle }) => {
      await chat.command('/outerloop on')
      await chat.start('5s check')
      const slow = model.hold()
      model.script('Noted.', 'Next action: run the tests')
      await chat.say('one')
      await pass(6 * SECOND)
      await chat.say('two')
      await chat.say('three')
      expect(model.turns).toHaveLength(1)
      slow.release()
      await settle()
      expect(model.turns.map(({ origin, text }) => (origin === 'user' ? text : origin))).toEqual([
        'one',
        'two',
        'three',
        'continuation',
        'loop',
      ])
    },
  ),

  check(
    'a busy session holds up no other',
    ['replyDuringTurn'],
    async ({ chat, otherChat, model }) => {
      model.hold()
      await chat.say('think hard')
      await otherChat.start('1h check')
      await otherChat.tick()
      expect(await otherChat.heard()).toEqual(['reply 2'])
    },
  ),

  check('cancel aborts the running tick', [], async ({ chat, model, turnsReach }) => {
    const slow = model.hold()
    await chat.start('1h --now check')
    await turnsReach(1)
    expect(await chat.command('/loop cancel')).toMatch(/^Loop canceled\./)
    expect(slow.turn?.signal.aborted).toBe(true)
    expect([await chat.state(), await chat.heard()]).toEqual(['none', []])
  }),

  check(
    'a waiting tick of a canceled loop never starts',
    ['manualClock', 'ownAgent'],
    async ({ chat, model, pass }) => {
      const slow = model.hold()
      await chat.say('think hard')
      await chat.start('1s check')
      await pass(3 * SECOND)
      await chat.command('/loop cancel')
      slow.release()
      await pass(MINUTE)
      expect(model.ticks).toEqual([])
    },
  ),

  check(
    'a late result cannot touch the loop that replaced its own',
    ['replyDuringTurn', 'ownDelivery'],
    async ({ chat, model, settle }) => {
      const late = model.hold({ deaf: true })
      await chat.start('1h --now old task')
      await chat.start('1h new task')
      const result =
        late.turn && (await callTool(late.turn, 'loop_control', { status: 'complete' }))
      late.release('DONE')
      await settle()
      expect([result?.ok, await chat.state(), await chat.heard()]).toEqual([false, 'active', []])
    },
  ),

  check('/stop aborts the turn and pauses the loops', ['ownAgent'], async ({ chat, model }) => {
    await chat.start('1h check')
    const slow = model.hold()
    await chat.say('think hard')
    await chat.command('/stop')
    expect([slow.turn?.signal.aborted, await chat.state()]).toEqual([true, 'paused'])
  }),

  check('a waiting message outlasts /stop but not /new', ['ownAgent'], async ({ chat, model }) => {
    model.hold()
    model.hold()
    for (const text of ['one', 'two', 'three']) await chat.say(text)
    expect(await chat.command('/stop')).toContain('2 waiting messages will still be answered')
    expect(await chat.command('/new')).toContain('Dropped 1 waiting message')
    await chat.say('four')
    expect(model.turns.map(({ text }) => text)).toEqual(['one', 'two', 'four'])
  }),

  check(
    'a tick has the history, until /new ends the loops and clears it',
    ['ownAgent'],
    async ({ chat, model }) => {
      model.otherwise = async (turn) =>
        JSON.stringify(await turn.history?.()).includes('teal') ? 'known' : 'unknown'
      await chat.say('my colour is teal')
      await chat.start('1h check')
      await chat.tick()
      expect(await chat.command('/new')).toMatch(/loop/i)
      await chat.say('my colour?')
      expect([await chat.state(), await chat.heard()]).toEqual([
        'none',
        ['unknown', 'known', 'unknown'],
      ])
    },
  ),

  check(
    'a stranger starts, stops and interrupts nothing',
    ['strangers', 'replyDuringTurn'],
    async ({ chat, model }) => {
      await chat.command('/outerloop on')
      await chat.start('1h mine')
      model.script('Next action: run the tests')
      const continuation = model.hold()
      await chat.say('fix it')
      for (const text of [
        'hello',
        '/loop cancel',
        '/loop 1h --now theirs',
        '/outerloop off',
        '/stop',
      ]) {
        await chat.sayAsStranger(text)
      }
      expect(await chat.command('/loop status')).toMatch(
        /^Loop active — interval: 1h, prompt: "mine"/,
      )
      expect(continuation.turn?.signal.aborted).toBe(false)
      continuation.release('Next action: update the changelog')
      expect(await chat.command('/outerloop')).toContain('enabled=true')
      expect(model.turns.map(({ origin }) => origin)).toEqual([
        'user',
        'continuation',
        'continuation',
      ])
    },
  ),
]
