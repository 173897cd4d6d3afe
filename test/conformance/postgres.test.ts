import { afterAll, beforeAll, describe } from 'vitest'
import { lacksPostgres, type Postgres, startPostgres } from '../support/postgres.ts'
import { httpDriver } from './http-driver.ts'
import { conformance } from './suite.ts'

describe.skipIf(lacksPostgres)('PostgreSQL', () => {
  let server: Postgres
  beforeAll(async () => {
    server = await startPostgres()
  })
  afterAll(() => server?.close())

  conformance({ ...httpDriver, storeUrl: () => server.createDatabase() })
})
