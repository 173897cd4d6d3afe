import { expect, test } from 'vitest'
import { sentence, span } from './format.ts'

test.each([
  [-5, '0s'],
  [1, '1s'],
  [59_001, '1m 00s'],
  [245_000, '4m 05s'],
  [3_600_000, '1h 00m'],
  [366 * 86_400_000, '366d 00h'],
])('%d ms is %s', (ms, text) => expect(span(ms)).toBe(text))

test('only a bare code loses its underscores', () => {
  expect(sentence('no_progress')).toBe('No progress')
  expect(sentence('the request to run web_fetch lapsed')).toBe(
    'The request to run web_fetch lapsed',
  )
})
