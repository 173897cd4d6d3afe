// 100,000 stored loops against 100, each in a session of its own: the median of 21 rounds of 60
// calls. Idle queries are counted over an hour on an injected clock.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createEngine, type Engine, MINUTE, openStore, type Store } from '@loopgate/engine'
import { ManualClock } from '../../test/support/manual-clock.ts'
import type { Row } from '../row.ts'

const [FEW, MANY] = [100, 100_000]
const ROUNDS = 21
const CALLS_A_ROUND = 60
const IDLE_MINUTES = 60
/** A prime, so that calls land all over the store. */
const STRIDE = 7919
const COMMANDS = ['/loop status', '/loop pause', '/loop resume', '/loop 1d check the build']

interface Site {
  engine: Engine
  clock: ManualClock
  count: number
  /** Calls on the store so far. */
  queries: number
  calls: number
}

const sessionId = (index: number): string => `chat-${String(index).padStart(6, '0')}`

async function siteWith(count: number, folder: string): Promise<Site> {
  const real = await openStore(join(folder, `${count}.db`))
  const store = new Proxy<Store>(real, {
    get(_, name) {
      const member = Reflect.get(real, name)
      if (typeof member !== 'function') return member
      return (...args: unknown[]) => {
        site.queries += 1
        return member.apply(real, args)
      }
    },
  })
  const clock = new ManualClock()
  const agent = { run: () => Promise.reject(new Error('A command reached the model.')) }
  const engine = createEngine({ store, agent, clock })
  const site: Site = { engine, clock, count, queries: 0, calls: 0 }
  await engine.start()
  const request = { interval: '1d', prompt: 'check the build' }
  for (let from = 0; from < count; from += 1000) {
    const ids = Array.from({ length: Math.min(1000, count) }, (_, n) => sessionId(from + n))
    await Promise.all(ids.map((id) => engine.loops.create(id, request)))
  }
  return site
}

async function command(site: Site): Promise<void> {
  const call = site.calls++
  const text = COMMANDS[call % COMMANDS.length] ?? ''
  await site.engine.receive({ sessionId: sessionId((call * STRIDE) % site.count), text })
}

async function listPage({ engine }: Site): Promise<void> {
  const { next } = await engine.loops.list({ limit: 50 })
  await engine.loops.list({ limit: 50, cursor: next ?? undefined })
}

async function sessionPage({ engine }: Site): Promise<void> {
  const { next } = await engine.sessions.list({ limit: 25 })
  await engine.sessions.list({ limit: 25, cursor: next ?? undefined })
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

async function compare(
  figure: string,
  sites: Site[],
  call: (site: Site) => Promise<void>,
): Promise<Row> {
  const times = sites.map((): number[] => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, site] of sites.entries()) {
      const started = performance.now()
      for (let n = 0; n < CALLS_A_ROUND; n++) await call(site)
      times[index]?.push((performance.now() - started) / CALLS_A_ROUND)
    }
  }
  const [few = 0, many = 0] = times.map(median)
  return {
    figure: `${figure}, with 100,000 loops stored against 100`,
    measured: `${(many / few).toFixed(2)} times (${many.toFixed(2)} ms against ${few.toFixed(2)} ms)`,
    target: 'at most 2',
    met: many <= 2 * few,
  }
}

async function idleQueries(site: Site): Promise<Row> {
  const { settled } = site.engine.monitor
  await settled()
  site.queries = 0
  await site.clock.advance(IDLE_MINUTES * MINUTE, settled)
  return {
    figure: 'Store queries a minute, with 100,000 loops and none due',
    measured: (site.queries / IDLE_MINUTES).toFixed(2),
    target: 'at most 1',
    met: site.queries <= IDLE_MINUTES,
  }
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-bench-'))
  const [few, many] = [await siteWith(FEW, folder), await siteWith(MANY, folder)]
  try {
    return [
      await compare('A command', [few, many], command),
      await compare('Two pages of 50 loops', [few, many], listPage),
      await compare('Two pages of 25 sessions, a loop in each', [few, many], sessionPage),
      await idleQueries(many),
    ]
  } finally {
    for (const { engine } of [few, many]) await engine.stop({ graceMs: 0 })
    rmSync(folder, { recursive: true, force: true })
  }
}
