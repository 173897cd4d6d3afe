import { join } from 'node:path'
import { createClient } from '@libsql/client/sqlite3'
import { afterAll, beforeAll, describe } from 'vitest'
import { lacksPostgres, type Postgres, query, startPostgres } from './postgres.ts'
import { temporaryFolder } from './temporary.ts'

/** Runs the tests on each kind of database. `create` gives the URL of a new, empty one. */
export function onEachDatabase(tests: (create: () => Promise<string>) => void): void {
  describe('libSQL', () => tests(async () => join(temporaryFolder(), 'loopgate.db')))
  onPostgres(tests)
}

export function onPostgres(tests: (create: () => Promise<string>) => void): void {
  describe.skipIf(lacksPostgres)('PostgreSQL', () => {
    let server: Postgres
    beforeAll(async () => {
      server = await startPostgres()
    })
    afterAll(() => server?.close())
    tests(() => server.createDatabase())
  })
}

/** Goes behind the engine's back. Tables are written as on PostgreSQL: `loopgate_sessions`. */
export async function sql(url: string, text: string) {
  if (url.startsWith('postgres')) return query(url, text)
  const client = createClient({ url: `file:${url}` })
  try {
    return (await client.execute(text.replaceAll('loopgate_', ''))).rows
  } finally {
    client.close()
  }
}
