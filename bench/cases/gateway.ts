// 500 loops of 5 seconds, begun over one period, with 8 ticks each.

import { setTimeout as delay } from 'node:timers/promises'
import { startFakeModel } from '../../test/fakes/model.ts'
import { cleanUp, startGateway } from '../../test/support/gateway.ts'
import type { Row } from '../row.ts'

const LOOPS = 500
const PERIOD_MS = 5000
const TICKS = 8

/** The real `loopgate serve`, with lateness taken where the model server receives each tick. */
export async function run(): Promise<Row[]> {
  const createdAt: number[] = []
  const lateness: number[] = []
  const model = await startFakeModel(({ last }) => {
    const [, n, index] = /n=(\d+)\]\nwatch job (\d+)/.exec(last.text) ?? []
    lateness.push(Date.now() - (createdAt[Number(index)] ?? Number.NaN) - Number(n) * PERIOD_MS)
    return 'The job is still running. '.repeat(8).slice(0, 200)
  })
  try {
    const gateway = await startGateway({
      env: { LOOPGATE_MODEL: 'fake-model', LOOPGATE_MODEL_URL: model.url },
    })
    const begunAt = Date.now()
    for (let index = 0; index < LOOPS; index += 1) {
      // People do not start their loops in one instant: these are spread over one period.
      await delay(Math.max(0, begunAt + (index * PERIOD_MS) / LOOPS - Date.now()))
      const body = {
        sessionId: `s${index}`,
        interval: '5s',
        prompt: `watch job ${index}`,
        times: TICKS,
      }
      createdAt[index] = Date.parse((await gateway.json('/api/loops', { body })).createdAt)
    }
    await model.waitFor(() => lateness.length >= LOOPS * TICKS - 1)
  } finally {
    await cleanUp()
    await model.close()
  }
  lateness.sort((a, b) => a - b)
  const [earliest = Number.NaN, p99 = Number.NaN] = [
    lateness[0],
    lateness[Math.floor(lateness.length * 0.99)],
  ]
  return [
    {
      figure: 'The whole gateway, 500 loops of 5 s: lateness at the model',
      measured: `p99 ${p99} ms, ${((p99 / PERIOD_MS) * 100).toFixed(1)}% of the period; earliest ${earliest} ms`,
      target: 'under 5%, never early',
      met: p99 < PERIOD_MS * 0.05 && earliest >= 0,
    },
  ]
}
