import { expect, test } from 'vitest'
import type { ModelRequest } from '../fakes/model.ts'
import { loopKinds, promptsOf, waitForApproval, watchPage } from './spending.ts'

test('--on-change calls the model for the first slot and for each change, in its slot', async () => {
  const baseline = await watchPage('', 24, [7, 19])
  const watched = await watchPage('--on-change', 24, [7, 19])
  expect(baseline).toMatchObject({ calls: 2 * 24, inTime: 2 })
  expect(watched).toMatchObject({ calls: 2 * 3, inTime: 2 })
  expect(watched.tokens).toBeLessThan(baseline.tokens / 8)
})

const measures = [
  ({ promptTokens }: ModelRequest) => promptTokens,
  ({ body }: ModelRequest) => JSON.stringify(body.messages).length,
  ({ messages }: ModelRequest) => messages.reduce((sum, { text }) => sum + text.length, 0),
]

test.each(Object.keys(loopKinds))('the prompt stays flat in a loop that %s', async (kind) => {
  const prompts = await promptsOf(kind, 25)
  expect(prompts).toHaveLength(16)
  for (const measure of measures) {
    const [tenth, ...later] = prompts.map(measure)
    expect(Math.max(...later) / Number(tenth)).toBeLessThanOrEqual(1.15)
  }
  const reports = prompts.at(-1)?.messages.filter(({ role }) => role === 'assistant')
  expect(reports?.at(-1)?.text).toMatch(kind === 'rarely reports' ? /^Report 23/ : /^Report 24/)
  expect(JSON.stringify(reports)).not.toContain('NO_REPLY')
})

test('a steady loop sees its last three reports whole, and the page behind the last', async () => {
  const { messages = [] } = (await promptsOf('always reports', 15)).at(-1) ?? {}
  const reports = messages.filter(({ text }) => text.startsWith('Report')).map(({ text }) => text)
  expect(reports).toEqual([12, 13, 14].map((n) => loopKinds['always reports']?.reply(n).trim()))
  expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(1)
})

test('a request that waits 12 hours costs nothing, and then runs once', async () => {
  expect(await waitForApproval()).toEqual({ calls: 0, requests: 1, ran: 1 })
})
