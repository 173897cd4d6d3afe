import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inert } from './inert.ts'
import { table } from './table.ts'

test('escape sequences are spelled out, and ordinary text is kept', () => {
  expect(inert('a\x1b[2J\x9b1m\rb\u202e')).toBe('a\\u001b[2J\\u009b1m\\u000db\\u202e')
  expect(inert('é 中文 👩‍💻\tx\r\ny')).toBe('é 中文 👩‍💻\tx\ny')
})

test('inert JSON holds no control character and reads back the same', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.nat(0xff).map((n) => String.fromCharCode(n)) }), (text) => {
      const json = inert(JSON.stringify(text))
      expect(json).not.toMatch(/\p{Cc}/u)
      expect(JSON.parse(json)).toBe(text)
    }),
    { seed: 1 },
  )
})

test('a table lines up wide characters and keeps a row on one line', () => {
  const rows = [
    ['中文', 'one\ntwo'],
    ['a', 'x'.repeat(100)],
  ]
  expect(table(['ID', 'TEXT'], rows).split('\n')).toEqual([
    'ID    TEXT',
    '中文  one two',
    `a     ${'x'.repeat(59)}…`,
  ])
})
