// One contender in a process of its own: `node child.js <name> <seed|work> <plan as JSON>`.
// Plain JavaScript, so that no loader adds to anyone's time or memory.
const [name, phase, json] = process.argv.slice(2)
const { seed, work } = await import(`./${name}.js`)
const plan = JSON.parse(json)

if (phase === 'seed') {
  await seed(plan)
  process.exit(0)
}

const lateness = new Float64Array(plan.count * plan.passes)
const passes = Array.from({ length: plan.passes }, () => 0)
let started = 0
let finished = 0

await work(plan, {
  /** The handler of a run that was due at `dueAt` has begun. */
  began(dueAt) {
    if (started < lateness.length) lateness[started] = Date.now() - dueAt
    started += 1
  },
  /** One run's result is stored. */
  ended() {
    finished += 1
    if (finished % plan.count !== 0 || finished > lateness.length) return
    const pass = finished / plan.count - 1
    passes[pass] = Date.now() - (plan.firstAt + pass * plan.periodMs)
    if (finished < lateness.length) return
    // The first pass warms every contender up.
    const sorted = lateness.subarray(plan.passes > 1 ? plan.count : 0).sort()
    const at = (share) => sorted[Math.floor(share * (sorted.length - 1))]
    process.send({ passes, earliest: at(0), p50: at(0.5), p99: at(0.99) })
  },
})
process.send({ readyAt: Date.now() })
