// Applies 10,000 loops and 1,000, with 50 in a session. A second apply of the same file must change
// no session's row.

import { createEngine, openStore } from '@loopgate/engine'
import { readLoopsFile, writeLoopsFile } from '../../apps/cli/src/loops-file/yaml.ts'
import { folderBackend } from '../peers/servers.ts'
import type { Row } from '../row.ts'

const LOOPS_PER_SESSION = 50

/** From the file's bytes to the commit, on a new libSQL file. */
async function applyTwice(count: number): Promise<{ ms: number; rewritten: number }> {
  const loops = Array.from({ length: count }, (_, n) => ({
    sessionId: `s${Math.floor(n / LOOPS_PER_SESSION)}`,
    name: `n${n}`,
    interval: n % 2 ? '6h' : 'daily 09:00',
    prompt: `check job ${n}`,
  }))
  const bytes = Buffer.from(writeLoopsFile(loops))
  const backend = await folderBackend()
  const store = await openStore(backend.url)
  const engine = createEngine({
    store,
    agent: { run: async () => ({ outcome: 'replied', text: 'OK' }) },
    logger: { ...console, info() {} },
  })
  const apply = () => engine.definitions.apply(readLoopsFile(bytes).loops)
  const rows = async () => store.readSessions(await store.sessionIds('', count))
  try {
    const start = performance.now()
    const { steps } = await apply()
    const ms = performance.now() - start
    if (steps.length !== count) throw new Error(`Only ${steps.length} loops were made.`)
    const before = new Set((await rows()).map(({ state }) => state))
    await apply()
    return { ms, rewritten: (await rows()).filter(({ state }) => !before.has(state)).length }
  } finally {
    await engine.stop({ graceMs: 0 })
    await backend.close()
  }
}

export async function run(): Promise<Row[]> {
  await applyTwice(200)
  const [few, many] = [await applyTwice(1000), await applyTwice(10_000)]
  return [
    {
      figure: '`apply` of 10,000 loops, against 1,000',
      measured: `${(many.ms / few.ms).toFixed(1)} times (${Math.round(many.ms)} against ${Math.round(few.ms)} ms)`,
      target: 'at most 12',
      met: many.ms <= 12 * few.ms,
    },
    {
      figure: 'Sessions that a second `apply` of the same file changes',
      measured: `${many.rewritten}`,
      target: '0',
      met: many.rewritten === 0,
    },
  ]
}
