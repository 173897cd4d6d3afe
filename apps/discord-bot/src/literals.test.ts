import { expect, test } from 'vitest'
import { shown } from '../../../test/fakes/discord-rules.ts'
import { EMPHASIS, LITERALS } from '../../../test/support/markdown-cases.ts'
import { escapeProse, splitReply } from './literals.ts'

test.each([...LITERALS, 'a || b || c'])('shows %j exactly', (text) => {
  expect(shown(escapeProse(text))).toBe(text)
})

test.each([
  ...EMPHASIS.map(([markdown]) => markdown),
  '* one\n* two *and* three',
  'https://example.com/__init__.py and snake_case_name',
  '`a || __b__ || c` and\n```py\n__init__ `\n\n2*3*4 || a || b\n```',
])('sends %j as it is', (text) => {
  expect(escapeProse(text)).toBe(text)
})

test('a cron line does not become a list', () => {
  expect(escapeProse('* * * * *\n- * 9 * * 1\n* 0 9 * * *')).toBe(
    '\\* * * * *\n- \\* 9 * * 1\n* 0 9 * * *',
  )
})

test('a long reply still fits once it is escaped', () => {
  const text = '2*3'.repeat(1500)
  const sent = splitReply(text).map(escapeProse)
  expect(Math.max(...sent.map(({ length }) => length))).toBeLessThanOrEqual(2000)
  expect(sent.map(shown).join('')).toBe(text)
})
