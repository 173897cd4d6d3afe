import { execFile } from 'node:child_process'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'

const run = promisify(execFile)
const DEBIAN = '/usr/lib/postgresql'

/** The folder of a server's programs: on PATH, as conda-forge's are, or where Debian keeps them. */
const programs = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
].find((folder) => ['initdb', 'pg_ctl'].every((name) => existsSync(join(folder, name))))

/** For `describe.skipIf`. In CI nothing is skipped, so a missing server fails there. */
export const lacksPostgres = !programs && !process.env.CI
if (lacksPostgres) console.warn('PostgreSQL is not installed: the tests that need it are skipped.')

export interface Postgres {
  /** The URL of a new, empty database. */
  createDatabase(): Promise<string>
  /** The data folder, whose postmaster.pid names the server's process. */
  folder: string
  /** Stops it as a crash would. */
  halt(): Promise<void>
  resume(): Promise<void>
  close(): Promise<void>
}

/** A real server in a temporary folder, on loopback. `settings` are its `-c` options. */
export async function startPostgres(
  settings: Record<string, string> = { fsync: 'off' },
): Promise<Postgres> {
  if (!programs) throw new Error('PostgreSQL is not installed (initdb and pg_ctl were not found).')
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-postgres-'))
  // The server refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined
  if (user) chownSync(folder, user.uid, user.gid)
  const program = (name: string, ...args: string[]) =>
    run(join(programs, name), ['-D', folder, ...args], {
      ...user,
      cwd: folder,
      env: { LC_ALL: 'C' },
    })

  const port = await freePort()
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: "''", ...settings }
  const options = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`)
  const resume = async () =>
    void (await program('pg_ctl', 'start', '-w', '-l', 'server.log', '-o', options.join(' ')))
  const halt = async () => void (await program('pg_ctl', 'stop', '-w', '-m', 'immediate'))
  await program('initdb', '--username=loopgate', '--auth=trust', '--encoding=UTF8', '--no-sync')
  await resume()

  const urlOf = (database: string) => `postgres://loopgate@127.0.0.1:${port}/${database}`
  let databases = 0
  return {
    folder,
    halt,
    resume,
    async createDatabase() {
      databases += 1
      const name = `test${databases}`
      await query(urlOf('postgres'), `create database ${name}`)
      return urlOf(name)
    },
    async close() {
      if (existsSync(join(folder, 'postmaster.pid'))) await halt()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

export async function query(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

export function freePort(): Promise<number> {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address() as { port: number }
      server.close(() => resolve(port))
    })
  })
}
