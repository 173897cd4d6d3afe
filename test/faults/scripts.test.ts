import { expect, test } from 'vitest'
import { continuationText } from '../../packages/engine/src/core/chains/prompt.ts'
import { readPrompt, SCRIPTS } from './scripts.ts'

const request = SCRIPTS.wait.text('wait1 in web-1', 'wait1', '')

test('the model waits when a user asks for a build', () => {
  expect(readPrompt(request, [])).toMatchObject({ subject: 'wait1', waits: true })
})

test.each([false, true])('a continuation starts no second wait (request restated: %s)', (again) => {
  const step = { n: 1, action: 'inspect wait1 in web-1', waitMs: 10_000 }
  const text = continuationText({ id: 'c', request, iterations: [step] }, step, again)
  expect(text.includes(request)).toBe(again)
  expect(readPrompt(text, [])).toMatchObject({ subject: 'wait1', n: 1, waits: undefined })
})
