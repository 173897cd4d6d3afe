// A child process of cases/middleware.ts: the model or, given the model's URL, the app in front of it.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import { reminderAgent } from '@loopgate/agent'
import { createEngine, openStore } from '@loopgate/engine'
import { loop } from '@loopgate/middleware'
import { type Handler, Hono } from 'hono'

const COMPLETION = JSON.stringify({
  object: 'chat.completion',
  choices: [{ index: 0, message: { role: 'assistant', content: 'OK' }, finish_reason: 'stop' }],
})
const headers = { 'content-type': 'application/json' }

const model: RequestListener = (request, response) => {
  request.resume().on('end', () => response.writeHead(200, headers).end(COMPLETION))
}

async function app(modelUrl: string): Promise<RequestListener> {
  const home = mkdtempSync(join(tmpdir(), 'loopgate-bench-'))
  process.on('exit', () => rmSync(home, { recursive: true, force: true }))
  const store = await openStore(join(home, 'bench.db'))
  const engine = createEngine({ store, agent: reminderAgent() })
  await engine.start()
  await engine.loops.create('another session', { interval: '1d', prompt: 'check CI' })

  const forward: Handler = async (c) => {
    const response = await fetch(modelUrl, { method: 'POST', headers, body: await c.req.text() })
    return new Response(response.body, { status: response.status, headers })
  }
  const routes = new Hono().post('/bare', forward).post('/mounted', loop({ engine }), forward)
  return getRequestListener(routes.fetch)
}

const modelUrl = process.argv[2]
const server = createServer(modelUrl ? await app(modelUrl) : model).listen(0, '127.0.0.1')
await once(server, 'listening')
process.on('disconnect', () => process.exit())
process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
