import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { coalesce } from './coalesce.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

function taskOf(ms: number) {
  const starts: number[] = []
  const runner = coalesce(() => {
    starts.push(performance.now())
    return new Promise((resolve) => setTimeout(resolve, ms))
  }, 1000)
  return { starts, runner }
}

test.each([
  { tookMs: 10, starts: [0, 1010, 2020, 3030] },
  { tookMs: 500, starts: [0, 2500, 5000] },
])('3,000 requests for a task of $tookMs ms start it at $starts', async ({ tookMs, starts }) => {
  const task = taskOf(tookMs)
  for (let ms = 0; ms < 3000; ms++) {
    task.runner.soon()
    await vi.advanceTimersByTimeAsync(1)
  }
  await vi.advanceTimersByTimeAsync(60_000)
  expect(task.starts).toEqual(starts)
})

test('an urgent request skips the rest, but never overlaps a run', async () => {
  const { starts, runner } = taskOf(100)
  runner.soon()
  runner.now()
  runner.soon()
  await vi.advanceTimersByTimeAsync(300)
  runner.now()
  await vi.advanceTimersByTimeAsync(60_000)
  expect(starts).toEqual([0, 100, 300])
})

test('nothing runs after a stop', async () => {
  const { starts, runner } = taskOf(100)
  runner.soon()
  runner.soon()
  runner.stop()
  runner.now()
  await vi.advanceTimersByTimeAsync(60_000)
  expect(starts).toEqual([0])
})
