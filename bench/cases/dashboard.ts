import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import type { Browser } from 'playwright-core'
import { chromiumPath, launchBrowser, NO_CHROMIUM } from '../../test/product/dashboard/browser.ts'
import { cleanUp, type Gateway, startGateway } from '../../test/support/gateway.ts'
import type { Row } from '../row.ts'

const BUILT = new URL('../../dist/dashboard/', import.meta.url)
const LOOPS = 1000
const WATCH_SECONDS = 10

/** The script, and all that it imports before it runs. What `import()` fetches comes later. */
function withImports(name: string, found = new Set<string>()): Set<string> {
  if (found.has(name)) return found
  found.add(name)
  const code = readFileSync(new URL(name, BUILT), 'utf8')
  for (const [, imported = ''] of code.matchAll(/(?:from|import)\s*["']\.\/([^"']+)/g)) {
    withImports(imported, found)
  }
  return found
}

function gzippedKb(names: string[]): number {
  const sizes = names.map((name) => gzipSync(readFileSync(new URL(name, BUILT))).length)
  return sizes.reduce((sum, bytes) => sum + bytes, 0) / 1000
}

function size(): Row {
  const names = readdirSync(BUILT)
  const atOnce = withImports('app.js')
  const later = names.filter((name) => name.endsWith('.js') && !atOnce.has(name))
  const kb = gzippedKb(names.filter((name) => !later.includes(name)))
  return {
    figure: 'Dashboard: first load, font included, gzipped',
    measured: `${kb.toFixed(1)} KB; other pages and Markdown add ${gzippedKb(later).toFixed(1)} KB later`,
    target: 'under 100 KB',
    met: kb < 100,
  }
}

async function ticksOf(gateway: Gateway): Promise<number> {
  const { loops } = await gateway.json(`/api/loops?limit=${LOOPS}`)
  return loops.reduce((sum: number, { ticks }: { ticks: number }) => sum + ticks, 0)
}

/** The overview, open while the gateway ticks. */
async function underLoad(browser: Browser): Promise<Row[]> {
  const gateway = await startGateway()
  for (let first = 0; first < LOOPS; first += 100) {
    const ids = Array.from({ length: 100 }, (_, index) => `s${first + index}`)
    await Promise.all(ids.map((id) => gateway.say(id, '/loop 1s drink water')))
  }
  const page = await browser.newPage()
  const origins: string[] = []
  page.on('request', (request) => origins.push(new URL(request.url()).origin))
  await page.goto(`${gateway.url}/#token=${gateway.token}`)
  await page.getByRole('row').nth(1).waitFor()

  const devTools = await page.context().newCDPSession(page)
  await devTools.send('Performance.enable', { timeDomain: 'threadTicks' })
  const ticksBefore = await ticksOf(gateway)
  const [sentBefore, startedAt] = [origins.length, performance.now()]
  await sleep(WATCH_SECONDS * 1000)
  const { metrics } = await devTools.send('Performance.getMetrics')
  const seconds = (performance.now() - startedAt) / 1000
  const requests = (origins.length - sentBefore) / seconds
  const ticks = Math.round(((await ticksOf(gateway)) - ticksBefore) / seconds)
  const busy = (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN) / seconds
  const foreign = origins.filter((origin) => origin !== gateway.url).length
  return [
    {
      figure: 'Dashboard: requests to another host',
      measured: `${foreign} of ${origins.length}`,
      target: 'none',
      met: foreign === 0,
    },
    {
      figure: 'Dashboard at 1,000 ticks a second: requests, and main thread in use',
      measured: `${requests.toFixed(1)} a second, ${(busy * 100).toFixed(0)}% (${ticks} ticks a second)`,
      target: 'at most 2 a second, 25%',
      met: requests <= 2 && busy <= 0.25,
    },
  ]
}

export async function run(): Promise<Row[]> {
  if (!chromiumPath) {
    console.error(`Only the dashboard's size is measured. ${NO_CHROMIUM}`)
    return [size()]
  }
  const browser = await launchBrowser()
  try {
    return [size(), ...(await underLoad(browser))]
  } finally {
    await browser.close()
    await cleanUp()
  }
}
