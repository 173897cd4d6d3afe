// Every later release must pass this on the files in v2-phases/ and v3-phases/, which never change.
import { fileURLToPath } from 'node:url'
import { MINUTE, type Turn } from '@loopgate/engine'
import { describe, expect, onTestFinished } from 'vitest'
import { temporaryFolder } from '../support/temporary.ts'
import { fromEachSample } from './samples.ts'
import { openPhases } from './scene-v2-phases.ts'

describe.each(['v2-phases', 'v3-phases'])('%s goes on from every phase', (name) =>
  fromEachSample(fileURLToPath(new URL(name, import.meta.url)), async (url) => {
    const turns: Turn[] = []
    const { engine, clock, errors, heard, settle, send, requestIn } = await openPhases(
      url,
      temporaryFolder(),
      async (turn) => {
        turns.push(turn)
        return { outcome: 'replied', text: turn.loop ? 'Green.' : 'It builds.\nNext action: none' }
      },
      async () => ({ exitCode: 0, ending: 'Exit code 0', output: '', hasStdout: false }),
    )
    onTestFinished(() => engine.stop())
    const turnsIn = (chat: string) => turns.filter(({ sessionId }) => sessionId === chat)
    const stateOf = async (chat: string) => {
      const loop = await engine.loops.get(chat)
      return loop?.reason ?? loop?.state
    }
    const metGoals = () =>
      Object.keys(heard).filter((chat) => heard[chat]?.some((text) => text.startsWith('Goal met')))
    await clock.advance(MINUTE, settle)

    const stored = {
      'loop-scheduled': 'scheduled',
      'loop-retrying': 'scheduled',
      'loop-running': 'running',
      'loop-paused': 'paused_by_user',
      'loop-ended': 'canceled',
      'loop-parked': 'awaiting_approval',
      'loop-asking': 'awaiting_approval',
      gone: 'chat_gone',
    }
    for (const [chat, state] of Object.entries(stored))
      expect(await stateOf(chat), chat).toBe(state)
    expect((await engine.loops.list({ state: 'ended' })).loops).toMatchObject([
      { state: 'terminated' },
    ])

    await engine.start()
    await clock.advance(1000, settle)
    await expect
      .poll(() => metGoals().sort())
      .toEqual(['goal-checking', 'goal-due', 'goal-running'])
    expect(turnsIn('goal-checking')).toEqual([])
    expect(turnsIn('user-running').map(({ text }) => text)).toEqual(['second'])
    expect(heard['loop-asking']?.[0]).toContain('expired')

    for (const chat of ['loop-parked', 'goal-parked', 'user-parked'])
      await send(chat, `/approve ${await requestIn(chat)}`)
    for (const chat of ['loop-answered', 'loop-parked', 'goal-parked', 'user-parked'])
      await expect
        .poll(() => turnsIn(chat)[0]?.resume)
        .toEqual({ state: `state of ${chat}`, approved: true })

    await clock.advance(10 * MINUTE, settle)
    // The reply to its user's message was lost, so nothing has declared a next step.
    expect(heard['goal-steered']?.at(-1)).toMatch(/^Goal on hold/)
    await send('goal-steered', '/outerloop resume')
    await expect.poll(() => metGoals()).toHaveLength(7)
    expect(turnsIn('goal-on-hold')).toEqual([])
    expect(turnsIn('goal-steered')).toMatchObject([
      { text: expect.stringContaining('last message') },
    ])
    expect((await engine.loops.history('loop-retrying')).runs).toMatchObject([
      { outcome: 'ok', lateMs: MINUTE },
      { outcome: 'failed' },
    ])
    for (const phase of ['scheduled', 'running', 'parked', 'answered', 'asking'])
      expect(heard[`loop-${phase}`]?.at(-1), phase).toMatch(/Green|same reply/)
    expect(['loop-paused', 'loop-ended', 'gone'].flatMap(turnsIn)).toEqual([])

    await send('goal-on-hold', 'use port 80')
    await expect.poll(() => metGoals()).toHaveLength(8)
    expect(errors).toEqual([])
  }),
)
