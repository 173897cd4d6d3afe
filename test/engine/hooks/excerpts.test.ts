import { MINUTE } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { onEachDatabase, sql } from '../../support/databases.ts'
import { startStage } from './stage.ts'

onEachDatabase((create) => {
  test('events are listed while they wait, then with their tick, and go with the session', async () => {
    const url = await create()
    const { start, post, say, pass, engine } = await startStage({ url, secrets: ['hunter2-key'] })
    const path = await start('--hook look')
    await say('s', '/loop pause')
    await post(path, 'parcel 0 hunter2-key', { 'x-github-event': 'push' })
    for (let n = 1; n < 25; n++) await post(path, `parcel ${n} ${'x'.repeat(30_000)}`)

    const first = await engine.loops.events('s', { limit: 20 })
    const second = await engine.loops.events('s', { cursor: first.next })
    expect([first.events.length, second.events.length, second.next]).toEqual([20, 5, null])
    expect(first.events[0].name).toBe('push')
    expect(second.events[0]).toMatchObject({
      length: 30_010,
      text: expect.stringMatching(/^parcel 20/),
    })
    await expect(engine.loops.events('s', { cursor: 'x' })).rejects.toThrow('cursor')

    await say('s', '/loop resume')
    await pass(MINUTE)
    const [{ events, eventExcerpts }] = (await engine.loops.history('s')).runs
    expect([events, eventExcerpts.length]).toEqual([25, 20])
    expect(eventExcerpts[19].text).toMatch(/^parcel 19/)
    expect(eventExcerpts.map(({ text }) => text).join('').length).toBeLessThanOrEqual(8000)
    expect(JSON.stringify([first, eventExcerpts])).not.toContain('hunter2')
    expect(await engine.loops.events('s', { cursor: first.next })).toEqual({
      events: [],
      next: null,
    })

    const stored = () => sql(url, "select id from loopgate_journal where data like '%parcel%'")
    expect(await stored()).toHaveLength(1)
    await engine.sessions.erase('s')
    expect(await stored()).toEqual([])
  })
})

test('a tick with no model call keeps the lines that it sent', async () => {
  const { start, post, pass, engine } = await startStage()
  await post(await start('--hook --say News'), { status: 'failed' })
  await pass(MINUTE)
  expect((await engine.loops.history('s')).runs).toMatchObject([
    { events: 1, eventExcerpts: [{ text: 'status: failed' }] },
  ])
})
