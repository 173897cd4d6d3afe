import { MINUTE } from '@loopgate/engine'
import type { Reading } from '@loopgate/engine/ports/sources'
import { describe, expect, test } from 'vitest'
import { callTool } from '../../conformance/model.ts'
import { startEngine } from '../../support/engine.ts'

const [A, B] = ['https://shop.example/a', 'https://shop.example/b']
const GONE = { failure: 'HTTP 404' }

/** A watch that has made its first read. */
async function start(how: string, first: Record<string, Reading> = {}) {
  const stage = await startEngine()
  const pages = { [A]: { text: 'Sold out' }, [B]: { text: 'Price 1' }, ...first }
  stage.model.otherwise = 'NO_REPLY'
  stage.model.sources.fetch = async (url) => pages[url]
  await stage.say('s', `/loop 5m --now ${how} tell me`)
  await stage.settle()
  const id = (await stage.engine.loops.get('s'))?.id
  const loop = () => stage.engine.loops.get('s', undefined, id)
  const runs = async () => (await stage.engine.loops.history('s', { id })).runs
  const lastChange = async () => (await loop())?.watch?.lastChange?.difference
  return { ...stage, pages, loop, runs, lastChange }
}

describe('an ended watch shows the change that ended it', () => {
  const byTool = async (turn) => {
    await callTool(turn, 'loop_control', { status: 'complete' })
    return 'In stock.'
  }

  test.each([
    ['a marker', '--until "it is in stock"', 'In stock.\nDONE', 'completed'],
    ['loop_control', '', byTool, 'completed'],
    ['--times', '--times 2', 'In stock.', 'times_reached'],
    ['a cancel during the tick', '', undefined, 'canceled'],
  ])('by %s, also once its name is reused', async (_, options, reply, reason) => {
    const { pages, model, pass, say, settle, loop, runs, lastChange } = await start(
      `${options} --watch ${A}`,
    )
    pages[A] = { text: 'In stock' }
    if (reply) model.script(reply)
    else model.hold()
    await pass(5 * MINUTE)
    if (!reply) await say('s', '/loop stop')
    model.releaseAll()
    await settle()
    expect(await say('s', '/loop status')).toContain('+ In stock')
    expect(await say('s', '/loop history')).toContain('+ In stock')
    await say('s', '/loop 1h another')
    await say('s', '/loop stop')
    expect((await loop())?.reason).toBe(reason)
    expect(await lastChange()).toContain('+ In stock')
    expect((await runs())[0].change).toContain('+ In stock')
  })

  test.each([
    ['appears', { [A]: GONE }, { text: 'Tickets' }, /first read.*Tickets/s],
    ['goes', {}, GONE, /down: HTTP 404/],
  ])('a page that %s', async (_, first, then, expected) => {
    const { pages, model, pass, lastChange } = await start(`--watch ${A}`, first)
    await pass(6 * MINUTE)
    pages[A] = then
    model.script('DONE')
    await pass(10 * MINUTE)
    expect(await lastChange()).toMatch(expected)
  })

  test('in its second source, beside a long one in its first', async () => {
    const { pages, model, pass, lastChange } = await start(`--watch ${A} --watch ${B}`)
    Object.assign(pages, { [A]: { text: 'noise '.repeat(500) }, [B]: { text: 'Price 2' } })
    model.script('DONE')
    await pass(5 * MINUTE)
    expect(await lastChange()).toMatch(/\/a:\n.*noise.*\/b:\n.*\+ Price 2/s)
  })
})

test('a failing source says since when, saves nothing, and displaces no change', async () => {
  const { pages, pass, clock, say, loop, runs, lastChange } = await start(
    `--watch ${A} --watch ${B}`,
  )
  pages[A] = { text: 'In stock' }
  await pass(5 * MINUTE)
  pages[B] = GONE
  const since = new Date(clock.now() + 5 * MINUTE).toISOString()
  await pass(20 * MINUTE)
  expect(await loop()).toMatchObject({
    savedTicks: 0,
    watch: { sources: [{ failingSince: null }, { failure: 'HTTP 404', failingSince: since }] },
  })
  expect(await say('s', '/loop status')).toContain(`down: HTTP 404 · since ${since}`)
  const failed = (await runs()).filter(({ startedAt }) => startedAt >= since)
  expect(new Set(failed.map(({ outcome }) => outcome))).toEqual(new Set(['unreadable', 'silent']))
  for (const { unreadable } of failed) expect(unreadable).toEqual([{ name: B, ...GONE }])
  pages[B] = { text: 'Price 1' }
  await pass(5 * MINUTE)
  expect((await loop())?.watch?.sources[1]).toMatchObject({ failure: null, failingSince: null })
  expect(await lastChange()).toContain('+ In stock')
})

test('an ended --on-change loop keeps its call and its change', async () => {
  const { model, say, pass, engine } = await startEngine()
  const calls = [{ tool: 'stock', input: { item: 7 }, readOnly: true, output: 'same' }]
  model.script({ outcome: 'replied', text: 'Sold out.', calls }, 'In stock.\nLOOP_TERMINATE')
  await say('s', '/loop 5m --now --on-change tell me')
  await pass(6 * MINUTE)
  model.page = 'In stock'
  await pass(5 * MINUTE)
  expect(await engine.loops.get('s')).toMatchObject({
    reason: 'completed',
    watch: {
      sources: [{ kind: 'call', name: 'stock {"item":7}' }],
      lastChange: { difference: expect.stringContaining('+ In stock') },
    },
  })
})
