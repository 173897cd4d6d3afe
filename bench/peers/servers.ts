import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { freePort, startPostgres } from '../../test/support/postgres.ts'

export interface Backend {
  url: string
  /** The server's first process, if there is a server. */
  pid?: number
  close(): Promise<void>
}

export function installPeers(): void {
  const cwd = fileURLToPath(new URL('.', import.meta.url))
  if (existsSync(join(cwd, 'node_modules/bullmq'))) return
  execFileSync('npm', ['ci', '--no-workspaces'], { cwd, stdio: ['ignore', 2, 2] })
}

export async function folderBackend(): Promise<Backend> {
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-bench-'))
  return {
    url: join(folder, 'loopgate.db'),
    close: async () => rmSync(folder, { recursive: true }),
  }
}

/** With PostgreSQL's own defaults, so every commit is flushed. */
export async function postgresBackend(): Promise<Backend> {
  const server = await startPostgres({})
  const pid = Number.parseInt(readFileSync(join(server.folder, 'postmaster.pid'), 'utf8'), 10)
  return { url: await server.createDatabase(), pid, close: server.close }
}

export async function redisBackend(): Promise<Backend> {
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-bench-'))
  const port = await freePort()
  const settings = {
    port,
    bind: '127.0.0.1',
    dir: folder,
    save: '',
    appendonly: 'yes',
    appendfsync: 'everysec',
  }
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)])
  const server = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 2] })
  await new Promise((resolve, reject) => {
    server.on('error', () => reject(new Error('This benchmark needs redis-server on PATH.')))
    server.stdout?.on(
      'data',
      (text) => String(text).includes('Ready to accept') && resolve(undefined),
    )
  })
  return {
    url: `redis://127.0.0.1:${port}`,
    pid: server.pid,
    async close() {
      server.kill('SIGKILL')
      await once(server, 'exit')
      rmSync(folder, { recursive: true, maxRetries: 5 })
    },
  }
}

/** CPU time and memory of a process and its children, from Linux's /proc. */
export function costOf(pid: number | undefined): { cpuMs: number; megabytes: number } {
  const cost = { cpuMs: 0, megabytes: 0 }
  if (pid === undefined) return cost
  const read = (process: number, file: string): string =>
    readFileSync(`/proc/${process}/${file}`, 'utf8')
  const children = read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number)
  // PostgreSQL's processes share their buffers, which the proportional size counts once.
  const size = children.length > 0 ? /^Pss:\s+(\d+)/m : /^Rss:\s+(\d+)/m
  for (const process of [pid, ...children]) {
    if (!existsSync(`/proc/${process}`)) continue
    const times = read(process, 'stat').split(') ')[1]?.split(' ').slice(11, 15) ?? []
    cost.cpuMs += times.reduce((sum, ticks) => sum + Number(ticks) * 10, 0)
    cost.megabytes += Number(size.exec(read(process, 'smaps_rollup'))?.[1] ?? 0) / 1024
  }
  return cost
}
