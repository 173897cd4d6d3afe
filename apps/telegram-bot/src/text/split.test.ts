import fc from 'fast-check'
import type { MessageEntity } from 'grammy/types'
import { expect, test } from 'vitest'
import { checkEntities, pingsIn } from '../../../../test/fakes/telegram-rules.ts'
import { type Formatted, literal } from './formatted.ts'
import { renderMarkdown } from './markdown.ts'
import { split } from './split.ts'

const SYNTAX = ['**', '*', '~~', '`', '\n```js\n', '\n```\n', '\n> ', '\n- ', '\n# ', '[', '|']
const WORDS = ['word', ' ', '\n', '\n\n', '😀', '👩‍👩‍👧', 'e\u0301', '中文', '\ud83d', ' @ada ']
const LINKS = ['](https://example.com/a)', '](tg://user?id=1)', ' [a b](https://example.com) ']
const piece = fc
  .tuple(
    fc.constantFrom(...SYNTAX, ...WORDS, ...WORDS, ...LINKS),
    fc.constantFrom(1, 1, 1, 1, 2, 40),
  )
  .map(([text, times]) => text.repeat(times))
const markdown = fc.array(piece, { maxLength: 120, size: 'max' }).map((pieces) => pieces.join(''))

/** For each UTF-16 unit, the entities that cover it. */
function coverage({ text, entities }: Formatted): string[] {
  const covers: string[] = Array(text.length).fill('')
  for (const { offset, length, ...mark } of entities) {
    for (let at = offset; at < offset + length; at += 1) covers[at] += Object.values(mark).join()
  }
  return covers
}

test('splitting loses and reorders nothing, cuts no pair or code, and keeps the limits', () => {
  const property = fc.property(markdown, fc.constantFrom(8, 50, 300, 4096), (source, limit) => {
    const whole = renderMarkdown(source)
    const parts = split(whole, limit)
    expect(parts.map(({ text }) => text).join('')).toBe(whole.text)
    expect(parts.flatMap(coverage).join('|')).toBe(coverage(whole).join('|'))
    const unbroken = ({ type, length }: MessageEntity) =>
      (type === 'pre' || type === 'code') && length <= limit
    const blocks = whole.entities.filter(unbroken)
    let cut = 0
    for (const { text, entities } of parts) {
      cut += text.length
      expect(text.length > 0 && text.length <= limit && text.isWellFormed()).toBe(true)
      expect(blocks.find((e) => e.offset < cut && cut < e.offset + e.length)).toBeUndefined()
      checkEntities(text, entities)
      expect(pingsIn(text, entities)).toEqual([])
    }
  })
  fc.assert(property, { seed: 7, numRuns: 200 })
})

test('a long code block is cut between lines, and each part is code in its language', () => {
  const parts = split(renderMarkdown(`\`\`\`py\n${'print("hello")\n'.repeat(600)}\`\`\``))
  expect(parts).toHaveLength(3)
  for (const { text, entities } of parts) {
    expect(text).toMatch(/^print/)
    expect(entities).toEqual([{ type: 'pre', language: 'py', offset: 0, length: text.length }])
  }
})

test.each([
  ['one two\n\nsix\nten on', 14, ['one two\n\n', 'six\nten on']],
  ['one two three', 10, ['one two ', 'three']],
  ['abcd👩‍👩‍👧', 10, ['abcd', '👩‍👩‍👧']],
  ['exactly ten', 11, ['exactly ten']],
])('%j is cut where a reader would', (text, limit, expected) => {
  expect(split(literal(text), limit).map((part) => part.text)).toEqual(expected)
})

test('no message has more entities than Telegram honours', () => {
  const parts = split(literal('@ada '.repeat(250)))
  expect(parts.map(({ entities }) => entities.length)).toEqual([100, 100, 50])
})
