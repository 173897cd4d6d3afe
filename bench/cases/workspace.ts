// Compares each step in a repository of 100,000 files with a bare `git grep`.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openWorkspaces } from '@loopgate/sources'
import { cleanUp, scratchFolder } from '../../test/support/gateway.ts'
import type { Row } from '../row.ts'

const FILES = 100_000
const MOST = 3

/** Once is enough: the slow ones each visit every file, and the page cache is warm. */
async function timeOf(work: () => unknown): Promise<number> {
  const started = performance.now()
  await work()
  return performance.now() - started
}

export async function run(): Promise<Row[]> {
  const cwd = scratchFolder()
  for (let n = 0; n < FILES; n++) {
    const folder = join(cwd, `${n % 100}`, `${n % 5000}`)
    if (n < 5000) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `${n}.txt`), `line ${n % 100}\n`)
  }
  const git = (...words: string[]): Buffer => execFileSync('git', words, { cwd, maxBuffer: 1e8 })
  git('init', '-q')
  writeFileSync(join(cwd, 'z.txt'), 'needle\n')
  git('add', '-A')
  const [workspace] = await openWorkspaces({ big: cwd })
  if (!workspace) throw new Error('The workspace did not open.')
  const { signal } = new AbortController()
  const bare = await timeOf(() => git('grep', 'needle'))
  const ways = {
    'A search of every file': () => workspace.search({ pattern: 'needle', limit: 200 }, signal),
    'An edit': async () => workspace.write('z.txt', await workspace.read('z.txt')),
    'An empty command': () => workspace.run(':', signal),
    'A snapshot': () => workspace.snapshot(signal),
  }
  const rows: Row[] = []
  for (const [what, work] of Object.entries(ways)) {
    const time = await timeOf(work)
    rows.push({
      figure: `${what} among ${FILES.toLocaleString('en')} files, against \`git grep\``,
      measured: `${(time / bare).toFixed(2)}× (${time.toFixed(0)} ms)`,
      target: `at most ${MOST}×`,
      met: time <= MOST * bare,
    })
  }
  await cleanUp()
  return rows
}
