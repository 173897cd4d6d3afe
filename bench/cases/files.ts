// 30 ticks after 50 messages, each with a 20 KB photo or without. Then the peak heap while 20 files
// of 20 MB arrive at once.

import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { createAgent, createModel } from '@loopgate/agent'
import {
  type Agent,
  createEngine,
  type Engine,
  FILE_BYTES,
  MINUTE,
  openStore,
} from '@loopgate/engine'
import { startFakeModel } from '../../test/fakes/model.ts'
import { file, PNG } from '../../test/support/files.ts'
import { ManualClock } from '../../test/support/manual-clock.ts'
import { folderBackend } from '../peers/servers.ts'
import type { Row } from '../row.ts'

const [PHOTOS, TICKS, UPLOADS] = [50, 30, 20]
const MEGABYTE = 2 ** 20

/** All that this process has handed to `write`, from Linux's /proc. */
function bytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))?.[1])
}

async function idle({ monitor }: Engine): Promise<void> {
  for (let quiet = 0; quiet < 2; await sleep(5)) {
    await monitor.settled()
    quiet = Object.values(await monitor.depths()).some(Boolean) ? 0 : quiet + 1
  }
}

/** The same messages, each with a photo or without. */
async function tickCost(hasPhotos: boolean): Promise<{ written: number; prompt: number }> {
  const backend = await folderBackend()
  const model = await startFakeModel(() =>
    'It shows the deploy, which is still running. '.repeat(4),
  )
  const clock = new ManualClock()
  const agent = createAgent({ model: createModel({ model: 'm', url: model.url }), clock })
  const engine = createEngine({ store: await openStore(backend.url), agent, clock })
  try {
    await engine.start()
    for (let n = 0; n < PHOTOS; n++) {
      const files = hasPhotos ? [file('photo.jpg', Buffer.concat([PNG, randomBytes(20_000)]))] : []
      await engine.receive({ sessionId: 'a', text: 'What does this show?', files })
      await idle(engine)
    }
    await engine.receive({ sessionId: 'a', text: '/loop 1m --forever check the deploy' })
    const [before, asked] = [bytesWritten(), model.requests.length]
    await clock.advance(TICKS * MINUTE, () => idle(engine))
    if (model.requests.length !== asked + TICKS) throw new Error('Some ticks did not run.')
    return { written: bytesWritten() - before, prompt: model.requests.at(-1)?.raw.length ?? 0 }
  } finally {
    await engine.stop({ graceMs: 0 })
    await Promise.all([model.close(), backend.close()])
  }
}

/** Downloads as a bot makes them, each in a chat of its own, until an agent has read every file. */
async function peakMemory(agent: Agent, arrived: () => number): Promise<number> {
  const backend = await folderBackend()
  const engine = createEngine({ store: await openStore(backend.url), agent })
  const chunk = Buffer.concat([PNG, randomBytes(MEGABYTE / 16 - PNG.length)])
  async function* open(): AsyncGenerator<Buffer> {
    for (let size = 0; size < FILE_BYTES; size += chunk.length) yield Buffer.from(chunk)
  }
  let heap = 0
  const sampler = setInterval(() => {
    heap = Math.max(heap, process.memoryUsage().heapUsed)
  }, 5)
  try {
    await engine.start()
    const send = (_: unknown, n: number) =>
      engine.receive({ sessionId: `s${n}`, text: '', files: [{ name: 'a.png', open }] })
    await Promise.all(Array.from({ length: UPLOADS }, send))
    await idle(engine)
    if (arrived() !== UPLOADS) throw new Error(`Only ${arrived()} files arrived whole.`)
    return heap / MEGABYTE
  } finally {
    clearInterval(sampler)
    await engine.stop({ graceMs: 0 })
    await backend.close()
  }
}

function withStub(): Promise<number> {
  let read = 0
  const run: Agent['run'] = async ({ files }) => {
    if ((await files?.[0]?.read())?.length === FILE_BYTES) read += 1
    return { outcome: 'replied', text: 'ok' }
  }
  return peakMemory({ handlesFiles: true, run }, () => read)
}

/** The server keeps no request, since it shares this heap. */
async function withModel(): Promise<number> {
  let sent = 0
  const server = createServer(async (request, response) => {
    let size = 0
    for await (const chunk of request) size += chunk.length
    if (size > FILE_BYTES) sent += 1
    const choices = [{ message: { role: 'assistant', content: 'ok' }, finish_reason: 'stop' }]
    response.writeHead(size ? 200 : 404, { 'content-type': 'application/json' })
    response.end(JSON.stringify({ choices }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  try {
    return await peakMemory(createAgent({ model: createModel({ model: 'm', url }) }), () => sent)
  } finally {
    server.close().closeAllConnections()
  }
}

function memoryRow(agent: string, heap: number): Row {
  const resident = process.resourceUsage().maxRSS / 1024
  return {
    figure: `Peak heap while ${UPLOADS} files of 20 MB arrive at once, with ${agent}`,
    measured: `${Math.round(heap)} MB (${Math.round(resident)} MB resident)`,
    target: 'under 512 MB',
    met: heap < 512,
  }
}

export async function run(): Promise<Row[]> {
  const memory = [
    memoryRow('a stub agent', await withStub()),
    memoryRow('model requests', await withModel()),
  ]
  const [without, photos] = [await tickCost(false), await tickCost(true)]
  const ratio = (what: string, key: 'written' | 'prompt'): Row => ({
    figure: `${what} for a tick in a session with ${PHOTOS} photos, against none`,
    measured: `${(photos[key] / without[key]).toFixed(2)} times`,
    target: 'at most 1.2',
    met: photos[key] <= 1.2 * without[key],
  })
  return [ratio('Bytes written', 'written'), ratio('Prompt size', 'prompt'), ...memory]
}
