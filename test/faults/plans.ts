import { SECOND } from '@loopgate/engine'
import type { EventPlan } from './events.ts'
import {
  channelFails,
  channelHangs,
  clockCorrected,
  clockFarAhead,
  clockSetBack,
  fillDisk,
  freeze,
  type Inflict,
  killInCommand,
  killWhileSending,
  modelFails,
  modelHangs,
  restartDatabase,
  TURN_TIMEOUT as turnTimeoutMs,
} from './faults.ts'
import type { Deployment } from './site.ts'

export interface Plan extends Deployment {
  name: string
  faults: Inflict[]
  /** After `faults`, it goes on killing until it has made this many kills in all. */
  kills: number
}

const clock = [clockSetBack, clockFarAhead, clockCorrected]
const aimed = [killWhileSending, killInCommand('ends'), killInCommand('goes on')]
const disk = [fillDisk('free'), fillDisk('kill')]
const outages = [modelFails, modelHangs, channelFails, channelHangs]
/** Within the time that a worker trusts its lease, and past it. */
const [briefRestart, longRestart] = [restartDatabase(2 * SECOND), restartDatabase(22 * SECOND)]

/** The sites of a plan run side by side. */
export const short: Plan[] = [
  { name: 'libsql', workers: 1, faults: [...aimed, ...disk, ...clock], kills: 12 },
  { name: 'outages', workers: 1, turnTimeoutMs, faults: outages, kills: 0 },
  {
    name: 'postgres',
    workers: 2,
    faults: [freeze, briefRestart, killWhileSending, killInCommand('goes on')],
    kills: 4,
  },
]

/** 1,000 kills, most of them on libSQL, where no lease has to run out. */
export const long: Plan[] = [
  { name: 'libsql-1', workers: 1, faults: aimed, kills: 290 },
  { name: 'libsql-2', workers: 1, faults: aimed, kills: 290 },
  {
    name: 'outages',
    workers: 1,
    turnTimeoutMs,
    faults: [...disk, ...clock, ...outages, ...disk],
    kills: 170,
  },
  {
    name: 'postgres',
    workers: 3,
    turnTimeoutMs,
    faults: [...aimed, freeze, briefRestart, ...clock, freeze, longRestart, ...outages],
    kills: 250,
  },
]

/** Half of the kills are on each database. */
export const eventPlans = (kills: number): EventPlan[] => [
  { name: 'events-libsql', workers: 1, kills: Math.ceil(kills / 2) },
  { name: 'events-postgres', workers: 2, kills: Math.floor(kills / 2) },
]
