import { expect, test } from 'vitest'
import { EMPHASIS, LITERALS } from '../../../../test/support/markdown-cases.ts'
import { renderMarkdown } from './markdown.ts'

function entitiesOf(markdown: string): string[] {
  const { text, entities } = renderMarkdown(markdown)
  return entities.map(({ type, offset, length, ...rest }) =>
    [type, text.slice(offset, offset + length), ...Object.values(rest)].join('|'),
  )
}

test.each([
  ['😀 **a *b*** ~~c~~', '😀 a b c', ['bold|a b', 'italic|b', 'strikethrough|c']],
  ['# Title\ntext\nmore', 'Title\n\ntext\nmore', ['bold|Title']],
  ['**a `b` c**', 'a b c', ['bold|a ', 'code|b', 'bold| c']],
  ['```ts title\nif (a < b) **x**\n```', 'if (a < b) **x**', ['pre|if (a < b) **x**|ts']],
  ['```\nunclosed', 'unclosed', ['pre|unclosed']],
  ['a\n> b\n>\n> > c\n\nd', 'a\n\nb\n\nc\n\nd', ['blockquote|b\n\nc']],
  ['[`a`](https://example.com/x)', 'a', ['text_link|a|https://example.com/x']],
  ['![chart](https://example.com/c.png)', 'chart', ['text_link|chart|https://example.com/c.png']],
  ['[a](./b.md) [c](http://localhost:1/)', 'a (./b.md) c (http://localhost:1/)', []],
  ['<https://example.com> <a@example.com>', 'https://example.com a@example.com', []],
  ['- a\n  - [ ] b\n- [x] c\n\nend', '• a\n   • [ ] b\n• [x] c\n\nend', []],
  ['3. a\n4. b\n\n---', '3. a\n4. b\n\n———', []],
  ['a &amp; b \\* `&amp;`', 'a & b * &amp;', ['code|&amp;']],
  ['**@ada** @bo\\_b &#64;cy', '@ada @bo_b @cy', ['code|@ada', 'code|@bo_b', 'code|@cy']],
  [
    '| a | b |\n|-|-|\n| **one** | 2 |',
    'a   | b\n--- | -\none | 2',
    ['pre|a   | b\n--- | -\none | 2'],
  ],
])('renders %j', (markdown, text, entities) => {
  expect(renderMarkdown(markdown).text).toBe(text)
  expect(entitiesOf(markdown)).toEqual(entities)
})

test.each(EMPHASIS)('takes the marks of %j for emphasis', (markdown, text) => {
  expect(renderMarkdown(markdown).text).toBe(text)
})

test('a path keeps its marks inside emphasis and in a link', () => {
  expect(entitiesOf('**src/__init__.py** [2*3*4](https://example.com/__a__)')).toEqual([
    'bold|src/__init__.py',
    'text_link|2*3*4|https://example.com/__a__',
  ])
})

test.each([
  ...LITERALS,
  '**unclosed and `open',
  'List<T> <b>x</b> <!-- note -->',
  '[ERROR]: timeout',
  'snake_case_name, 5~10 or 20~30, 2 * 3 * 4',
  'a@example.com https://example.com/@ada',
  '```\n```',
])('leaves %j as it is', (text) => {
  expect(renderMarkdown(text)).toEqual({ text, entities: [] })
})

test.each([
  ['a cell too many', '| type |\n|-|\n| `a | kept` |'],
  ['a link in a table', '| page |\n|-|\n| [a](https://example.com/kept) |'],
  ['deep nesting', `${'> '.repeat(500)}kept`],
  ['unclosed links', `${'[a]('.repeat(5000)}kept`],
])('loses nothing to %s', (_, markdown) => {
  expect(renderMarkdown(markdown).text).toContain('kept')
})

test('a sparse table is not padded', () => {
  const table = `${`|${'head'.repeat(10)}`.repeat(20)}|\n${'|-'.repeat(20)}|${'\n|x|'.repeat(500)}`
  expect(renderMarkdown(table).text).toBe(table)
})

test.each([
  ['- * * * * *\n- b', '• * * * * *\n• b'],
  ['* 0 9 * * *\n* 1 2 3 4', '• 0 9 * * *\n• 1 2 3 4'],
  ['* a\n* * * * * run.sh', '• a\n\n* * * * * run.sh'],
  ['```\n* * * * *\n```', '* * * * *'],
  ['a\n\n* * *\n\nb', 'a\n\n———\n\nb'],
])('tells a cron line from a list and a rule in %j', (markdown, text) => {
  expect(renderMarkdown(markdown).text).toBe(text)
})
