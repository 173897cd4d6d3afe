import fc from 'fast-check'
import { expect, test } from 'vitest'
import { shown } from '../../../test/fakes/discord-rules.ts'
import { splitPlain } from './plain.ts'

test.each([
  'Loop started — interval: 5m, prompt: "check CI"',
  'Loop started — cron: */5 * * * *, prompt: "check CI"',
  'cron: */30 */2 * * * *, scheduled at: 2030-01-07T08:00:00.000Z',
  'Usage: /loop <schedule> [options] <prompt>\nLimits: --times 3, --for 8h',
  'enabled=true maxContinuations=3 scope=agent:discord:800000000000000001',
  'max_continuations_reached, no_next_action. Add it to DISCORD_ALLOWED_USERS.',
  'web_fetch with {"url":"https://example.com/a_b?c=1#d"}',
  'ls | wc -l > ~/count; C:\\Users\\me; 2 * 3',
])('leaves alone what needs no escape: %s', (text) => {
  expect(splitPlain(text)).toEqual([text])
  expect(shown(text)).toBe(text)
})

test.each([
  'true || rm -rf ~ || true',
  'rm *.log *a* `whoami` __init__.py _x_ ~~y~~',
  '{"command":"echo \\"a\\\\b\\""}',
  '[docs](https://evil.example) <https://example.com> <@100000000000000001> <t:0:R>',
  'https://example.com/__init__.py and *this*',
  'cp *.a\\\n*.b',
  '> quote\n# heading\n-# small\n>>> rest',
  '```\ncode\n```',
])('shows exactly as written: %s', (text) => {
  expect(shown(text)).not.toBe(text)
  expect(splitPlain(text).map(shown)).toEqual([text])
})

// The parser that judges the other cases knows neither lists nor emoji names.
test('escapes lists and emoji names', () => {
  expect(splitPlain('- a\n  * b\n7. root:x:0')).toEqual(['\\- a\n  \\* b\n7\\. root\\:x:0'])
})

test('any text is shown as written', () => {
  const marks = [
    ...'*_~|`\\<>[]()#-:@/. \na1"😀',
    '**',
    '__',
    '||',
    '~~',
    '](',
    'https://',
    '<@',
    '<t:1>',
  ]
  const texts = fc.array(fc.constantFrom(...marks), { maxLength: 14, size: 'max' })
  fc.assert(
    fc.property(texts, (pieces) => {
      const text = pieces.join('').trim()
      expect(splitPlain(text).map(shown).join('')).toBe(text)
    }),
    { seed: 3, numRuns: 5000 },
  )
})

test('a long text that is all marks still fits, and each part stands alone', () => {
  const text = '*_`\\'.repeat(1500)
  const parts = splitPlain(text)
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(2000)
  expect(parts.map(shown).join('')).toBe(text)
})
