import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Writable } from 'node:stream'

export interface Launch {
  /** Only PATH and a scratch HOME are added, so no setting of the developer's gets in. */
  env?: Record<string, string | undefined>
  /** Default: a new, empty folder. */
  cwd?: string
}

export interface Program {
  readonly pid: number
  readonly stdin: Writable
  /** What it has printed so far; `output` is both streams. */
  stdout: string
  stderr: string
  output: string
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>
  /** The first match in `output` after `from`; rejects with the output if it exits without one. */
  waitFor(pattern: RegExp, from?: number): Promise<RegExpExecArray>
  /** Sends the signal and waits for the exit. */
  stop(signal?: NodeJS.Signals): Promise<number | string>
}

const running = new Set<Program>()
const folders: string[] = []

export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'loopgate-')))
  folders.push(folder)
  return folder
}

export function launch(command: string, args: string[], options: Launch = {}): Program {
  const scratch = scratchFolder()
  const PATH = `${dirname(process.execPath)}:${process.env.PATH}`
  const child = spawn(command, args, {
    cwd: options.cwd ?? scratch,
    env: { PATH, HOME: scratch, ...options.env },
    // Its own group, so that `cleanUp` also ends what it started.
    detached: true,
  })
  const changes = new EventEmitter()
  const program: Program = {
    pid: child.pid ?? Number.NaN,
    stdin: child.stdin.on('error', () => {}),
    stdout: '',
    stderr: '',
    output: '',
    exited: once(child, 'close')
      .then(([code, signal]) => code ?? signal)
      .finally(() => {
        running.delete(program)
        changes.emit('change')
      }),
    async waitFor(pattern, from = 0) {
      for (;;) {
        const match = pattern.exec(program.output.slice(from))
        if (match) return match
        if (!running.has(program)) throw new Error(`Exited without ${pattern}:\n${program.output}`)
        await once(changes, 'change')
      }
    },
    stop(signal = 'SIGTERM') {
      child.kill(signal)
      return program.exited
    },
  }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      program[name] += text
      program.output += text
      changes.emit('change')
    })
  }
  running.add(program)
  return program
}

function killGroup({ pid }: Program) {
  try {
    process.kill(-pid, 'SIGKILL')
  } catch {
    // It has just exited.
  }
}

process.on('exit', () => running.forEach(killGroup))

/** Kills what still runs and removes the scratch folders. */
export async function cleanUp(): Promise<void> {
  const left = [...running]
  left.forEach(killGroup)
  await Promise.allSettled(left.map((program) => program.exited))
  for (const folder of folders.splice(0)) {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
}
