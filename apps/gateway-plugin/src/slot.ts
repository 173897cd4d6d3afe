import { messageOf } from '@loopgate/engine'
import type { Bridge } from './bridge.ts'

/** The host waits five seconds for a service to stop. */
const GRACE_MS = 1000
const NOT_RUNNING = 'The outer-loop plugin is not running yet. Try again in a moment.'

/**
 * Holds the process's one bridge. OpenClaw loads the plugin several times, each with module
 * variables of its own, and runs the service in one copy but some hooks in another.
 */
interface Slot {
  /** Starts and stops, one after the other. Never rejects. */
  changes: Promise<void>
  bridge?: Bridge
  owner?: object
  failure?: string
}

const KEY = Symbol.for('loopgate.openclaw.slot')

function slot(): Slot {
  const shared = globalThis as { [KEY]?: Slot }
  shared[KEY] ??= { changes: Promise.resolve() }
  return shared[KEY]
}

export function currentBridge(): Bridge | undefined {
  return slot().bridge
}

/** Waits for a start that is under way. Rejects with a message for the user. */
export async function readyBridge(): Promise<Bridge> {
  await slot().changes
  const { bridge, failure } = slot()
  if (!bridge) throw new Error(failure ?? NOT_RUNNING)
  return bridge
}

/** Stops whichever bridge runs, then opens the owner's. */
export function occupy(owner: object, open: () => Promise<Bridge>): Promise<void> {
  return change(async (state) => {
    await empty(state)
    state.owner = owner
    state.bridge = await open()
  })
}

/** Does nothing if a later copy of the plugin has taken over. */
export function release(owner: object): Promise<void> {
  return change(async (state) => {
    if (state.owner === owner) await empty(state)
  })
}

async function empty(state: Slot): Promise<void> {
  try {
    // The hooks still reach the bridge, so that a turn which ends in time is read.
    await state.bridge?.engine.stop({ graceMs: GRACE_MS })
  } finally {
    state.bridge = state.owner = state.failure = undefined
  }
}

function change(step: (state: Slot) => Promise<void>): Promise<void> {
  const state = slot()
  state.changes = state.changes
    .then(() => step(state))
    .catch((error: unknown) => {
      state.failure = messageOf(error)
    })
  return state.changes
}
