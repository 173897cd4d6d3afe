// npx tsx test/stored-formats/make.ts v2
// Writes the samples of a new format, and needs pg_dump on PATH. Those of a released one are never made again.
import { execFileSync } from 'node:child_process'
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { backupStore, MINUTE } from '@loopgate/engine'
import { cleanUp, scratchFolder } from '../support/gateway.ts'
import { startPostgres } from '../support/postgres.ts'
import { openStage, START } from './stage.ts'

async function fill(url: string, home: string): Promise<void> {
  const stage = await openStage(url, home, START)
  const { engine, model, clock, chat, settle } = stage
  const send = (address: string, text: string, key?: string) =>
    stage.send(address, text, key).then(settle)
  await engine.start()
  await send('1', 'my name is Zoë 🦉', 'first')
  await send('1', '/loop 5m --times 3 check CI')
  await send('1', '/loop weekdays 9:30 --name standup --tz Europe/Berlin list the plans')
  await send('1', '/loop auto --name feed --on-change --for 2d --until "it is out" read the feed')
  await send('1', '/loop 1h --name held --budget 200k wait')
  await send('1', '/loop pause held')
  await send('1', '/loop 1h --name gone --forever vanish')
  await send('1', '/loop cancel gone')
  await send('2', '/loop 1h --now tidy up')
  await send('3', '/outerloop on')
  await send('3', '/outerloop max 5')
  await send('3', 'fix the parser')
  await engine.proxy.command({ sessionId: 'web', text: '/loop 5m watch the deploy' }, [
    { role: 'user', content: 'I deploy to staging' },
  ])
  await clock.advance(5 * MINUTE, settle)
  chat.downFor = '4'
  await send('4', '/loop 1h --now report')

  // A stopping engine finishes its turn and starts no other, so what comes then is left waiting.
  const { script } = model
  model.script = async (request) => {
    void engine.stop()
    await stage.send('5', 'are you there?')
    return script(request)
  }
  await send('3', 'fix the lexer').catch(() => {})
  await stage.close()
}

const [name] = process.argv.slice(2)
if (!name) throw new Error('Name the folder to make, such as v2.')
const folder = fileURLToPath(new URL(name, import.meta.url))
mkdirSync(folder)

const home = scratchFolder()
await fill(join(home, 'loopgate.db'), home)
copyFileSync(join(home, 'loopgate.db'), join(folder, 'loopgate.db'))
await backupStore(join(home, 'loopgate.db'), join(folder, 'backup.db'))
cpSync(join(home, 'logs'), join(folder, 'logs'), { recursive: true })

const server = await startPostgres()
try {
  const url = await server.createDatabase()
  await fill(url, scratchFolder())
  const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', url], { encoding: 'utf8' })
  // Without comments and psql's own commands, any client can load it.
  writeFileSync(join(folder, 'postgres.sql'), dump.replace(/^(--.*|\\.*|SET .*|)\n/gm, ''))
} finally {
  await server.close()
  await cleanUp()
}
