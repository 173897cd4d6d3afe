import { and, type SQL, sql, type Table } from 'drizzle-orm'
import type { ActivityQuery, LoopFilter, LoopQuery } from '../ports/store.ts'

type Tables = Record<'activity' | 'loops' | 'sessions' | 'journal', Table>

/** The queries that both databases read alike. `find` names the function that locates a substring. */
export class Queries {
  readonly #tables: Tables
  readonly #find: SQL

  constructor(tables: Tables, find: 'instr' | 'strpos') {
    this.#tables = tables
    this.#find = sql.raw(find)
  }

  activity({ below, search, withoutLoops, limit }: ActivityQuery): SQL {
    const where = all(
      below && sql`(last_at, session_id) < (${below.lastAt}, ${below.sessionId})`,
      search ? sql`${this.#find}(lower(session_id), ${asciiLowerCase(search)}) > 0` : undefined,
      withoutLoops && sql`not has_loops`,
    )
    return sql`select session_id as "sessionId", cast(last_at as double precision) as "lastAt"
      from ${this.#tables.activity} where ${where}
      order by last_at desc, session_id desc limit ${limit}`
  }

  loops(query: LoopQuery): SQL {
    const { id, state, limit } = query
    const { range, order } = state === 'ended' ? latestEnded(query) : byName(query)
    const where = all(this.#loopFilter(query), id !== undefined && sql`id = ${id}`, range)
    return sql`select session_id as "sessionId", id, name, data,
      cast(ended_at as double precision) as "endedAt" from ${this.#tables.loops}
      where ${where} order by ${order} limit ${limit}`
  }

  loopTotals(filter: LoopFilter): SQL {
    return sql`select state, cast(count(*) as integer) as total from ${this.#tables.loops}
      where ${this.#loopFilter(filter)} group by state`
  }

  /** A tick that is owed outside its schedule is due at 0. */
  overdueTicks(dueBy: number): SQL {
    return sql`select cast(count(*) as integer) as total,
      cast(min(nullif(turn_at, 0)) as double precision) as since
      from ${this.#tables.sessions} where turn_at between 0 and ${dueBy}`
  }

  /** The ids of the first rows, up to the one that reaches `bytes`. Sizes cost no read of the texts. */
  journalIds(where: SQL, order: SQL, limit: number, bytes: number): SQL {
    return sql`select id from (
      select id, sum(size) over (order by id) - size as earlier from (
        select id, octet_length(data) as size from ${this.#tables.journal}
        where ${where} order by ${order} limit ${limit}) as page) as sized
      where earlier < ${bytes}`
  }

  #loopFilter({ sessionId, search }: LoopFilter): SQL {
    return all(
      sessionId !== undefined && sql`session_id = ${sessionId}`,
      search ? sql`${this.#find}(search, ${search}) > 0` : undefined,
    )
  }
}

function byName({ state, after }: LoopQuery): { range: SQL; order: SQL } {
  const range = all(
    state === 'live' ? sql`ended_at is null` : state !== 'all' && sql`state = ${state}`,
    after && sql`(session_id, name, id) > ${after}`,
  )
  return { range, order: sql`session_id, name, id` }
}

/** It bounds `ended_at` alone too, and does not name the state, so that the index of that time serves. */
function latestEnded({ after }: LoopQuery): { range: SQL; order: SQL } {
  const order = sql`ended_at desc, session_id desc, id desc`
  if (!after) return { range: sql`ended_at is not null`, order }
  const [sessionId, at, id] = after
  const range = sql`ended_at <= ${at} and (ended_at, session_id, id) < (${at}, ${sessionId}, ${id})`
  return { range, order }
}

function all(...conditions: (SQL | false | undefined)[]): SQL {
  return and(...conditions.map((condition) => condition || undefined)) ?? sql`true`
}

/** As `lower` does in both databases, for an id. */
function asciiLowerCase(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
}
