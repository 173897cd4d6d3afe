import { expect, test } from 'vitest'
import { ManualClock } from '../../../../test/support/manual-clock.ts'
import { Pacer } from './pacer.ts'

test('a thousand sends stay within 30 in any second, and near it', async () => {
  const clock = new ManualClock(0)
  const pacer = new Pacer(clock)
  const times: number[] = []
  for (let n = 0; n < 1000; n += 1) pacer.turn(false).then(() => times.push(clock.now()))
  await clock.advance(37_000)
  expect(times).toHaveLength(1000)
  expect(Math.min(...times.slice(30).map((at, n) => at - (times[n] ?? 0)))).toBeGreaterThan(1000)
  expect(clock.pendingTimers).toBe(0)
})

test('an urgent send goes first, an aborted one leaves, and a clock set back stalls none', async () => {
  const clock = new ManualClock()
  const pacer = new Pacer(clock)
  const order: string[] = []
  const leaving = new AbortController()
  for (const name of 'abcde') pacer.turn(false).then(() => order.push(name))
  pacer.turn(false, leaving.signal).then(() => order.push('aborted'))
  pacer.turn(true).then(() => order.push('urgent'))
  leaving.abort()
  clock.step(-3_600_000)
  await clock.advance(200)
  expect(order).toEqual(['a', 'b', 'c', 'aborted', 'urgent', 'd', 'e'])
})
