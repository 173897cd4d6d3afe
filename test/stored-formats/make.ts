// npx tsx test/stored-formats/make.ts v3 v3-phases v3-watches
// Writes the samples of each scene with this checkout's code, and needs pg_dump on PATH. It refuses
// a folder that exists: those of a released format are never made again.
import { execFileSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { backupStore } from '@loopgate/engine'
import { cleanUp, ROOT, scratchFolder } from '../support/gateway.ts'
import { type Postgres, startPostgres } from '../support/postgres.ts'
import { SECRET } from './scene-v3.ts'

type Fill = (url: string, home: string) => Promise<void>

/** A later format stores an earlier one's scene in its own way, so it has samples of that too. */
const scenes: Record<string, () => Promise<{ fill: Fill }>> = {
  'v1-watches': () => import('./scene-v1-watches.ts'),
  v2: () => import('./scene-v2.ts'),
  'v2-phases': () => import('./scene-v2-phases.ts'),
  v3: () => import('./scene-v3.ts'),
  'v3-phases': () => import('./scene-v2-phases.ts'),
  'v3-watches': () => import('./scene-v2.ts'),
}
const PRIVATE = [`${tmpdir()}/`, `${homedir()}/`, ROOT, SECRET]

async function make(name: string, fill: Fill, server: Postgres): Promise<void> {
  const folder = fileURLToPath(new URL(name, import.meta.url))
  mkdirSync(folder)

  const home = scratchFolder()
  await fill(join(home, 'loopgate.db'), home)
  copyFileSync(join(home, 'loopgate.db'), join(folder, 'loopgate.db'))
  await backupStore(join(home, 'loopgate.db'), join(folder, 'backup.db'))
  if (existsSync(join(home, 'logs')))
    cpSync(join(home, 'logs'), join(folder, 'logs'), { recursive: true })

  const url = await server.createDatabase()
  await fill(url, scratchFolder())
  const dump = String(execFileSync('pg_dump', ['--inserts', '--no-owner', url], { maxBuffer: 1e8 }))
  // Without comments and psql's own commands, any client can load it.
  writeFileSync(join(folder, 'postgres.sql'), dump.replace(/^(--.*|\\.*|SET .*|)\n/gm, ''))

  for (const file of ['loopgate.db', 'backup.db', 'postgres.sql']) {
    const found = PRIVATE.find((text) => readFileSync(join(folder, file)).includes(text))
    if (found)
      throw new Error(`${name}/${file} holds "${found}". Delete ${name}, and mend its scene.`)
  }
}

const names = process.argv.slice(2)
if (!names[0] || names.some((name) => !scenes[name]))
  throw new Error(`Name the folders to make, of ${Object.keys(scenes)}.`)
const server = await startPostgres()
try {
  for (const [name, load] of Object.entries(scenes))
    if (names.includes(name)) await make(name, (await load()).fill, server)
} finally {
  await server.close()
  await cleanUp()
}
