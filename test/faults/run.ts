// npm run test:faults -- [--long] [--seed text] [--only site] [--plant fault] [--event-kills n]
import { mkdtempSync, writeFileSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { MINUTE, messageOf } from '@loopgate/engine'
import { cleanUp } from '../support/gateway.ts'
import { check } from './check.ts'
import { runEvents } from './events.ts'
import { kill } from './faults.ts'
import { now } from './history.ts'
import { eventPlans, long, type Plan, short } from './plans.ts'
import { copyOfBundle } from './plants.ts'
import { Random } from './random.ts'
import { Site } from './site.ts'

const MOST_SHOWN = 3

const { values } = parseArgs({
  options: {
    long: { type: 'boolean' },
    seed: { type: 'string', default: '1' },
    only: { type: 'string' },
    plant: { type: 'string' },
    'event-kills': { type: 'string' },
  },
})

const killsIn = ({ history }: Site) => history.faults.filter(({ kind }) => kind === 'kill').length

/** Stops at the first fault that the site does not recover from. */
async function inflict(site: Site, { faults, kills }: Plan): Promise<void> {
  const left = [...faults]
  while ((await site.recovered()) && !interrupted) {
    const next = left.shift() ?? (killsIn(site) < kills ? kill : undefined)
    if (!next) return
    await next(site)
  }
}

async function run(plan: Plan, command: string) {
  const site = await Site.open(command, plan, new Random(`${values.seed}/${plan.name}`))
  const { history } = site
  const progress = () =>
    console.log(`${plan.name}: ${killsIn(site)} of ${plan.kills} kills, load ${loadavg()[0]}`)
  const timer = values.long ? setInterval(progress, MINUTE) : undefined
  await inflict(site, plan).catch((error) => history.oddities.push(messageOf(error)))
  clearInterval(timer)
  const end = now()
  await site.close()
  const { violations, worstRecoveryMs, lateResults } = check(history, end)
  for (const rule of new Set(violations.map((violation) => violation.rule))) {
    const cases = violations.filter((violation) => violation.rule === rule).slice(0, MOST_SHOWN)
    for (const { detail } of cases) console.error(`${plan.name}: BROKEN "${rule}": ${detail}`)
  }
  if (violations.length > 0) console.error(`${plan.name}: evidence is in ${keepEvidence(site)}`)
  return {
    kills: killsIn(site),
    'other faults': history.faults.length - killsIn(site),
    requests: history.requests.length,
    turns: history.turns.length,
    delivered: history.delivered.size,
    changes: history.changes.length,
    jobs: history.requests.filter(({ ending }) => ending).length,
    'files in': history.uploads.length,
    'files out': history.downloads.filter(({ copies }) => copies[0]).length,
    'workspace goals': history.requests.filter(({ visit }) => visit).length,
    'late results': lateResults,
    'worst recovery (s)': Number((worstRecoveryMs / 1000).toFixed(1)),
    violations: violations.length,
  }
}

function keepEvidence({ history, fleet }: Site): string {
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-faults-'))
  const plain = { ...history, delivered: Object.fromEntries(history.delivered) }
  const text = JSON.stringify({ startedAt: new Date(performance.timeOrigin), ...plain }, null, 1)
  writeFileSync(join(folder, 'history.json'), text)
  writeFileSync(join(folder, 'workers.log'), fleet.logs)
  return folder
}

// The workers and the database are in groups of their own, which Ctrl+C does not reach.
let interrupted = false
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    console.error('Stopping after the present fault…')
    interrupted = true
  })
}

const offered = values.long ? long : short
const plans = offered.filter(({ name }) => name === (values.only ?? name))
const eventKills = Number(values['event-kills'] ?? (values.long ? 200 : 6))
const events = eventPlans(eventKills).filter(({ name }) => name.startsWith(values.only ?? name))
const names = [...plans, ...events].map(({ name }) => name)
if (names.length === 0)
  throw new Error(`--only takes events, or one of: ${offered.map(({ name }) => name)}`)
if (!(eventKills > 0)) throw new Error('--event-kills takes a number from 1 up.')
const command = copyOfBundle(values.plant)
console.log(`Seed ${values.seed}: ${names.join(', ')}…`)
const running = plans.map((plan) => run(plan, command))
// Six sites at once starve two cores, so in a long run the hooks wait until one site has ended.
if (values.long && running.length > 0) await Promise.race(running)
const rows = await Promise.all([
  ...running,
  ...events.map((plan) =>
    runEvents(command, plan, new Random(`${values.seed}/${plan.name}`), () => interrupted),
  ),
])
await cleanUp()
console.table(Object.fromEntries(names.map((name, index) => [name, rows[index]])))
console.log(
  `${rows.reduce((sum, row) => sum + row.kills, 0)} kills in ${Math.round(now() / 1000)} s`,
)
process.exit(interrupted || rows.some(({ violations }) => violations > 0) ? 1 : 0)
