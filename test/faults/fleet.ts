import { execFileSync } from 'node:child_process'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { launch, type Program, scratchFolder } from '../support/gateway.ts'
import { type History, now } from './history.ts'

export const TOKEN = 'operator-token-of-the-fault-runner'
const PRELOAD = new URL('stepped-clock.js', import.meta.url).href

export interface Worker {
  /** Never used again, not by its successor either. */
  name: string
  home: string
  program: Program
  /** Set once it listens. */
  url?: string
  listening: Promise<unknown>
}

/** The `loopgate serve` processes on one database. Signals and limits go only to these. */
export class Fleet {
  workers: Worker[] = []
  readonly #all: Worker[] = []
  readonly #offsetFile = join(scratchFolder(), 'offset')
  #offset = 0

  constructor(
    private readonly history: History,
    private readonly command: string,
    private readonly env: Record<string, string | undefined>,
  ) {
    this.stepClock(0)
  }

  start(home = scratchFolder()): Worker {
    const name = `w${this.#all.length}`
    const env = {
      ...this.env,
      LOOPGATE_HOME: home,
      LOOPGATE_PORT: '0',
      LOOPGATE_TOKEN: TOKEN,
      LOOPGATE_MODEL_KEY: `key-of-${name}`,
    }
    const preload = `${PRELOAD}?${new URLSearchParams({ offset: this.#offsetFile })}`
    const program = launch(process.execPath, ['--import', preload, this.command, 'serve'], { env })
    const listening = program.waitFor(/is listening on (http\S+)\s/).then(
      ([, url]) => Object.assign(worker, { url }),
      () => {},
    )
    const worker: Worker = { name, home, program, listening }
    void program.exited.then((code) => {
      if (this.workers.includes(worker))
        this.history.oddities.push(`${name} exited by itself (${code}): ${program.stderr}`)
    })
    this.workers.push(worker)
    this.#all.push(worker)
    return worker
  }

  /** `kill -9`, and a successor in the same home, as a supervisor would start. */
  async kill(worker: Worker): Promise<Worker> {
    this.workers = this.workers.filter((other) => other !== worker)
    this.history.faults.push({ kind: 'kill', worker: worker.name, from: now(), to: now() })
    await worker.program.stop('SIGKILL')
    return this.start(worker.home)
  }

  /** The result wakes it. */
  freeze({ name, program }: Worker): () => void {
    process.kill(program.pid, 'SIGSTOP')
    const fault = { kind: 'freeze' as const, worker: name, from: now(), to: Infinity }
    this.history.faults.push(fault)
    return () => {
      fault.to = now()
      process.kill(program.pid, 'SIGCONT')
    }
  }

  /** With a limit of 0 on the size of its files, each of its writes fails. */
  limitFiles({ program }: Worker, bytes: 0 | 'unlimited'): void {
    execFileSync('prlimit', [`--pid=${program.pid}`, `--fsize=${bytes}:`])
  }

  stepClock(ms: number): void {
    this.#offset += ms
    writeFileSync(`${this.#offsetFile}.new`, String(this.#offset))
    renameSync(`${this.#offsetFile}.new`, this.#offsetFile)
  }

  get logs(): string {
    return this.#all.map(({ name, program }) => `== ${name}\n${program.stderr}`).join('\n')
  }

  async close(): Promise<void> {
    await Promise.all(this.workers.splice(0).map(({ program }) => program.stop('SIGKILL')))
  }
}
