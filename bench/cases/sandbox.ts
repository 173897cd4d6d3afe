// The median of 101 empty `sh -c` commands: bare, with no sandbox, in bubblewrap, and with the
// extra mounts of a clone.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NO_SANDBOX, type Profile, startProcess } from '@loopgate/sandbox'
import { cleanUp, ROOT, scratchFolder } from '../../test/support/gateway.ts'
import type { Row } from '../row.ts'

const ROUNDS = 101
const MOST = 10
const CLONE_CODE = [
  ...['dist', 'node_modules', 'apps', 'packages', 'scripts', 'package.json', 'package-lock.json'],
  ...['.npmrc', 'tsdown.config.ts', 'turbo.json', 'tsconfig.base.json', 'tsconfig.build.json'],
]

async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now()
  await work()
  return performance.now() - started
}

export async function run(): Promise<Row[]> {
  const cwd = scratchFolder()
  const home = join(scratchFolder(), '.loopgate')
  mkdirSync(home)
  writeFileSync(join(cwd, '.env'), '')
  const hiding = (code: string[]): Profile => ({
    kind: 'hide-secrets',
    hidden: [home],
    reserved: [join(cwd, '.env')],
    readOnly: [process.execPath, ...code],
  })
  const through = (profile: Profile) => async () => {
    const { code } = await (await startProcess({ command: '', env: {}, cwd, profile })).exited
    if (code !== 0) throw new Error(`The empty command exited with ${code}.`)
  }
  const ways = [
    () => once(spawn('/bin/sh', ['-c', ''], { env: {}, cwd }), 'exit'),
    through(NO_SANDBOX),
    through(hiding([ROOT])),
    through(hiding(CLONE_CODE.map((name) => join(ROOT, name)))),
  ]
  const times = ways.map((): number[] => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, way] of ways.entries()) times[index]?.push(await timeOf(way))
  }
  await cleanUp()
  const [bare = 0, none = 0, installed = 0, clone = 0] = times.map(
    (each) => each.toSorted((a, b) => a - b)[ROUNDS >> 1],
  )
  const row = (what: string, time: number): Row => ({
    figure: `Time added to an empty \`sh -c\`, ${what}`,
    measured: `${((time - bare) / bare).toFixed(1)}× (${(time - bare).toFixed(1)} ms on ${bare.toFixed(1)} ms)`,
    target: `at most ${MOST}×`,
    met: time - bare <= MOST * bare,
  })
  return [
    row('with no sandbox', none),
    row('in the sandbox', installed),
    row('in the sandbox, working in the clone', clone),
  ]
}
