import type { Client } from '@libsql/client/sqlite3'
import { sql } from 'drizzle-orm'
import type pg from 'pg'
import { LoopgateError } from '../../errors.ts'
import { migrate as createTables } from '../libsql/connection.ts'
import {
  cannotOpen,
  configOf,
  createPool,
  type Database,
  inTransaction,
  migrate,
  schemaVersion,
} from '../postgres/connection.ts'
import { insertRows, readerOf } from './file.ts'
import { type Cell, keyOf, type PageReader, pagesOf, ROWS_PER_PAGE, tables } from './tables.ts'

async function withPool<T>(url: string, work: (pool: pg.Pool) => Promise<T>): Promise<T> {
  const pool = createPool(configOf(url, 'loopgate-backup'))
  try {
    return await work(pool)
  } catch (error) {
    throw cannotOpen(error)
  } finally {
    await pool.end()
  }
}

async function liveWorkers(db: Database): Promise<number> {
  return (
    (await db.execute(sql`select from loopgate_workers where expires_at > clock_timestamp()`))
      .rowCount ?? 0
  )
}

export function describePostgres(url: string): Promise<string> {
  return withPool(url, (pool) =>
    inTransaction(pool, async (db) => {
      const version = await schemaVersion(db)
      if (version === 0) return 'PostgreSQL, empty; the first start makes its tables'
      return `PostgreSQL, schema ${version}, workers running: ${await liveWorkers(db)}`
    }),
  )
}

/** Copies one snapshot into an empty libSQL file. */
export function exportPostgres(url: string, file: Client): Promise<void> {
  return withPool(url, async (pool) => {
    await migrate(pool)
    await createTables(file, 0)
    const copy = async (db: Database): Promise<void> => {
      for await (const { table, rows } of pagesOf(postgresReader(db)))
        await insertRows(file, table, rows)
    }
    await inTransaction(pool, copy, 'isolation level repeatable read read only')
  })
}

function postgresReader(db: Database): PageReader {
  return async (table, after) => {
    const key = sql.raw(keyOf(table))
    const columns = sql.raw(Object.keys(table.columns).join(', '))
    const from = after.length > 0 ? sql`where (${key}) > ${after}` : sql``
    const { rows } = await db.execute<{ cells: Cell[] }>(
      sql`select json_build_array(${columns}) as cells from ${sql.raw(`loopgate_${table.name}`)} ${from}
          order by ${key} limit ${ROWS_PER_PAGE}`,
    )
    return rows.map(({ cells }) => cells)
  }
}

/** Replaces everything in one transaction. `refusal` is thrown if that would lose data. */
export function importPostgres(
  file: Client,
  url: string,
  refusal: Error | undefined,
): Promise<void> {
  const all = sql.raw(tables.map(({ name }) => `loopgate_${name}`).join(', '))
  return withPool(url, async (pool) => {
    await migrate(pool)
    await inTransaction(pool, async (db) => {
      await db.execute(sql`lock table loopgate_workers in share mode`)
      if ((await liveWorkers(db)) > 0) {
        throw new LoopgateError(
          'store_unavailable',
          'Workers are using this database. Stop them all, then restore.',
        )
      }
      const used = await db.execute(sql`select from loopgate_sessions limit 1`)
      if (refusal && used.rowCount) throw refusal
      await db.execute(sql`truncate ${all}`)
      for await (const { table, rows } of pagesOf(readerOf(file))) {
        const cells = Object.values(table.columns).map(
          (type, index) => `(value->>${index})::${type}`,
        )
        await db.execute(sql`insert into ${sql.raw(`loopgate_${table.name} select ${cells.join(', ')}`)}
          from json_array_elements(${JSON.stringify(rows)}::json)`)
      }
      await db.execute(
        sql`select setval(pg_get_serial_sequence('loopgate_journal', 'id'), max(id)) from loopgate_journal`,
      )
    })
  })
}
