// `npm run bench [name…]` runs bench/cases/<name>.ts, or every case, and prints one table.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import os from 'node:os'
import type { Row } from './row.ts'

const cases = new URL('cases/', import.meta.url)

/** A process for each case, so that none inherits another's heap, timers or compiled code. */
async function measure(name: string): Promise<Row[]> {
  const child = fork(new URL('run-case.ts', import.meta.url), [new URL(`${name}.ts`, cases).href], {
    execArgv: [...process.execArgv, '--expose-gc'],
    stdio: ['ignore', 2, 2, 'ipc'],
  })
  let rows: Row[] = [{ figure: name, measured: 'crashed', target: '', met: false }]
  child.on('message', (message) => {
    rows = message as Row[]
  })
  await once(child, 'close')
  return rows
}

function table(rows: Row[]): string {
  const head = ['Figure', 'Measured', 'Target', 'Met']
  const body = rows.map((row) => [row.figure, row.measured, row.target, row.met ? 'yes' : 'NO'])
  const widths = head.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  )
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join(' | ')} |`)
    .join('\n')
}

function hardware(): string {
  const memory = Math.round(os.totalmem() / 2 ** 30)
  const processor = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model.trim()}`
  return `${processor}, ${memory} GiB, ${os.type()} ${os.arch()}, Node ${process.versions.node}`
}

const known = readdirSync(cases)
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.slice(0, -'.ts'.length))
const asked = process.argv.slice(2)
const unknown = asked.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`)
  process.exit(2)
}

const rows: Row[] = []
for (const name of asked.length > 0 ? asked : known) {
  console.error(`Measuring ${name}…`)
  rows.push(...(await measure(name)))
}
console.log(`\n${table(rows)}\n\n${hardware()}`)
process.exitCode = rows.every((row) => row.met) ? 0 : 1
