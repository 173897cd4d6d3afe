// 200 loops of 2 seconds, beside a process that sends one of their requests as often: 1,500 calls
// each, after as many to warm up. Ticks over 50 ms apart share no commit, and cost more.

import { fork } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { startSite } from '../../test/agents/built-in/site.ts'
import { cleanUp, startGateway } from '../../test/support/gateway.ts'
import { costOf } from '../peers/servers.ts'
import type { Row } from '../row.ts'

const LOOPS = 200
const PERIOD_MS = 2000
const GAP_MS = PERIOD_MS / LOOPS
/** By then a request holds all the earlier reports that it ever will. */
const TICKS_TO_FILL = 4
const WARM_UP_CALLS = 1500
const COUNTED_CALLS = 1500
const TARGET = 1.6

const replyOf = (n: number): string =>
  JSON.stringify({
    choices: [
      {
        index: 0,
        message: { role: 'assistant', content: `Step ${n} of the job is running. `.repeat(6) },
        finish_reason: 'stop',
      },
    ],
    usage: { prompt_tokens: 1200, completion_tokens: 50 },
  })

/** The built `loopgate serve` and a bare caller, side by side at one pace, so that both meet the same machine. */
export async function run(): Promise<Row[]> {
  const calls = { gateway: 0, bare: 0 }
  let lastRequest = ''
  const site = await startSite(async (request, response) => {
    const body = await text(request)
    if (request.method !== 'POST') return void response.writeHead(404).end()
    const caller = request.url?.startsWith('/bare') ? 'bare' : 'gateway'
    if (caller === 'gateway') lastRequest = body
    response.writeHead(200, { 'content-type': 'application/json' }).end(replyOf(++calls[caller]))
  })
  const url = `http://127.0.0.1:${site.port}`
  const bare = fork(new URL('../bare-calls.js', import.meta.url), { execArgv: [] })
  try {
    const env = { LOOPGATE_MODEL: 'fake-model', LOOPGATE_MODEL_URL: `${url}/v1` }
    const gateway = await startGateway({ env })
    const begunAt = Date.now()
    for (let index = 0; index < LOOPS; index += 1) {
      await delay(Math.max(0, begunAt + index * GAP_MS - Date.now()))
      const loop = { interval: `${PERIOD_MS / 1000}s`, prompt: `watch job ${index}` }
      await gateway.json('/api/loops', { body: { sessionId: `s${index}`, ...loop } })
    }
    const after = async (caller: keyof typeof calls, more: number) => {
      const deadline = Date.now() + 10 * more * GAP_MS
      for (const total = calls[caller] + more; calls[caller] < total; await delay(100))
        if (Date.now() > deadline) throw new Error(`The calls of the ${caller} stopped.`)
      return { ...calls, gatewayMs: costOf(gateway.pid).cpuMs, bareMs: costOf(bare.pid).cpuMs }
    }
    await after('gateway', LOOPS * TICKS_TO_FILL)
    bare.send({ baseURL: `${url}/bare`, gapMs: GAP_MS, request: JSON.parse(lastRequest) })
    const from = await after('bare', WARM_UP_CALLS)
    const to = await after('gateway', COUNTED_CALLS)
    const tick = (to.gatewayMs - from.gatewayMs) / (to.gateway - from.gateway)
    const call = (to.bareMs - from.bareMs) / (to.bare - from.bare)
    return [
      {
        figure: "The gateway's CPU for a tick, against a bare AI SDK call with the same request",
        measured: `${(tick / call).toFixed(2)} times (${tick.toFixed(2)} ms against ${call.toFixed(2)} ms)`,
        target: `at most ${TARGET}`,
        met: tick <= TARGET * call,
      },
    ]
  } finally {
    bare.kill()
    await cleanUp()
    await site.close()
  }
}
