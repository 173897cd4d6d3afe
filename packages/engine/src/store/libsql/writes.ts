import type { InStatement } from '@libsql/client/sqlite3'
import type { Changes } from '../store.ts'

// Each statement takes all of its rows as one JSON array. The client prepares every statement anew
// and binds values slowly, so this is several times faster than a statement or a variable per row.

const UPSERT_SESSIONS = `
  insert into sessions (id, turn_at, wake_at, claimed, waiting_turns, undelivered, state)
  select value->>0, value->>1, value->>2, value->>3, value->>4, value->>5, value->>6
  from json_each(?) where true
  on conflict (id) do update set turn_at = excluded.turn_at, wake_at = excluded.wake_at,
    claimed = excluded.claimed, waiting_turns = excluded.waiting_turns,
    undelivered = excluded.undelivered, state = excluded.state`

const RENAME_JOURNAL = `
  update journal set session_id = value->>1 from json_each(?) where session_id = value->>0`

const APPEND_JOURNAL = `
  insert into journal (session_id, topic, at, data)
  select value->>0, value->>1, value->>2, value->>3 from json_each(?)`

const UPSERT_BLOBS = `
  insert into blobs (key, at, value) select value->>0, value->>1, value->>2 from json_each(?) where true
  on conflict (key) do update set at = excluded.at, value = excluded.value`

const DELETE_BLOBS = 'delete from blobs where key in (select value from json_each(?))'

const UPSERT_LISTINGS = `
  insert into listings (list, session_id, search)
  select value->>0, value->>1, value->>2 from json_each(?) where true
  on conflict do update set search = excluded.search`

const DELETE_LISTINGS = `
  delete from listings where (list, session_id) in (select value->>0, value->>1 from json_each(?))`

const ADD_USAGE = `
  insert into usage (day, turns, tokens, saved_tokens)
  select value->>0, value->>1, value->>2, value->>3 from json_each(?) where true
  on conflict do update set turns = turns + excluded.turns, tokens = tokens + excluded.tokens,
    saved_tokens = saved_tokens + excluded.saved_tokens`

export function statementsOf({
  sessions,
  renames,
  journal,
  values,
  listings,
  usage,
}: Changes): InStatement[] {
  const work: [string, unknown[]][] = [
    [
      UPSERT_SESSIONS,
      sessions.map((row) => [
        row.id,
        row.turnAt,
        row.wakeAt,
        Number(row.claimed),
        row.waitingTurns,
        row.undelivered,
        row.state,
      ]),
    ],
    [RENAME_JOURNAL, renames.map(({ from, to }) => [from, to])],
    [APPEND_JOURNAL, journal.map(({ sessionId, topic, at, data }) => [sessionId, topic, at, data])],
    [
      UPSERT_BLOBS,
      values.filter(({ value }) => value !== null).map(({ key, at, value }) => [key, at, value]),
    ],
    [DELETE_BLOBS, values.filter(({ value }) => value === null).map(({ key }) => key)],
    [
      UPSERT_LISTINGS,
      listings
        .filter(({ search }) => search !== null)
        .map(({ list, sessionId, search }) => [list, sessionId, search]),
    ],
    [
      DELETE_LISTINGS,
      listings
        .filter(({ search }) => search === null)
        .map(({ list, sessionId }) => [list, sessionId]),
    ],
    [
      ADD_USAGE,
      usage.map(({ day, turns, tokens, savedTokens }) => [day, turns, tokens, savedTokens]),
    ],
  ]
  return work
    .filter(([, rows]) => rows.length > 0)
    .map(([sql, rows]) => ({ sql, args: [JSON.stringify(rows)] }))
}
