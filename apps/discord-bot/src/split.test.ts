import fc from 'fast-check'
import { expect, test } from 'vitest'
import { splitMarkdown } from './split.ts'

const FENCE = '```'
const seeded = { seed: 3, numRuns: 400 }

const words = fc
  .array(
    fc.constantFrom('a', 'word', ' ', '\n', '\n\n', '\r\n', '😀', '👩‍👩‍👧', '字', '*', 'x`y', '  '),
    {
      minLength: 1,
      maxLength: 150,
      size: 'max',
    },
  )
  .map((pieces) => pieces.join(''))
const block = fc.record({
  language: fc.constantFrom('', 'ts', 'c++'),
  code: words.map((code) => `v${code}v`),
})
const documents = fc.array(fc.record({ prose: words, block: fc.option(block) }), { maxLength: 5 })
const limits = fc.integer({ min: 40, max: 400 })

/** Each visible character, with the language of the block that it stands in. */
function read(message) {
  const sections = message.split(FENCE)
  expect(sections.length % 2, 'fences are balanced').toBe(1)
  return sections.flatMap((section, index) => {
    const newline = section.indexOf('\n')
    const [style, text] =
      index % 2 ? [`code ${section.slice(0, newline)}`, section.slice(newline)] : ['prose', section]
    return [...text.replace(/\s/g, '')].map((character) => `${style}: ${character}`)
  })
}

const fenced = ({ language, code }) => `${FENCE}${language}\n${code}\n${FENCE}`

test('splitting loses and reorders nothing, keeps pairs and blocks whole, and stays in the limit', () => {
  fc.assert(
    fc.property(documents, limits, (sections, limit) => {
      const text = sections.map((s) => s.prose + (s.block ? `\n${fenced(s.block)}\n` : '')).join('')
      const parts = splitMarkdown(text, limit)
      expect(parts.filter((p) => p.length > limit || !p.isWellFormed() || !p.trim())).toEqual([])
      expect(parts.flatMap(read).join()).toBe(read(text).join())
      for (const whole of sections.flatMap((s) => (s.block ? [fenced(s.block)] : []))) {
        if (whole.length <= limit) expect(parts.some((part) => part.includes(whole))).toBe(true)
      }
    }),
    seeded,
  )
})

test('any mess of backticks stays in the limit and keeps its other characters', () => {
  const mess = fc.array(fc.constantFrom('`', FENCE, '\n', ' ', '字', '😀', '字字字字字字字'), {
    maxLength: 200,
    size: 'max',
  })
  const others = (text) => text.replace(/[`\s]/g, '')
  fc.assert(
    fc.property(mess, limits, (pieces, limit) => {
      const parts = splitMarkdown(pieces.join(''), limit)
      expect(parts.filter((part) => part.length > limit || !part.isWellFormed())).toEqual([])
      expect(others(parts.join(''))).toBe(others(pieces.join('')))
    }),
    seeded,
  )
})

test('prose keeps every space, and is cut between paragraphs', () => {
  const paragraph = `${'word '.repeat(150)}\n${'more '.repeat(100)}\n\n`
  expect(splitMarkdown(paragraph.repeat(3))).toEqual([paragraph, paragraph, paragraph])
})

test('a long block keeps its lines, their indentation and its language', () => {
  const lines = Array.from({ length: 500 }, (_, n) => `    step(${n})`)
  const parts = splitMarkdown(`${FENCE}py\n${lines.join('\n')}\n${FENCE}`)
  expect(parts.length).toBe(4)
  for (const part of parts) expect(part).toMatch(/^```py\n.*\n```$/s)
  expect(parts.flatMap((part) => part.split('\n').slice(1, -1))).toEqual(lines)
})

test('a block that the model left open is closed, and a mere mention of a fence is not', () => {
  expect(splitMarkdown('Look:\n```sh\nls')).toEqual(['Look:\n```sh\nls\n```'])
  expect(splitMarkdown('Start it with ```\nand go on')).toEqual(['Start it with ```\nand go on'])
})

test('a message of exactly the limit is not cut, and a family emoji never is', () => {
  expect(splitMarkdown('x'.repeat(2000))).toEqual(['x'.repeat(2000)])
  expect(splitMarkdown(`${'x'.repeat(1995)}👩‍👩‍👧`)).toEqual(['x'.repeat(1995), '👩‍👩‍👧'])
})
