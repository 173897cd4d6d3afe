// Has drizzle-kit write the migration from the last release to the schemas in src/store, and embeds
// all migrations there. A format version is one migration, so the unreleased one is made anew.
// Statements that fill its new columns are written by hand, in `v<version>-data.sql`.
//
// To add a column or a table:
// 1. Edit schema.ts in both stores. A new required column needs a default.
// 2. Run `npm run migrations -w @loopgate/engine`, and delete any database that an earlier draft made.
// 3. Give the column's field to the row's type in `Changes`. Bulk writes and backups take their
//    columns from the schema, but a new table also needs its line in store/bulk.ts.
import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { readMigrationFiles } from 'drizzle-orm/migrator'

/** The format version of the last release. Raise it with a release: migrations up to it never change. */
const RELEASED = 3
/** libSQL tables with small rows that are read by key. */
const WITHOUT_ROWID = ['activity', 'listings', 'usage', 'user_usage']

const npx = (...args: string[]) =>
  execFileSync('npx', ['--no', '--', ...args], { stdio: 'inherit' })

function readJournal(folder: string): { entries: { tag: string }[] } {
  return JSON.parse(readFileSync(`${folder}/meta/_journal.json`, 'utf8'))
}

function dropUnreleased(folder: string): void {
  const journal = readJournal(folder)
  for (const { tag } of journal.entries.splice(RELEASED)) {
    rmSync(`${folder}/${tag}.sql`)
    rmSync(`${folder}/meta/${tag.split('_')[0]}_snapshot.json`)
  }
  writeFileSync(`${folder}/meta/_journal.json`, JSON.stringify(journal, null, 2))
}

/** drizzle-kit knows neither option. It alters a table by making a `__new_` one. */
function addTableOptions(file: string): void {
  const amended = readFileSync(file, 'utf8').replace(
    /CREATE TABLE `(?:__new_)?(\w+)`.*?\n\)/gs,
    (create, name) => `${create} STRICT${WITHOUT_ROWID.includes(name) ? ', WITHOUT ROWID' : ''}`,
  )
  writeFileSync(file, amended)
}

for (const [store, dialect] of Object.entries({ libsql: 'sqlite', postgres: 'postgresql' })) {
  const [folder, source] = [`migrations/${store}`, `src/store/${store}`]
  dropUnreleased(folder)
  const options = { dialect, schema: `${source}/schema.ts`, out: folder, name: `v${RELEASED + 1}` }
  const flags = Object.entries(options).map(([key, value]) => `--${key}=${value}`)
  npx('drizzle-kit', 'generate', ...flags)
  const data = `${folder}/v${RELEASED + 1}-data.sql`
  const added = readJournal(folder).entries[RELEASED]
  if (added && dialect === 'sqlite') addTableOptions(`${folder}/${added.tag}.sql`)
  if (added && existsSync(data))
    appendFileSync(`${folder}/${added.tag}.sql`, `--> statement-breakpoint\n${readFileSync(data)}`)
  const embedded = readMigrationFiles({ migrationsFolder: folder }).map(({ sql }) =>
    sql.map((statement) => statement.replace(/^--.*/gm, '').trim()).filter(Boolean),
  )
  writeFileSync(`${source}/migrations.json`, JSON.stringify(embedded, null, 2))
  npx('biome', 'format', '--write', folder, `${source}/migrations.json`)
}
