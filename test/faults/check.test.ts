import { expect, test } from 'vitest'
import { check, type Violation } from './check.ts'
import {
  emptyHistory,
  type History,
  PERIOD,
  type Request,
  type Turn,
  type Visit,
} from './history.ts'

const END = 200_000

/** Two loops that tick on time; `b` is canceled at 21 s. One message is answered, and each job ends. */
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
  addWatch(history)
  addJobs(history)
  addFiles(history)
  addWorkspace(history)
  return history
}

function addWatch(history: History) {
  const answer = { text: 'Loop started', at: 0 }
  history.requests.push({ kind: 'watch', session: 'W', subject: 'w', askedAt: 0, answer })
  history.changes.push(0, 7000)
  add(history, 'w', 2000, { shown: [0] })
  add(history, 'w', 8000, { shown: [1] })
}

function addJobs(history: History) {
  const job = (kind: Request['kind'], subject: string, first: string, last: string, at: number) => {
    const told = { answer: { text: first, at: 200 }, ending: { text: last, at } }
    history.requests.push({ kind, session: subject.toUpperCase(), subject, askedAt: 0, ...told })
  }
  job('one-shot', 'once', 'Loop started', 'reply', 3200)
  add(history, 'once', 3000, { n: 1 })
  job('reminder', 'ring', 'Loop started', 'ring', 3100)
  history.rings.push({ subject: 'ring', eventId: 7 })
  job('wait', 'wait', 'reply', 'reply', 10_400)
  add(history, 'wait', 50, { n: undefined, waits: true })
  add(history, 'wait', 10_200, { n: 1 })
  job('goal', 'goal', 'Goal started', 'Goal met', 12_000)
  add(history, 'goal', 300, { n: 1, waits: true, quiet: {} })
  add(history, 'goal', 10_500, { n: 2, quiet: { inStatusAt: 12_000 } })
  add(history, 'goal', 11_000, { n: undefined, verdict: 'MET' })
}

function addFiles(history: History) {
  change(history, 'c@1000', { files: ['in'] })
  history.uploads.push({ subject: 'c', name: 'c.png', digest: 'in', sentAt: 900 })
  const [result, copies] = [{ text: 'Sent.', at: 1050 }, [{ digest: 'out', at: 1100 }]]
  history.downloads.push({ name: 'out.bin', digest: 'out', calledAt: 1020, result, copies })
}

function addWorkspace(history: History) {
  const text = 'Goal met\n\nChanged in shop: 2 files, +3 −1\n  work/a +1 −1\n  work/b +2 −0'
  const [answer, ending] = [
    { text: 'Goal started', at: 200 },
    { text, at: 2000 },
  ]
  const changed = ['work/b +2 −0', 'work/a +1 −1']
  const visit = { list: ending, changed, damaged: [], isDone: true }
  const request = { session: 'SHOP', subject: 'shop', askedAt: 0, answer, ending, visit }
  history.requests.push({ kind: 'workspace', ...request })
  add(history, 'shop', 300, { n: 1 })
}

const shop = ({ requests }: History) => requests.at(-1) as Request
const found = (history: History, what: Partial<Visit>) =>
  Object.assign(shop(history).visit as Visit, what)
const notRead = ({ uploads }: History) =>
  Object.assign(uploads[0], { failure: { text: 'c.png was not read', at: 1100 } })
const OUT_OF_TURNS = 'Goal stopped (max_continuations_reached): … /outerloop until x --max 1'

/** The job gets no further than its turns before `at`, and ends with that text or not at all. */
function cut(history: History, job: string, at: number, text?: string) {
  history.turns = history.turns.filter((turn) => turn.subject !== job || turn.startedAt < at)
  endOf(history, job, text ? { text, at } : undefined)
}

const endOf = ({ requests }: History, job: string, ending: Request['ending']) =>
  Object.assign(requests.find(({ subject }) => subject === job) as Request, { ending })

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
  [
    "a goal's reply is in no transcript",
    'replies are delivered',
    (h) => h.delivered.delete('goal@300'),
  ],
  [
    "a goal's last reply is in no status",
    'replies are delivered',
    (h) => change(h, 'goal@10500', { quiet: {} }),
  ],
  [
    "a goal's reply notifies",
    'clients see nothing odd',
    (h) => change(h, 'goal@300', { quiet: { hasNotified: true } }),
  ],
  ["a goal's receipt never comes", 'jobs are finished', (h) => endOf(h, 'goal', undefined)],
  ['a tick is repeated', 'nothing starts twice', (h) => change(h, 'a@6000', { n: 2 })],
  [
    'a message is run again',
    'nothing starts twice',
    (h) => add(h, 'c', 5000, { n: undefined, files: ['in'] }),
  ],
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
    'a loop that was on time fires again before the clock has caught up',
    'nothing starts twice',
    (h) => [
      silence(h, 50_000, 56_000),
      h.faults.push({ kind: 'clock set back', from: 50_000, to: 62_000 }),
    ],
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
  ['a change is never shown', 'changes are shown', (h) => change(h, 'w@8000', { shown: [] })],
  [
    'a change is shown only to a tick that is cut off',
    'changes are shown',
    (h) => [
      h.delivered.delete('w@8000'),
      change(h, 'w@8000', { worker: 'w1' }),
      kill(h, 8150, 'w1'),
    ],
  ],
  ['a one-shot never runs', 'jobs are finished', (h) => cut(h, 'once', 0)],
  ['a reminder never comes', 'jobs are finished', (h) => cut(h, 'ring', 0)],
  ['a wait never ends', 'jobs are finished', (h) => cut(h, 'wait', 5000)],
  ["a goal's claim is never checked", 'jobs are finished', (h) => cut(h, 'goal', 11_000)],
  [
    'a one-shot is cut off, and nobody is told',
    'jobs are finished',
    (h) => [cut(h, 'once', 3100), kill(h, 3050, 'w1')],
  ],
  [
    'a one-shot is given up with no fault',
    'jobs are finished',
    (h) => cut(h, 'once', 3100, 'Loop once failed and missed a run'),
  ],
  [
    'a kill ends a goal',
    'jobs are finished',
    (h) => [cut(h, 'goal', 10_600, 'Goal stopped (run_failed): a restart'), kill(h, 10_550, 'w1')],
  ],
  ['a goal is met unchecked', 'jobs are finished', (h) => cut(h, 'goal', 11_000, 'Goal met')],
  ['a one-shot runs again', 'nothing starts twice', (h) => add(h, 'once', 4000, { n: 2 })],
  [
    'a reminder is stored twice',
    'nothing starts twice',
    (h) => h.rings.push({ subject: 'ring', eventId: 8 }),
  ],
  ['a reminder calls the model', 'nothing starts twice', (h) => add(h, 'ring', 3000)],
  ["a wait's step runs again", 'nothing starts twice', (h) => add(h, 'wait', 10_350, { n: 2 })],
  ["a goal's turn is repeated", 'nothing starts twice', (h) => add(h, 'goal', 10_800, { n: 2 })],
  ['a reminder comes early', 'nothing starts early', (h) => cut(h, 'ring', 1000, 'ring')],
  [
    'a wait is cut short',
    'nothing starts early',
    (h) => change(h, 'wait@10200', { startedAt: 5000 }),
  ],
  ['a file is lost on its way in', 'files arrive whole', (h) => change(h, 'c@1000', { files: [] })],
  [
    'the model gets other bytes',
    'files arrive whole',
    (h) => change(h, 'c@1000', { files: ['i'] }),
  ],
  ['a file fails with no fault', 'files arrive whole', notRead],
  ['a sent file never comes', 'files arrive whole', (h) => h.downloads[0].copies.pop()],
  [
    'a file comes again with other bytes',
    'files arrive whole',
    (h) => h.downloads[0].copies.push({ digest: 'ou', at: 1200 }),
  ],
  [
    'a file cannot be sent, with no fault',
    'files arrive whole',
    (h) => Object.assign(h.downloads[0], { result: { text: 'No such file', at: 1050 } }),
  ],
  ['a goal in a workspace never ends', 'jobs are finished', (h) => cut(h, 'shop', 1000)],
  [
    'a goal runs out of turns with no fault',
    'jobs are finished',
    (h) => cut(h, 'shop', 2000, OUT_OF_TURNS),
  ],
  ["a goal's changes are never listed", 'receipts are true', (h) => delete shop(h).visit],
  [
    'a receipt leaves out a file',
    'receipts are true',
    (h) => shop(h).visit?.changed.push('c +1 −0'),
  ],
  ['a receipt lists a file too many', 'receipts are true', (h) => shop(h).visit?.changed.pop()],
  [
    'a receipt counts wrongly',
    'receipts are true',
    (h) => found(h, { changed: ['work/a +1 −1', 'work/b +3 −0'] }),
  ],
  [
    'a kill keeps the changes from being listed',
    'receipts are true',
    (h) => [
      found(h, { list: { text: 'The changes in shop cannot be listed', at: 2000 } }),
      kill(h, 1000, 'w1'),
    ],
  ],
  ['a goal is met with its work undone', 'receipts are true', (h) => found(h, { isDone: false })],
  [
    "the user's index changes",
    'workspaces are left sound',
    (h) => found(h, { damaged: ['.git/index'] }),
  ],
  [
    'a process outlives its command',
    'workspaces are left sound',
    (h) => change(h, 'shop@300', { metLeftover: true }),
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

test('a loop that was behind when the clock was set back may fire the slots that it missed', () => {
  const history = sound()
  silence(history, 42_000, 56_000)
  add(history, 'a', 49_000)
  history.faults.push({ kind: 'clock set back', from: 50_000, to: 62_000 })
  expect(check(history, END).violations).toEqual([])
})

test('a reminder that is sent again, a told loss and a retry after an outage are no violation', () => {
  const history = sound()
  history.rings.push({ subject: 'ring', eventId: 7 })
  cut(history, 'once', 3100, 'Loop once failed and missed a run')
  kill(history, 3050, 'w1')
  change(history, 'wait@10200', { failed: true, answeredAt: undefined })
  add(history, 'wait', 70_300, { n: 1 })
  endOf(history, 'wait', { text: 'reply', at: 70_500 })
  expect(check(history, END).violations).toEqual([])
})

test('a file that an outage failed and a goal that a kill ended are no violation, if told', () => {
  const history = sound()
  change(history, 'c@1000', { files: [] })
  notRead(history)
  history.faults.push({ kind: 'channel down', from: 800, to: 950 })
  cut(history, 'shop', 2000, OUT_OF_TURNS)
  kill(history, 1000, 'w1')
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
