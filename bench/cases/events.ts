// 32 connections fill three hooks on libSQL with events of 1 KB. The median of 9 rounds counts.

import { fork } from 'node:child_process'
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { Row } from '../row.ts'

const SERVER = fileURLToPath(new URL('../events-server.ts', import.meta.url))
const CONNECTIONS = 32
const WARM_UP_ROUNDS = 4
const ROUNDS = 9
/** A round fills this many new hooks to their limit. */
const HOOKS = 3
const EVENTS = HOOKS * 1000
const COMMANDS = 50
const BODY = JSON.stringify({ action: 'completed', log: 'The build is still running. '.repeat(35) })
const OPERATOR = { authorization: 'Bearer operator' }

const agent = new Agent({ keepAlive: true })

function post(url: string, body: string, headers: Record<string, string> = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', agent, headers }, (response) => {
      if (Number(response.statusCode) >= 300)
        reject(new Error(`It answered ${response.statusCode}.`))
      resolve(text(response))
    })
      .on('error', reject)
      .end(body)
  })
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now()
  await work()
  return performance.now() - started
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN
}

/** Over plain sockets: Node's own client is slower than the bare route, and would hide the difference. */
async function load(urls: string[]): Promise<{ rate: number; times: number[] }> {
  const targets = urls.map((url) => new URL(url))
  const times: number[] = []
  let sent = 0
  const connection = async (): Promise<void> => {
    const socket = connect(Number(targets[0]?.port), '127.0.0.1').setNoDelay().setEncoding('latin1')
    while (sent < EVENTS) {
      const n = sent++
      const started = performance.now()
      // Each event has a delivery id, as a forge's has.
      const head = `Host: bench\r\nX-GitHub-Delivery: ${n}\r\nContent-Length: ${BODY.length}`
      socket.write(
        `POST ${targets[n % targets.length]?.pathname} HTTP/1.1\r\n${head}\r\n\r\n${BODY}`,
      )
      const [answer] = await once(socket, 'data')
      if (!answer.endsWith('"accepted"}')) throw new Error(answer)
      times.push(performance.now() - started)
    }
    socket.end()
  }
  const ms = await timed(() => Promise.all(Array.from({ length: CONNECTIONS }, connection)))
  return { rate: (EVENTS * 1000) / ms, times }
}

export async function run(): Promise<Row[]> {
  const child = fork(SERVER)
  try {
    const base = String((await once(child, 'message'))[0])
    const say = (session: string, text: string): Promise<string> =>
      post(`${base}/api/sessions/${session}/messages`, JSON.stringify({ text }), OPERATOR)
    const hook = async (session: string, options = ''): Promise<string> =>
      base + /\/hooks\/\w+/.exec(await say(session, `/loop --hook ${options} look`))?.[0]

    const rounds = []
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      const sessions = Array.from({ length: HOOKS }, (_, n) => `flood-${n}`)
      const bare = await load([`${base}/bare`])
      const commands: number[] = []
      for (let n = 0; n < COMMANDS; n++)
        commands.push(await timed(() => say('idle', '/loop status')))
      const stored = await load(await Promise.all(sessions.map((session) => hook(session))))
      await Promise.all(sessions.map((session) => say(session, '/loop stop')))
      rounds.push({ bare, stored, commands })
    }
    const kept = rounds.slice(WARM_UP_ROUNDS)
    const share = quantile(
      kept.map(({ bare, stored }) => stored.rate / bare.rate),
      0.5,
    )
    const rate = (route: 'bare' | 'stored'): string =>
      quantile(
        kept.map((round) => round[route].rate),
        0.5,
      ).toFixed(0)
    const p99 = quantile(
      kept.flatMap(({ stored }) => stored.times),
      0.99,
    )
    const idle = quantile(
      kept.flatMap(({ commands }) => commands),
      0.99,
    )

    await hook('silent')
    const [filtered, burst] = [await hook('filtered', '--if $.action=queued'), await hook('burst')]
    for (let n = 0; n < 100; n++) await Promise.all([post(filtered, BODY), post(burst, BODY)])
    await delay(12_000)
    const ticks = async (session: string): Promise<number> =>
      Number(/So far: (\d+) tick/.exec(await say(session, '/loop status'))?.[1])
    const [wasted, burstTicks] = [
      (await ticks('silent')) + (await ticks('filtered')),
      await ticks('burst'),
    ]
    return [
      {
        figure: 'Events of 1 KB stored a second, against a bare Hono route',
        measured: `${(share * 100).toFixed(0)}% (${rate('stored')} against ${rate('bare')})`,
        target: 'at least 25%',
        met: share >= 0.25,
      },
      {
        figure: "p99 time to the 202 under that load, against an idle command's p99",
        measured: `${(p99 / idle).toFixed(1)} times (${p99.toFixed(1)} against ${idle.toFixed(1)} ms)`,
        target: 'at most 10',
        met: p99 <= 10 * idle,
      },
      {
        figure: 'Model calls for a silent hook and 100 filtered events',
        measured: `${wasted}`,
        target: '0',
        met: wasted === 0,
      },
      {
        figure: 'Ticks for a burst of 100 events',
        measured: `${burstTicks}`,
        target: '1',
        met: burstTicks === 1,
      },
    ]
  } finally {
    agent.destroy()
    child.disconnect()
  }
}
