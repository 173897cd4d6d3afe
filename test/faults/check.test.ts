import { expect, test } from 'vitest'
import { check, type Violation } from './check.ts'
import { emptyHistory, type History, PERIOD, type Turn } from './history.ts'

const END = 200_000

/** Two loops that tick on time; `b` is canceled at 21 s. One message is answered. */
function sound(): History {
  const history = emptyHistory()
  const answer = (text: string, at: number) => ({ askedAt: at - 5, answer: { text, at } })
  history.requests.push(
    { kind: 'start', session: 'A', subject: 'a', ...answer('Loop started', 0) },
    { kind: 'start', session: 'B', subject: 'b', ...answer('Loop started', 0) },
    { kind: 'cancel', session: 'B', subject: 'b', ...answer('Loop canceled.', 21_000) },
    { kind: 'message', session: 'C', subject: 'c', ...answer('reply c', 1200) },
  )
  add(history, 'c', 1000, { n: undefined })
  for (let at = PERIOD; at < END; at += PERIOD) add(history, 'a', at)
  for (let at = PERIOD; at < 21_000; at += PERIOD) add(history, 'b', at)
  return history
}

function add(history: History, subject: string, startedAt: number, more: Partial<Turn> = {}) {
  const [id, answeredAt] = [`${subject}@${startedAt}`, startedAt + 100]
  const where = { worker: 'w0', session: subject.toUpperCase(), n: startedAt / PERIOD }
  history.turns.push({ id, subject, ...where, startedAt, answeredAt, endedAt: answeredAt, ...more })
  history.turns.sort((a, b) => a.startedAt - b.startedAt)
  history.delivered.set(id, answeredAt + 10)
}

const change = ({ turns }: History, id: string, to: Partial<Turn>) =>
  Object.assign(turns.find((turn) => turn.id === id) as Turn, to)

/** No tick of `a` starts in the span. */
function silence(history: History, from: number, to: number) {
  history.turns = history.turns.filter(
    ({ subject, startedAt }) => subject !== 'a' || startedAt <= from || startedAt >= to,
  )
}

const kill = (history: History, at: number, worker = 'w0') =>
  history.faults.push({ kind: 'kill', worker, from: at, to: at })

const planted: [string, Violation['rule'], (history: History) => unknown][] = [
  [
    'a message is never answered',
    'nothing acknowledged is lost',
    (h) => delete h.requests[3].answer,
  ],
  [
    'a confirmed loop is unknown to its cancel',
    'nothing acknowledged is lost',
    (h) => Object.assign(h.requests[2], { answer: { text: 'No active loop', at: 21_000 } }),
  ],
  ['a confirmed loop never fires', 'active loops fire', (h) => silence(h, 0, END)],
  ['a loop stops', 'active loops fire', (h) => silence(h, 100_000, END)],
  [
    'a loop resumes 47 s after a kill',
    'active loops fire',
    (h) => [silence(h, 50_000, 102_000), kill(h, 55_000)],
  ],
  [
    'a kill comes only after the loop is overdue',
    'active loops fire',
    (h) => [silence(h, 50_000, 102_000), kill(h, 100_000)],
  ],
  [
    'a loop waits for its frozen worker',
    'active loops fire',
    (h) => [
      silence(h, 50_000, 102_000),
      h.faults.push({ kind: 'freeze', worker: 'w9', from: 51_000, to: 101_000 }),
    ],
  ],
  ['a reply is dropped', 'replies are delivered', (h) => h.delivered.delete('a@4000')],
  ['a reply is late', 'replies are delivered', (h) => h.delivered.set('a@4000', 50_000)],
  [
    'a stored reply dies with its worker',
    'replies are delivered',
    (h) => [h.delivered.delete('a@4000'), change(h, 'a@4000', { remembered: true }), kill(h, 4200)],
  ],
  ['a tick is repeated', 'nothing starts twice', (h) => change(h, 'a@6000', { n: 2 })],
  ['a message is run again', 'nothing starts twice', (h) => add(h, 'c', 5000, { n: undefined })],
  [
    'slots fire again under new numbers',
    'nothing starts twice',
    (h) => [4300, 4600, 4900].map((at) => add(h, 'a', at)),
  ],
  [
    'slots fire again after the clock is set back',
    'nothing starts twice',
    (h) => h.faults.push({ kind: 'clock set back', from: 50_000, to: 62_000 }),
  ],
  [
    'two workers run turns in one session',
    'one turn at a time',
    (h) => change(h, 'a@4000', { worker: 'w1', endedAt: 7000 }),
  ],
  [
    "a woken worker's reply is delivered",
    'late results are dropped',
    (h) => [
      change(h, 'a@4000', { worker: 'w1' }),
      h.faults.push({ kind: 'freeze', worker: 'w1', from: 4050, to: 30_000 }),
    ],
  ],
  [
    "a canceled tick's reply is delivered",
    'late results are dropped',
    (h) => change(h, 'b@20000', { answeredAt: 22_000 }),
  ],
  [
    'a tick starts after a cancel',
    'nothing starts after a cancel',
    (h) => add(h, 'b', 30_000, { answeredAt: undefined }),
  ],
  [
    'two ticks start just after a cancel',
    'nothing starts after a cancel',
    (h) => [22_000, 24_000].map((at) => add(h, 'b', at, { answeredAt: undefined })),
  ],
  ['a fake refuses a request', 'clients see nothing odd', (h) => h.oddities.push('400')],
]

test.each(planted)('it is caught when %s', (_, rule, plant) => {
  const history = sound()
  plant(history)
  const rules = check(history, END).violations.map((violation) => violation.rule)
  expect([...new Set(rules)]).toEqual([rule])
})

test('a loop that is made while the clock catches up may tick at once', () => {
  const history = sound()
  history.faults.push({ kind: 'clock set back', from: -1000, to: 11_000 })
  expect(check(history, END).violations).toEqual([])
})

test('a turn lost to a kill and a takeover in time are no violation', () => {
  const history = sound()
  change(history, 'a@50000', { worker: 'w1', endedAt: undefined })
  history.delivered.delete('a@50000')
  kill(history, 55_000, 'w1')
  silence(history, 50_000, 98_000)
  expect(check(history, END)).toEqual({ violations: [], worstRecoveryMs: 43_000, lateResults: 0 })
})
