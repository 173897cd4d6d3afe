import * as bundled from '@libsql/client/sqlite3'

type Library = Pick<typeof bundled, 'createClient' | 'LibsqlError'>

/**
 * Every copy of Loopgate in a process uses the libSQL of the first. OpenClaw reloads a plugin from
 * new copies of its files, and two SQLites in one process cannot see each other's locks: the old
 * connection, which closes only when it is collected, would delete the new one's write-ahead log.
 */
const KEY = Symbol.for('loopgate.libsql')
const shared = globalThis as { [KEY]?: Library }
shared[KEY] ??= { createClient: bundled.createClient, LibsqlError: bundled.LibsqlError }

export const { createClient, LibsqlError } = shared[KEY]
