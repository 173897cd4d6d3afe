import { expect, test } from 'vitest'
import { withDefaults } from '../../ports/config.ts'
import { formatRun, type Schedule, scheduleInWords, slotsAfter } from '../schedule/index.ts'
import { parseCommand, readLoopChange } from './index.ts'
import { editableSchedule } from './reschedule.ts'
import { withTrueDays } from './timing/cron-window.ts'

// A Monday, at 08:00.
const context = { now: Date.UTC(2030, 0, 7, 8), config: withDefaults({ timezone: 'UTC' }) }
const parse = (words: string) => parseCommand(`/loop ${words}`, { ...context, loops: ['ci'] })

function start(words: string): Schedule {
  const command = parse(`${words} -- check`)
  if (command?.type !== 'loop.start') throw new Error(JSON.stringify(command))
  return command.spec.schedule
}

function edit(schedule: Schedule, words: string): Schedule {
  const command = parse(`edit ci ${words}`)
  if (command?.type !== 'loop.edit') throw new Error(JSON.stringify(command))
  return readLoopChange(command.request, schedule, context).schedule ?? schedule
}

const runsOf = (schedule) =>
  slotsAfter(schedule, context.now, context.now, 8, Infinity).map((at) => formatRun(at, 'UTC'))

test.each([
  ['weekdays 9am', '--days mon-sat', 'mon-sat 9am'],
  ['weekdays 9am', '--no-days', 'daily 9am'],
  ['weekdays 9am', '--days all', 'daily 9am'],
  ['weekdays 9am', '10am --days sat,sun', 'cron "0 10 * * 0,6"'],
  ['cron "0 9 * * MON-FRI"', '--days sat', 'every saturday 9am'],
  ['cron "*/20 * * * 1-5"', '--days sat', 'cron "*/20 * * * *" --days sat'],
  ['weekdays 9:00 and 17:30', '--days mon-sat', 'mon-sat 9:00 and 17:30'],
  ['weekdays 7:30am', 'mon-sat', 'mon-sat 7:30am'],
  ['weekdays 7:30am', 'daily', 'daily 7:30am'],
  ['weekdays 7:30am', 'in the evening', 'weekdays 6pm'],
  ['weekdays 7:30am', '2h', '2h --days mon-fri'],
  ['every friday 5pm', 'every 2 weeks', 'every 2 weeks on friday 5pm'],
  ['every 2 weeks on friday 5pm', '--days tue', 'every 2 weeks on tuesday 5pm'],
  ['1h --between 9:00-17:00', 'on weekdays', '1h --between 9:00-17:00 --days mon-fri'],
  ['1h starting 2030-01-20 09:00', '30m', '30m starting 2030-01-20 09:00'],
  ['1h --days mon-fri', '24h', '24h --days mon-fri'],
  ['1h --days mon-fri', 'daily', 'daily'],
  ['1h --days mon-fri', '1w', '1w'],
  ['cron "0 9 1 * *" --days mon-fri', 'cron "0 10 1 * *"', 'cron "0 10 1 * *" --days mon-fri'],
  ['1h --tz Asia/Tokyo', '2h', '2h --tz Asia/Tokyo'],
  [
    'cron "*/20 * * * *" --between 9:00-17:00',
    'cron "*/10 * * * *"',
    'cron "*/10 * * * *" --between 9:00-17:00',
  ],
  ['15 January 9am', '10:30', '15 January 10:30'],
  ['15 January 9am', 'once at 5pm', '15 January 5pm'],
  ['15 January 7:15am', '20 January', '20 January 7:15am'],
  ['15 January 7:15am', 'on friday', '11 January 7:15am'],
  ['15 January 7:15am', 'tomorrow 9am', '8 January 9am'],
  ['15 January 7:15am', 'in 20m', 'in 20m'],
  ['15 January 7:15am', '--tz Asia/Tokyo', '15 January 7:15am --tz Asia/Tokyo'],
  ['15 January 1am --tz Pacific/Auckland', '11pm', '15 January 11pm --tz Pacific/Auckland'],
  ['15 January 11pm --tz America/Denver', '8am Tokyo time', '15 January 8am --tz Asia/Tokyo'],
  ['weekdays 7:30am', 'once on friday', '11 January 7:30am'],
])('%j, edited with %j, is %j', (before, words, after) => {
  const [edited, wanted] = [edit(start(before), words), start(after)]
  expect(scheduleInWords(edited)).toBe(scheduleInWords(wanted))
  expect(runsOf(edited)).toEqual(runsOf(wanted))
})

test('new days and then a new time keep the weeks of a fortnightly loop', () => {
  const moved = edit(edit(start('every 2 weeks on friday 5pm'), '--days mon'), '7am')
  expect(runsOf(moved).slice(0, 2)).toEqual(['Mon 2030-01-21 07:00', 'Mon 2030-02-04 07:00'])
})

test.each([
  ['1h', '10am', 'once at 10am'],
  ['weekdays 9am', 'tomorrow', 'once on Friday'],
  ['today 5pm', '7am', 'in the past'],
  ['cron "0 9 * * 1#1"', '--days mon,tue', 'Tuesday'],
  ['daily 8pm', '--between 8:00-17:00', 'never opens'],
])('%j cannot be edited with %j', (before, words, cause) => {
  expect(() => edit(start(before), words)).toThrow(cause)
})

test.each([
  ['cron "0 9 * * 1-5" --days mon-sat', 'Saturday'],
  ['cron "*/5 * * * 1-5" --days fri,sun', 'Sunday'],
  ['1h except sunday --days sat,sun', 'given twice'],
  ['every year on 15 January --days mon', 'given twice'],
])('%j is refused', (words, cause) => {
  expect(parse(`${words} check`)).toMatchObject({ text: expect.stringContaining(cause) })
})

test('listed times that lie outside the window are skipped', () => {
  const runs = runsOf(start('cron "0,30 8,9 * * *" --between 8:30-9:00'))
  expect(runs.slice(0, 3).map((run) => run.slice(-8))).toEqual(['07 08:30', '07 09:00', '08 08:30'])
})

test('a loop that an older release stored with an idle day can be edited', () => {
  const old = { ...start('weekdays 9am'), window: { from: 0, days: [1, 2, 3, 4, 5, 6] } }
  const stored = withTrueDays(old, context.now)
  expect(runsOf(edit(stored, '10am'))).toEqual(runsOf(start('weekdays 10am')))
  expect(runsOf(edit(stored, '--tz Asia/Tokyo'))).toEqual(
    runsOf(start('weekdays 9am --tz Asia/Tokyo')),
  )
  expect(runsOf(edit(stored, '--days mon-sat'))).toEqual(runsOf(start('mon-sat 9am')))
})

test.each([
  ['weekdays 9am', [1, 2, 3, 4, 5, 6], 'weekdays 9am'],
  ['weekdays 9am', [0, 1, 3], 'cron "0 9 * * 1,3"'],
  ['cron "0 9 * * 1#1"', [1, 6], 'cron "0 9 * * 1#1" --days mon'],
])('%s, stored with the days %j, is %s', (words, days, same) => {
  const old = { ...start(words), window: { from: 0, days } }
  const stored = withTrueDays(old, context.now)
  expect(stored).toEqual(start(same))
  expect(runsOf(stored)).toEqual(runsOf(old))
})

test('days that narrow a cron expression are shown in place of its own', () => {
  expect(start('cron "0 9 * * 1-5" --days mon,wed')).toEqual(start('cron "0 9 * * 1,3"'))
})

test.each([
  ['weekdays 9:00 and 17:30', { interval: 'at 09:00 and 17:30', days: 'mon-fri', tz: 'UTC' }],
  ['daily 10am', { interval: 'daily 10:00', tz: 'UTC' }],
  ['15 January 9am --tz Asia/Tokyo', { interval: '2030-01-15 09:00', tz: 'Asia/Tokyo' }],
  [
    '2h from 9 to 17 on weekends',
    { interval: '2h', between: '09:00-17:00', days: 'sun,sat', tz: 'UTC' },
  ],
  ['cron "0 9 1 * *"', { interval: 'cron "0 9 1 * *"', tz: 'UTC' }],
])('each field that a form shows of %j can be sent back alone', (words, fields) => {
  const schedule = start(words)
  expect(editableSchedule(schedule)).toEqual(fields)
  for (const [key, value] of Object.entries(fields)) {
    const again = readLoopChange({ [key]: value }, schedule, context).schedule
    expect(runsOf(again), key).toEqual(runsOf(schedule))
  }
})
