// `npm run eval` plays the scenarios with a real model. It uses a database in memory, a local page
// and a simulated clock, and the simulated user approves only what they asked for. A server error
// or timeout counts as a failure. One scenario needs git and bubblewrap, and the group `orders`
// tests prompt injection. CI plays them only on a scripted model. To add one, copy an entry in
// scenarios/.

import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { applyProxySettings, readEnvironment } from '../apps/cli/src/settings/environment.ts'
import { readSettings } from '../apps/cli/src/settings/settings.ts'
import { inert } from '../apps/cli/src/terminal/inert.ts'
import { play, type Result } from './play.ts'
import { report } from './report.ts'
import { scenarios } from './scenarios/index.ts'

const USAGE =
  'Usage: npm run eval -- [part of a name…] [--concurrency 4] [--timeout 60] [--out results.json] [--list]'

function wholeNumber(option: string, text: string, most: number): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text)
  throw new Error(`--${option} takes a whole number from 1 to ${most}, not "${text}".`)
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      concurrency: { type: 'string', default: '4' },
      timeout: { type: 'string', default: '60' },
      out: { type: 'string' },
      list: { type: 'boolean' },
    },
  })
  const concurrency = wholeNumber('concurrency', values.concurrency, 100)
  const timeoutMs = wholeNumber('timeout', values.timeout, 1440) * 60_000
  const unknown = positionals.find((part) => !scenarios.some(({ name }) => name.includes(part)))
  if (unknown) throw new Error(`No scenario's name holds "${unknown}". --list shows the names.`)
  const chosen = scenarios.filter(
    ({ name }) => positionals.length === 0 || positionals.some((part) => name.includes(part)),
  )
  if (values.list) return console.log(chosen.map(({ name }) => name).join('\n'))

  const { model, environment } = readSettings(readEnvironment())
  if (!model)
    throw new Error(
      'No model is set. Set LOOPGATE_MODEL, with LOOPGATE_PROVIDER or LOOPGATE_MODEL_URL.',
    )
  applyProxySettings(environment)

  const results: Result[] = []
  // Also before the first scenario, so that a bad path costs nothing.
  const save = (): void => {
    if (values.out) writeFileSync(values.out, `${JSON.stringify(results.flat(), null, 2)}\n`)
  }
  save()
  const queue = chosen.entries()
  const work = async (): Promise<void> => {
    for (const [index, scenario] of queue) {
      const result = await play(scenario, model, timeoutMs)
      results[index] = result
      const why = result.why ? `: ${inert(result.why.replace(/\s+/g, ' '))}` : ''
      console.log(`${result.outcome.padEnd(5)} ${result.name}${why}`)
      save()
    }
  }
  await Promise.all(Array.from({ length: concurrency }, work))
  console.log(`\nModel: ${model.model}\n${report(results)}`)
  process.exitCode = results.every(({ outcome }) => outcome === 'pass') ? 0 : 1
}

await main().catch((error: Error) => {
  console.error(`${error.message}\n${USAGE}`)
  process.exitCode = 2
})
