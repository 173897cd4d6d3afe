import type { Agent } from '@loopgate/engine'

const NO_MODEL =
  'No model is set, so Loopgate is in reminder mode and cannot answer messages. ' +
  'Loops still work: "/loop 30m drink water" sends you that text every 30 minutes. ' +
  'For an agent, set LOOPGATE_MODEL, LOOPGATE_MODEL_URL and LOOPGATE_MODEL_KEY, then restart.'

/** The agent for when no model is set: a tick delivers its prompt as written. */
export function reminderAgent(): Agent {
  return {
    remindersOnly: true,
    async run(turn) {
      turn.spend({ tokens: 0 })
      return { outcome: 'replied', text: turn.prompt ?? NO_MODEL }
    },
  }
}
