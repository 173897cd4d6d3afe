// 16 connections, and a new conversation for each request: the median of 31 rounds with the
// middleware and without.

import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { fileURLToPath } from 'node:url'
import type { Row } from '../row.ts'

const SERVER = fileURLToPath(new URL('../middleware-server.ts', import.meta.url))
const CONNECTIONS = 16
const WARM_UP_ROUNDS = 10
const ROUNDS = 31
const ROUND_MS = 200

/** 20 messages, 10 KB in all. */
const BODY = JSON.stringify({
  model: 'm',
  messages: Array.from({ length: 20 }, (_, index) => ({
    role: index % 2 ? 'user' : 'assistant',
    content: 'The build is still running. '.repeat(17),
  })),
})

const agent = new Agent({ keepAlive: true })
let sent = 0

function post(url: string): Promise<void> {
  const headers = {
    'content-type': 'application/json',
    'x-session-id': `chat-${sent++}`,
  }
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', agent, headers }, (response) => {
      if (response.statusCode !== 200) reject(new Error(`${url} answered ${response.statusCode}`))
      response.resume().on('end', resolve)
    })
      .on('error', reject)
      .end(BODY)
  })
}

async function requestsPerSecond(url: string): Promise<number> {
  const started = performance.now()
  const before = sent
  const connection = async (): Promise<void> => {
    while (performance.now() - started < ROUND_MS) await post(url)
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection))
  return ((sent - before) * 1000) / (performance.now() - started)
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

export async function run(): Promise<Row[]> {
  const children: ChildProcess[] = []
  async function start(...args: string[]): Promise<string> {
    const child = fork(SERVER, args)
    children.push(child)
    return String((await once(child, 'message'))[0])
  }

  try {
    const app = await start(await start())
    const rounds = []
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      rounds.push({
        bare: await requestsPerSecond(`${app}/bare`),
        mounted: await requestsPerSecond(`${app}/mounted`),
      })
    }
    const timed = rounds.slice(WARM_UP_ROUNDS)
    const kept = median(timed.map(({ bare, mounted }) => mounted / bare))
    const rate = (route: 'bare' | 'mounted'): string =>
      median(timed.map((round) => round[route])).toFixed(0)
    return [
      {
        figure:
          'Requests a second that a forwarding route keeps with the middleware (10 KB body, each in a new conversation)',
        measured: `${(kept * 100).toFixed(0)}% (${rate('mounted')} against ${rate('bare')})`,
        target: 'at least 80%',
        met: kept >= 0.8,
      },
    ]
  } finally {
    agent.destroy()
    for (const child of children) child.disconnect()
  }
}
