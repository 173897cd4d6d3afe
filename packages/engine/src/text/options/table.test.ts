import { expect, test } from 'vitest'
import { withDefaults } from '../../ports/config.ts'
import { parseCommand, readLoopChange } from '../commands/index.ts'
import { retypeSchedule } from '../commands/retype.ts'
import type { LoopSpec } from '../commands/types.ts'
import { loopOptions } from './rows.ts'
import { optionsOf, typeOptions } from './write.ts'

const context = { now: Date.UTC(2030, 0, 7, 8), config: withDefaults({ timezone: 'UTC' }) }
const parse = (words: string) => parseCommand(`/loop ${words}`, { ...context, loops: ['default'] })

function start(words: string): LoopSpec {
  const command = parse(`1h ${words} -- check`)
  if (command?.type !== 'loop.start') throw new Error(JSON.stringify(command))
  return command.spec
}

function edit(loop: LoopSpec, words: string): LoopSpec {
  const command = parse(`edit default ${words}`)
  if (command?.type !== 'loop.edit') throw new Error(JSON.stringify(command))
  return { ...loop, ...readLoopChange(command.request, loop.schedule, context) }
}

const rows = loopOptions
  .filter(({ editOnly }) => !editOnly)
  .map((row) => {
    // The switches that it needs or turns on stay when it is removed.
    const keys = [row.needs?.option, ...(row.implies ?? [])]
    return { ...row, base: typeOptions(Object.fromEntries(keys.map((key) => [key, true]))) }
  })

test.each(rows)('$usage is added by an edit, and is typed again', ({ usage, base }) => {
  const loop = start(`${base} ${usage}`)
  expect(loop).not.toEqual(start(base))
  expect(edit(start(base), usage)).toEqual(loop)
  const again = parse(`${retypeSchedule(loop.schedule)} ${typeOptions(optionsOf(loop))} check`)
  expect(again).toMatchObject({ spec: loop })
})

test.each(rows.filter(({ permanent }) => !permanent))(
  '--no-$name removes it',
  ({ name, usage, base }) => {
    // A loop keeps the zone that its window was read in.
    const rest = name === 'tz' ? base : `${base} --tz UTC`
    expect(edit(start(`${rest} ${usage}`), `--no-${name}`)).toEqual(start(rest))
  },
)

test('an edit removes what needs a removed switch, and what a new option contradicts', () => {
  expect(edit(start('--watch https://a.example --only "a *"'), '--no-on-change')).toEqual(
    start('--quiet'),
  )
  expect(edit(start('--times 3 --for 8h'), '--forever')).toEqual(start('--forever'))
  expect(edit(start('--forever'), '--times 3')).toEqual(start('--times 3'))
  expect(edit(start('--budget 200k'), '--budget $2')).toEqual(start('--budget $2'))
  expect(optionsOf(edit(start('--budget $2 --times 3'), '--no-budget'))).toEqual({ times: 3 })
})

test.each([
  ['1h --no-budget x', 'only to an edit'],
  ['--ntfy https://a.example/topic?auth=*** x', 'in place of a key'],
  ['edit default --no-name', 'not an option'],
  ['edit default --no-times=3', 'takes no value'],
  ['edit default --times 3 --no-times', 'twice'],
  ['x every 5m --watch https://a.example', 'never applies at the end'],
])('%j is refused', (words, cause) => {
  expect(parse(words)).toEqual({ type: 'reply', text: expect.stringContaining(cause) })
})

test('keys in a source are masked in what is shown', () => {
  expect(optionsOf(start('--watch https://a.example/?token=s3cr3tvalue99'))).toEqual({
    watch: ['https://a.example/?token=***'],
  })
})

test("each description fits Discord's 100 characters, and each name is in the help", () => {
  for (const { about, usage } of loopOptions) {
    expect(about.length, usage).toBeLessThanOrEqual(100)
    expect(parse('help')).toEqual({ type: 'reply', text: expect.stringContaining(usage) })
  }
})
