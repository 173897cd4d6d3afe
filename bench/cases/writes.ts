// 200 delivered ticks on libSQL, with the history, the log and its checkpoints: alone, beside nine
// loops with prompts of 16,000 characters, and beside 99 with prompts of 500.

import { readFileSync } from 'node:fs'
import { createEngine, limits, MINUTE, openStore } from '@loopgate/engine'
import { ManualClock } from '../../test/support/manual-clock.ts'
import { folderBackend } from '../peers/servers.ts'
import type { Row } from '../row.ts'

const TICKS = 200
const REPLY = 'The deploy is still running. '.repeat(7).slice(0, 200)

/** All that this process has handed to `write`, from Linux's /proc. */
function bytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))?.[1])
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

/** Each neighbour has reported once, and is then idle. */
async function costOfTick(
  neighbours: number,
  promptLength = 0,
): Promise<{ bytes: number; ms: number }> {
  const backend = await folderBackend()
  const clock = new ManualClock()
  const engine = createEngine({
    store: await openStore(backend.url),
    agent: {
      async run({ history }) {
        const messages = [{ role: 'assistant', content: REPLY }]
        return { outcome: 'replied', text: REPLY, memory: { past: await history(), messages } }
      },
    },
    clock,
  })
  let delivered = 0
  engine.channels.add({
    name: 'chat',
    async deliver({ text }) {
      if (text.includes(REPLY)) delivered += 1
      return { status: 'sent' }
    },
  })
  const say = (text: string) =>
    engine.receive({ sessionId: 'a', text, route: { channel: 'chat', address: '1' } })
  const tick = () => clock.advance(TICKS * MINUTE, () => engine.monitor.settled())
  try {
    await engine.start()
    for (let n = 0; n < neighbours; n++)
      await say(`/loop 7d --now --name n${n} ${'job'.padEnd(promptLength, ` job${n}`)}`)
    await say('/loop 1m --forever check whether the deploy has finished')
    const { loops } = await engine.loops.list({})
    await tick()
    const [bytes, ms] = [bytesWritten(), cpuMs()]
    await tick()
    if (loops.length !== neighbours + 1 || delivered !== 2 * TICKS + neighbours)
      throw new Error(`${loops.length} loops delivered ${delivered} ticks.`)
    return { bytes: (bytesWritten() - bytes) / TICKS, ms: (cpuMs() - ms) / TICKS }
  } finally {
    await engine.stop({ graceMs: 0 })
    await backend.close()
  }
}

function row(figure: string, beside: number, alone: number, unit: string, most: number): Row {
  return {
    figure: `${figure}, against alone`,
    measured: `${(beside / alone).toFixed(2)} times (${beside.toFixed(1)} against ${alone.toFixed(1)} ${unit})`,
    target: `at most ${most}`,
    met: beside <= most * alone,
  }
}

export async function run(): Promise<Row[]> {
  const nine = await costOfTick(9, limits.promptCharacters)
  const many = await costOfTick(99, 500)
  // Last, so that it is not the one that pays for compiling.
  const alone = await costOfTick(0)
  const bytes = (figure: string, beside: typeof alone, most: number): Row =>
    row(
      `Bytes written for a tick beside ${figure}`,
      beside.bytes / 1000,
      alone.bytes / 1000,
      'KB',
      most,
    )
  return [
    bytes('nine loops with 16,000-character prompts', nine, 2),
    bytes('99 idle loops', many, 3),
    row('CPU for a tick beside 99 idle loops', many.ms, alone.ms, 'ms', 3),
  ]
}
