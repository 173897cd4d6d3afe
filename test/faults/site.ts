import { setTimeout as sleep } from 'node:timers/promises'
import { type Postgres, startPostgres } from '../support/postgres.ts'
import { debtsOf, delayOf, overAt, RECOVERY_LIMIT } from './debts.ts'
import { Fleet } from './fleet.ts'
import { emptyHistory, type Fault, type History, now, PERIOD } from './history.ts'
import { Outside } from './outside.ts'
import { WORKSPACE } from './project.ts'
import type { Random } from './random.ts'
import { TELEGRAM_ADMINS, TELEGRAM_USERS, Users } from './users.ts'

/** Past the limit it is a violation either way, but the report can then tell late from lost. */
const PATIENCE = 3 * RECOVERY_LIMIT

export interface Deployment {
  /** One runs on libSQL, several on PostgreSQL. */
  workers: number
  /** Only where the model hangs, since on a busy machine a short one also cuts sound turns. */
  turnTimeoutMs?: number
}

/** One deployment under load: its workers, its database, its users and the fakes around it. */
export class Site {
  readonly users: Users

  private constructor(
    readonly history: History,
    readonly random: Random,
    readonly outside: Outside,
    readonly fleet: Fleet,
    readonly postgres: Postgres | undefined,
  ) {
    this.users = new Users(history, fleet, outside, random.fork('users'))
  }

  static async open(
    command: string,
    { workers, turnTimeoutMs }: Deployment,
    random: Random,
  ): Promise<Site> {
    const history = emptyHistory()
    const outside = await Outside.start(history, random.fork('outside'))
    const postgres = workers > 1 ? await startPostgres() : undefined
    const fleet = new Fleet(history, command, {
      LOOPGATE_DATABASE_URL: await postgres?.createDatabase(),
      LOOPGATE_MODEL: 'fake-model',
      LOOPGATE_MODEL_URL: outside.model.url,
      LOOPGATE_TURN_TIMEOUT: turnTimeoutMs === undefined ? undefined : `${turnTimeoutMs / 1000}s`,
      LOOPGATE_DAILY_TOKENS: '1000000000',
      LOOPGATE_FETCH_ALLOW: new URL(outside.page.url).host,
      LOOPGATE_WEBHOOK_URL: outside.receiver.url,
      LOOPGATE_WEBHOOK_SECRET: outside.receiver.secret,
      LOOPGATE_WORKSPACES: `${WORKSPACE}=${outside.project.folder}`,
      TELEGRAM_ADMINS: TELEGRAM_ADMINS.join(),
      TELEGRAM_BOT_TOKEN: outside.telegram.token,
      TELEGRAM_API_ROOT: outside.telegram.url,
      TELEGRAM_ALLOWED_USERS: TELEGRAM_USERS.join(),
    })
    await Promise.all(Array.from({ length: workers }, () => fleet.start().listening))
    const site = new Site(history, random, outside, fleet, postgres)
    site.users.start()
    return site
  }

  /** Records a fault that lasts as long as `work`. */
  async during(kind: Fault['kind'], work: () => Promise<unknown>): Promise<void> {
    const fault = { kind, from: now(), to: Infinity }
    this.history.faults.push(fault)
    await work()
    fault.to = now()
  }

  /**
   * Waits until all that the faults so far could have delayed has happened, or is given up. Each fault
   * waits for this, since one that came sooner would excuse the delay of the one before.
   */
  async recovered(): Promise<boolean> {
    const { history } = this
    const reach = Math.max(now(), ...history.faults.map(overAt)) + PERIOD
    await sleep(reach - now())
    for (;;) {
      const began = now()
      const open = debtsOf(history, began).filter(({ dueAt, paidAt }) => dueAt <= reach && !paidAt)
      if (open.length === 0) return true
      if (open.some((debt) => delayOf(debt, history.faults, now()) > PATIENCE)) return false
      // A look grows with the history, and the fakes in this process answer nothing meanwhile.
      await sleep(Math.max(200, 20 * (now() - began)))
    }
  }

  /** Waits for something that a fault needs in order to prove anything. */
  async expect<Value>(what: string, look: () => Value): Promise<NonNullable<Value>> {
    for (const deadline = now() + PATIENCE; now() < deadline; await sleep(20)) {
      const value = look()
      if (value) return value
    }
    throw new Error(`Gave up waiting for ${what}.`)
  }

  async close(): Promise<void> {
    await Promise.all([this.users.stop(), this.fleet.close()])
    await Promise.all([this.outside.close(), this.postgres?.close()])
  }
}
