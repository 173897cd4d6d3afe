import { and, eq, gte, lt, type SQL, sql } from 'drizzle-orm'
import type { LibSQLDatabase } from 'drizzle-orm/libsql'
import { drizzle } from 'drizzle-orm/libsql/sqlite3'
import type {
  ActivityQuery,
  Changes,
  JournalQuery,
  JournalRow,
  ListQuery,
  Lock,
  LoopFilter,
  LoopQuery,
  NextDue,
  Store,
  StoredSession,
  Transaction,
  UsageRow,
  UserUsageRow,
} from '../../ports/store.ts'
import { Queries } from '../queries.ts'
import { newWorkerId } from '../worker-id.ts'
import { type Database, openDatabase } from './database.ts'
import { selectJournal } from './journal.ts'
import {
  activity,
  blobs,
  files,
  journal,
  listings,
  loops,
  sessions,
  usage,
  userUsage,
} from './schema.ts'
import { statementsOf } from './writes.ts'

/** Each holds up to a megabyte, and a call blocks the event loop. */
const FILE_PARTS_PER_PRUNE = 20

const queries = new Queries({ activity, journal, loops, sessions }, 'instr')

export async function openLibsql(path: string): Promise<Store> {
  return new LibsqlStore(await openDatabase(path))
}

/** One process owns the file, so holding a session takes no more than running one commit at a time. */
class LibsqlStore implements Store {
  readonly shared = false
  readonly workerId = newWorkerId()
  readonly #database: Database
  readonly #db: LibSQLDatabase
  #lastCommit: Promise<unknown> = Promise.resolve()

  constructor(database: Database) {
    this.#database = database
    this.#db = drizzle(database.client)
  }

  async join(): Promise<void> {}

  async acquire(): Promise<Lock> {
    return { lost: new AbortController().signal, release: async () => {} }
  }

  transact(decide: (transaction: Transaction) => Promise<Changes>): Promise<void> {
    const commit = this.#lastCommit.then(async () => {
      const changes = await decide(this.#transaction)
      await this.#database.commit(() => statementsOf(changes))
    })
    this.#lastCommit = commit.catch(() => {})
    return commit
  }

  readonly #transaction: Transaction = {
    lock: (ids) => this.readSessions(ids),
    lockDue: (column, from, to, limit) =>
      this.#sessions(sql`select id, state from ${sessions}
        where ${sessions[column]} between ${from} and ${to} order by ${sessions[column]} limit ${limit}`),
    readValues: (keys) => this.readValues(keys),
    readUsage: (fromDay) => this.readUsage(fromDay),
    liveWorkers: async () => [this.workerId],
  }

  readSessions(ids: string[]): Promise<StoredSession[]> {
    return this.#sessions(sql`select id, state from ${sessions} where id in ${anyOf(ids)}`)
  }

  listSessions({ list, from, limit }: ListQuery): Promise<StoredSession[]> {
    return this.#sessions(sql`select id, state from ${listings} cross join ${sessions} on id = session_id
      where ${and(eq(listings.list, list), gte(listings.sessionId, from))}
      order by session_id limit ${limit}`)
  }

  async listActivity(query: ActivityQuery): ReturnType<Store['listActivity']> {
    const rows = await this.#rows<[string, number]>(sql`sessionId, lastAt`, queries.activity(query))
    return rows.map(([sessionId, lastAt]) => ({ sessionId, lastAt }))
  }

  async listLoops(query: LoopQuery): ReturnType<Store['listLoops']> {
    const rows = await this.#rows<[string, string, string, string | null, number | null]>(
      sql`sessionId, id, name, data, endedAt`,
      queries.loops(query),
    )
    return rows.map(([sessionId, id, name, data, endedAt]) => ({
      sessionId,
      id,
      name,
      data,
      endedAt,
    }))
  }

  countLoops(filter: LoopFilter): ReturnType<Store['countLoops']> {
    return this.#guard(() => this.#db.all(queries.loopTotals(filter)))
  }

  overdueTicks(dueBy: number): ReturnType<Store['overdueTicks']> {
    return this.#guard(() => this.#db.get(queries.overdueTicks(dueBy)))
  }

  async sessionIds(after: string, limit: number): Promise<string[]> {
    const query = sql`select id from ${sessions} where id > ${after} order by id limit ${limit}`
    return (await this.#rows<[string]>(sql`id`, query)).flat()
  }

  async claimedSessions(): Promise<string[]> {
    return (
      await this.#rows<[string]>(sql`id`, sql`select id from ${sessions} where claimed`)
    ).flat()
  }

  async readValues(keys: string[]): Promise<Map<string, string>> {
    const query = sql`select key, value from ${blobs} where key in ${anyOf(keys)}`
    return new Map(await this.#rows<[string, string]>(sql`key, value`, query))
  }

  async readFilePart(id: string, part: number): ReturnType<Store['readFilePart']> {
    const query = sql`select session_id, data from ${files} where id = ${id} and part = ${part}`
    const [row] = await this.#rows<[string, string]>(sql`session_id, data`, query)
    return row && { sessionId: row[0], bytes: Buffer.from(row[1], 'base64') }
  }

  async readJournal(query: JournalQuery): Promise<JournalRow[]> {
    const rows = await this.#rows<[number, string, string, number, string]>(
      sql`id, session_id, topic, at, data`,
      selectJournal(query, queries),
    )
    return rows.map(([id, sessionId, topic, at, data]) => ({ id, sessionId, topic, at, data }))
  }

  readUsage(fromDay: string): Promise<UsageRow[]> {
    return this.#guard(() =>
      this.#db.select().from(usage).where(gte(usage.day, fromDay)).orderBy(usage.day),
    )
  }

  readUserUsage(fromDay: string): Promise<UserUsageRow[]> {
    return this.#guard(() => this.#db.select().from(userUsage).where(gte(userUsage.day, fromDay)))
  }

  nextDue(): Promise<NextDue> {
    return this.#guard(() =>
      this.#db.get<NextDue>(sql`select
        (select min(turn_at) from sessions where turn_at is not null) as turnAt,
        (select min(wake_at) from sessions where wake_at is not null) as wakeAt,
        (select min(at) from (
          select (select at from journal order by id limit 1) as at
          union all select min(ended_at) from loops where ended_at is not null
          union all select min(at) from files
          union all select min(at) from blobs where at is not null)) as oldestAt`),
    )
  }

  depths(): Promise<{ waitingTurns: number; undelivered: number }> {
    return this.#guard(() =>
      this.#db.get(
        sql`select total(waiting_turns) as waitingTurns, total(undelivered) as undelivered from sessions`,
      ),
    )
  }

  async prune(before: number, limit: number): Promise<string[]> {
    const oldest = sql`${journal.id} in (select id from ${journal} order by id limit ${limit})`
    const expired = and(oldest, lt(journal.at, before))
    const [chains] = await this.#guard(() =>
      this.#db.batch([
        this.#db
          .select({ data: sql<ArrayBuffer>`cast(data as blob)` })
          .from(journal)
          .where(and(expired, eq(journal.topic, 'chain'))),
        this.#db.delete(journal).where(expired),
        this.#db
          .delete(files)
          .where(
            sql`rowid in (select rowid from ${files} where at < ${before} limit ${Math.min(limit, FILE_PARTS_PER_PRUNE)})`,
          ),
        this.#db
          .delete(blobs)
          .where(sql`rowid in (select rowid from ${blobs} where at < ${before} limit ${limit})`),
        this.#db
          .delete(loops)
          .where(
            sql`rowid in (select rowid from ${loops} where ended_at < ${before} limit ${limit})`,
          ),
      ]),
    )
    return chains.map(({ data }) => Buffer.from(data).toString())
  }

  scrub(): Promise<void> {
    return this.#database.scrub()
  }

  close(): Promise<void> {
    return this.#database.close()
  }

  async #sessions(query: SQL): Promise<StoredSession[]> {
    return (await this.#rows<[string, string]>(sql`id, state`, query)).map(([id, state]) => ({
      id,
      state,
    }))
  }

  /** All rows as one JSON text: the client takes far longer to hand them over one by one. */
  async #rows<Row>(columns: SQL, query: SQL): Promise<Row[]> {
    const { rows } = await this.#guard(() =>
      this.#db.run(
        sql`select cast(json_group_array(json_array(${columns})) as blob) from (${query})`,
      ),
    )
    // As bytes: on a damaged text that is not UTF-8, the client aborts the process.
    return JSON.parse(Buffer.from(rows[0]?.[0] as ArrayBuffer).toString())
  }

  #guard<T>(query: () => Promise<T>): Promise<T> {
    return this.#database.guard(query)
  }
}

function anyOf(texts: string[]): SQL {
  return sql`(select value from json_each(${JSON.stringify(texts)}))`
}
