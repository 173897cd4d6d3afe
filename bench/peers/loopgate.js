// The built package, with its own store, queue and outbox and the PRAGMAs that it ships.
import { createEngine, openStore } from '../../dist/lib/engine.js'
import { CONCURRENCY, firstRunOf, idOf, inBatches, PROMPT, REPLY } from './plan.js'

const rules = { concurrency: CONCURRENCY }
const after = (ms, callback) => {
  const timer = setTimeout(callback, ms)
  return () => clearTimeout(timer)
}
const reply = async (turn) => {
  turn.spend({ tokens: 50 })
  // A third equal reply would bring a notice too, and so a second delivery.
  return { outcome: 'replied', text: `${turn.loop.tick}: ${REPLY}`.slice(0, REPLY.length) }
}

/** Makes the loops in the past, on a set clock, and runs `plan.history` ticks of each there. */
export async function seed(plan) {
  // A database that was never started on counts as upgraded, and the worker would read all of it once.
  const first = createEngine({ store: await openStore(plan.url), agent: { run: reply } })
  await first.start()
  await first.stop()

  const history = plan.history ?? 0
  let now = 0
  const clock = { now: () => now, after }
  const engine = createEngine({
    store: await openStore(plan.url),
    agent: { run: reply },
    rules,
    clock,
  })
  engine.channels.add({ name: 'chat', deliver: async () => ({ status: 'sent' }) })
  await inBatches(plan, plan.spacingMs > 0 ? 1 : 500, (indexes) => {
    now = firstRunOf(plan, indexes[0]) - (history + 1) * plan.periodMs
    const text = `/loop ${plan.periodMs / 1000}s ${PROMPT}`
    const start = (index) =>
      engine.receive({
        sessionId: idOf(index),
        text,
        route: { channel: 'chat', address: String(index) },
      })
    return Promise.all(indexes.map(start))
  })
  if (history > 0) await engine.start()
  for (let pass = 0; pass < history; pass += 1) {
    now += plan.periodMs
    await engine.receive({ sessionId: 'wakes the engine', text: '/loop status' })
    await engine.monitor.settled()
  }
  await engine.stop()
}

export async function work(plan, meter) {
  const run = (turn) => {
    const pass = Number(/n=(\d+)/.exec(turn.text)[1]) - 1 - (plan.history ?? 0)
    meter.began(firstRunOf(plan, Number(turn.route.address)) + pass * plan.periodMs)
    return reply(turn)
  }
  const engine = createEngine({ store: await openStore(plan.url), agent: { run }, rules })
  let delivered = 0
  engine.channels.add({
    name: 'chat',
    async deliver() {
      delivered += 1
      // A pass is over only when its last delivery is stored too.
      if (delivered % plan.count === 0) engine.monitor.settled().then(meter.ended)
      else meter.ended()
      return { status: 'sent' }
    },
  })
  await engine.start()
}
