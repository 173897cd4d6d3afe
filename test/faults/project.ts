import { execFileSync, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { scratchFolder } from '../support/gateway.ts'
import { digestOf, type Visit } from './history.ts'

export const WORKSPACE = 'shop'
export const LEFTOVER = 'the lock is still held'
/** Loopgate stores a file in parts, and this size takes two. */
export const LARGE = 800_000
/** The agent's folders, and what Loopgate may add to git's: objects, and the workers' mark. */
const NOT_THE_USERS = /^(work|build|\.git\/objects)\/|^\.git\/\.loopgate-workspace-/

type Contents = Map<string, Buffer>

/** A user's git repository, with work staged, unstaged, untracked and stashed. The agent works in `work/`. */
export class Project {
  readonly folder = scratchFolder()
  readonly assets = { 'small.bin': binary(2000), 'large.bin': binary(LARGE) }
  readonly #original: Contents

  constructor() {
    const write = (name: string, content: string | Buffer) =>
      writeFileSync(join(this.folder, name), content)
    const git = (words: string) =>
      execFileSync('git', words.split(' '), { ...this.#place, stdio: 'pipe' })
    for (const name of ['work', 'build']) mkdirSync(join(this.folder, name))
    for (const [name, bytes] of Object.entries(this.assets)) write(name, bytes)
    write('.gitignore', 'build/\n')
    write('work/done', 'nothing\n')
    write('notes.txt', 'committed\n')
    const setUp = ['init', 'config user.name Ann', 'config user.email ann@example.com']
    for (const words of [...setUp, 'add -A', 'commit -m Begin']) git(words)
    for (const [text, words] of Object.entries({ stashed: 'stash', staged: 'add -A' })) {
      write('notes.txt', `${text}\n`)
      git(words)
    }
    write('notes.txt', 'unstaged\n')
    write('draft.txt', 'untracked\n')
    this.#original = this.read()
  }

  get #place() {
    return { cwd: this.folder, env: { PATH: process.env.PATH } }
  }

  /** The goal whose command runs, or ran when its worker was killed. */
  get running(): string {
    const file = join(this.folder, 'build/running')
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : ''
  }

  /** It adds, changes and removes files, and leaves a process behind that holds a lock. */
  command(subject: string, turnId: string, seconds: number): string {
    return [
      `exec 9>build/lock; flock -w 5 9 || echo '${LEFTOVER}'`,
      'sleep 600 &',
      `find work -name '*.txt' ! -name ${subject}.txt -delete`,
      `echo begun by ${turnId} >>work/${subject}.txt`,
      `echo ${subject} >build/running; sleep ${seconds.toFixed(1)}; : >build/running`,
      `echo ${subject} >work/done`,
    ].join('\n')
  }

  read(): Contents {
    const entries = readdirSync(this.folder, { recursive: true, withFileTypes: true })
    const paths = entries.flatMap((entry) =>
      entry.isFile() ? relative(this.folder, join(entry.parentPath, entry.name)) : [],
    )
    const wanted = paths.filter((path) => path.startsWith('work/') || !NOT_THE_USERS.test(path))
    return new Map(wanted.map((path) => [path, readFileSync(join(this.folder, path))]))
  }

  /** What a user finds after a goal. No file repeats or reorders a line, so counting needs no git. */
  compare(before: Contents, subject: string): Omit<Visit, 'list'> {
    const after = this.read()
    const differing = (from: Contents) =>
      [...new Set([...from.keys(), ...after.keys()])].filter(
        (path) => digestIn(from, path) !== digestIn(after, path),
      )
    const onlyIn = (one: Contents, other: Contents, path: string) =>
      linesIn(one, path).filter((line) => !linesIn(other, path).includes(line)).length
    const isWhole = spawnSync('git', ['fsck', '--connectivity-only'], this.#place).status === 0
    return {
      changed: differing(before).map(
        (path) => `${path} +${onlyIn(after, before, path)} −${onlyIn(before, after, path)}`,
      ),
      damaged: [
        ...differing(this.#original).filter((path) => !path.startsWith('work/')),
        ...(isWhole ? [] : ["git's history"]),
      ],
      isDone: linesIn(after, 'work/done').includes(subject),
    }
  }
}

const binary = (size: number) => Buffer.concat([Buffer.of(0), randomBytes(size)])
const digestIn = (files: Contents, path: string) =>
  files.has(path) && digestOf(files.get(path) ?? '')
const linesIn = (files: Contents, path: string): string[] =>
  String(files.get(path) ?? '').match(/.+/g) ?? []
