import { UsageError } from '../usage-error.ts'
import type { Environment } from './environment.ts'

/** What one kind of setting accepts. */
export interface Form<T> {
  /** Undefined for a bad value. */
  parse(text: string): T | undefined
  /** Completes "Set it to …". */
  expected: string
  /** The value is, or may hold, a secret: no message repeats it. */
  secret?: boolean
}

/** Reads settings and gathers what is wrong, so that one start names every bad value. */
export class Reader {
  readonly warnings: string[] = []
  readonly names = new Set<string>()
  readonly environment: Environment
  private readonly problems: string[]

  constructor(environment: Environment) {
    this.environment = environment
    this.problems = [...environment.problems]
  }

  has(name: string): boolean {
    return name in this.environment.variables
  }

  /** It must be set if the setting `neededBy` is. */
  get<T>(name: string, form: Form<T>, neededBy?: string): T | undefined {
    this.names.add(name)
    const text = this.environment.variables[name]
    if (text === undefined) {
      if (neededBy && this.has(neededBy)) {
        this.refuse(`${name} is not set, and ${neededBy} needs it. Set it to ${form.expected}.`)
      }
      return undefined
    }
    const value = form.parse(text)
    if (value === undefined) {
      // A key pasted on the wrong line is long; a mistyped value is short.
      const shown = form.secret || text.length > 24 ? 'not valid' : JSON.stringify(text)
      this.refuse(`${name} is ${shown}. Set it to ${form.expected}.`)
    }
    return value
  }

  refuse(problem: string): void {
    this.problems.push(problem)
  }

  /** Throws if anything was refused. */
  finish<T>(settings: T): T {
    if (this.problems.length > 0) throw new UsageError(this.problems.join('\n'))
    return settings
  }
}
