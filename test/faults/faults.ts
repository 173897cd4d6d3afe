import { setTimeout as sleep } from 'node:timers/promises'
import { DAY, SECOND } from '@loopgate/engine'
import type { Worker } from './fleet.ts'
import { now } from './history.ts'
import { hasOneTurn } from './scripts.ts'
import type { Site } from './site.ts'

export type Inflict = (site: Site) => Promise<void>

/** On a busy machine, a sound turn in a workspace can take 15 seconds. */
export const TURN_TIMEOUT = 30 * SECOND
/** The lease, a heartbeat and a little more. */
const PAST_THE_LEASE = 25 * SECOND

/** Kills one worker or more, and now and then its successor as it starts. */
export const kill: Inflict = async ({ fleet, random }) => {
  const surely = random.pick(fleet.workers)
  const victims = fleet.workers.filter((worker) => random.chance(0.7) || worker === surely)
  const plans = victims.map((worker) => ({
    worker,
    delays: Array.from({ length: random.chance(0.3) ? 2 : 1 }, () => random.between(0, 1500)),
  }))
  await Promise.all(
    plans.map(async ({ worker, delays }) => {
      let current = worker
      for (const delay of delays) {
        await sleep(delay)
        current = await fleet.kill(current)
      }
    }),
  )
}

/** A random kill seldom meets a send, which is brief, so here Telegram holds one open for it. */
export const killWhileSending: Inflict = async (site) => {
  const { outside, fleet } = site
  const sends = () => outside.telegram.callsOf('sendMessage').length
  const before = sends()
  outside.channelHealth = 'hanging'
  await site.expect('a send', () => sends() > before)
  await Promise.all(fleet.workers.map((worker) => fleet.kill(worker)))
  outside.channelHealth = 'well'
}

/** Kills every worker while a command has half changed the workspace. The goal then ends, or goes on. */
export const killInCommand =
  (goal: 'ends' | 'goes on'): Inflict =>
  async (site) => {
    const { outside, fleet } = site
    const stale = outside.project.running
    await site.expect('a command', () => {
      const { running } = outside.project
      return running && running !== stale && hasOneTurn(running) === (goal === 'ends')
    })
    await Promise.all(fleet.workers.map((worker) => fleet.kill(worker)))
  }

/** Stops a worker in the middle of a turn, which the model then answers, and wakes it after the takeover. */
export const freeze: Inflict = async (site) => {
  const { fleet, history, outside } = site
  let openGate = () => {}
  outside.modelGate = new Promise((resolve) => {
    openGate = resolve
  })
  const worker = await site.expect('a turn to freeze', () => {
    const open = history.turns.filter(({ endedAt }) => endedAt === undefined)
    return fleet.workers.find(({ name }) => open.some((turn) => turn.worker === name))
  })
  const wake = fleet.freeze(worker)
  openGate()
  await Promise.all([site.recovered(), sleep(PAST_THE_LEASE)])
  wake()
}

/** A new loop is asked for meanwhile. It must be refused, and not confirmed before the fault is over. */
async function refuseWrites(site: Site, ms: number): Promise<void> {
  const { users, history } = site
  const before = users.refusals
  users.startLoop()
  const request = history.requests.at(-1)
  await Promise.all([site.expect('a refusal', () => users.refusals > before), sleep(ms)])
  if (request?.answer) history.oddities.push(`a false confirmation: ${request.answer.text}`)
}

export const restartDatabase =
  (downMs: number): Inflict =>
  (site) =>
    site.during('database down', async () => {
      await site.postgres?.halt()
      await refuseWrites(site, downMs)
      await site.postgres?.resume()
    })

/** With `kill`, what only seemed to be stored is gone for good. */
export const fillDisk =
  (then: 'free' | 'kill'): Inflict =>
  async (site) => {
    const { fleet } = site
    const worker = fleet.workers[0] as Worker
    await site.during('disk full', async () => {
      fleet.limitFiles(worker, 0)
      await refuseWrites(site, 5 * SECOND)
      if (then === 'free') fleet.limitFiles(worker, 'unlimited')
    })
    if (then === 'kill') await fleet.kill(worker)
  }

/** On PostgreSQL the time is the server's, so there a step of the workers' clocks excuses nothing. */
const stepClock =
  (kind: 'clock jump' | 'clock set back', ms: number, lastsMs = 0): Inflict =>
  (site) =>
    site.during(site.postgres ? 'unused clock' : kind, () => {
      site.fleet.stepClock(ms)
      return sleep(lastsMs)
    })

export const clockFarAhead = stepClock('clock jump', 10 * DAY)
export const clockCorrected = stepClock('clock jump', -10 * DAY)
export const clockSetBack = stepClock('clock set back', -12 * SECOND, 12 * SECOND)

export const modelFails: Inflict = (site) => sicken(site, 'model', 'failing', 6 * SECOND)
export const modelHangs: Inflict = (site) => sicken(site, 'model', 'hanging', TURN_TIMEOUT)
export const channelFails: Inflict = (site) => sicken(site, 'channel', 'failing', 6 * SECOND)
/** The calls are never answered, so the bot must give up on them by itself. */
export const channelHangs: Inflict = (site) => sicken(site, 'channel', 'hanging', 25 * SECOND)

function sicken(site: Site, part: 'model' | 'channel', how: 'hanging' | 'failing', ms: number) {
  return site.during(`${part} down`, async () => {
    const until = now() + ms
    // A call that hangs holds its session for a whole timeout, so only the early ones do.
    site.outside[`${part}Health`] = how
    await sleep(how === 'hanging' ? 6 * SECOND : ms)
    site.outside[`${part}Health`] = 'well'
    await sleep(Math.max(0, until - now()))
  })
}
