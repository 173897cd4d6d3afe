// Each contender is filled by one process and worked by another, on a server of its own. CPU and
// memory are the worker's and the server's together, read from /proc. Ids are scattered, so that
// the order of due times matches no index.

import { type ChildProcess, fork } from 'node:child_process'
import { on, once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import {
  type Backend,
  costOf,
  folderBackend,
  installPeers,
  postgresBackend,
  redisBackend,
} from './servers.ts'

export const contenders = {
  libsql: { title: 'Loopgate on libSQL', module: 'loopgate', backend: folderBackend },
  postgres: { title: 'Loopgate on PostgreSQL', module: 'loopgate', backend: postgresBackend },
  bullmq: { title: 'BullMQ', module: 'bullmq', backend: redisBackend },
  graphile: { title: 'graphile-worker', module: 'graphile', backend: postgresBackend },
  croner: { title: 'croner, storing nothing', module: 'croner', backend: folderBackend },
}

export type Contender = keyof typeof contenders

export interface Course {
  count: number
  periodMs: number
  /** Between the first runs of neighbouring schedules: 0 makes them all due at once. */
  spacingMs: number
  /** How many times each schedule runs. With 0, the worker only idles. */
  passes: number
  /** From the start of seeding to the first run. */
  leadMs: number
  /** Earlier ticks of each loop. */
  history?: number
}

export interface Result {
  /** From each pass's first due time to its last stored result, in milliseconds. */
  passes: number[]
  earliest: number
  p50: number
  p99: number
  /** Worker and server together. */
  cpuMs: number
  megabytes: number
}

const IDLE_MS = 5000

/** Runs the course, and stretches it where the machine is too slow for the result to count. */
export async function race(name: Contender, course: Course): Promise<Result> {
  const { title } = contenders[name]
  const result = await attempt(name, course)
  if (!result) {
    console.error(`${title} was not ready in time: once more, with a longer lead.`)
    return race(name, { ...course, leadMs: course.leadMs * 2 })
  }
  if (course.spacingMs === 0 && Math.max(...result.passes) > course.periodMs) {
    console.error(`${title} ran one pass into the next: once more, with a longer period.`)
    return race(name, { ...course, periodMs: course.periodMs * 2 })
  }
  return result
}

/** Seeds in one process and works in another, on a server of its own. */
async function attempt(name: Contender, course: Course): Promise<Result | undefined> {
  installPeers()
  const { module, title, backend: open } = contenders[name]
  const backend = await open()
  const plan = {
    ...course,
    url: backend.url,
    firstAt: Math.ceil((Date.now() + course.leadMs) / 1000) * 1000,
  }
  const start = (phase: string): ChildProcess =>
    fork(new URL('child.js', import.meta.url), [module, phase, JSON.stringify(plan)], {
      execArgv: [],
    })
  let worker: ChildProcess | undefined
  try {
    const [code] = await once(start('seed'), 'exit')
    if (code !== 0) throw new Error(`${title} could not be seeded.`)
    worker = start('work')
    const messages = on(worker, 'message', { close: ['exit'] })
    await messages.next()
    if (Date.now() >= plan.firstAt) return undefined
    return await measure(worker, backend, course, messages)
  } finally {
    worker?.kill('SIGKILL')
    await backend.close()
  }
}

async function measure(
  worker: ChildProcess,
  backend: Backend,
  course: Course,
  messages: AsyncIterator<Result[]>,
): Promise<Result> {
  const total = (key: 'cpuMs' | 'megabytes'): number =>
    costOf(worker.pid)[key] + costOf(backend.pid)[key]
  const cpuBefore = total('cpuMs')
  const idle = { passes: [], earliest: 0, p50: 0, p99: 0 }
  const timing = course.passes === 0 ? await delay(IDLE_MS, idle) : (await messages.next()).value[0]
  return { ...timing, cpuMs: total('cpuMs') - cpuBefore, megabytes: total('megabytes') }
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN
}

/** Runs one contender after another on the same course. */
export async function raceAll<Name extends Contender>(
  names: Name[],
  course: Course,
): Promise<Record<Name, Result>> {
  const results = {} as Record<Name, Result>
  for (const name of names) results[name] = await race(name, course)
  return results
}
