import { type Clock, DAY } from '@loopgate/engine'
import type { Api } from 'grammy'
import type { Update } from 'grammy/types'
import type { Persist } from '../persist.ts'
import { forGrammy } from '../signal.ts'
import { UPDATE_TYPES } from './bridge.ts'

export const POLL_SECONDS = 30

export interface Polling {
  api: Api
  clock: Clock
  persist: Persist
  /** Rejects if the update must come again. */
  take(update: Update): Promise<void>
}

/** grammY's own loop confirms an update whose handler threw; this one only what was taken. */
export async function poll(
  { api, clock, persist, take }: Polling,
  signal: AbortSignal,
): Promise<void> {
  await persist(() => api.deleteWebhook({}, forGrammy(signal)), signal)
  let last: { id: number; at: number } | undefined
  const fetchUpdates = (): Promise<Update[]> => {
    // After a quiet week the ids start afresh, and an old offset could confirm a new update unseen.
    const offset = last && clock.now() - last.at < DAY ? last.id + 1 : undefined
    const query = { offset, timeout: POLL_SECONDS, allowed_updates: UPDATE_TYPES }
    return api.getUpdates(query, forGrammy(signal))
  }
  while (!signal.aborted) {
    for (const update of (await persist(fetchUpdates, signal)) ?? []) {
      await persist(() => take(update), signal)
      last = { id: update.update_id, at: clock.now() }
    }
  }
}
