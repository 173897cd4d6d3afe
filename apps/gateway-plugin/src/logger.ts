import type { Logger } from '@loopgate/engine'
import { PLUGIN_ID, type PluginApi } from './openclaw/api.ts'

/** Writes the engine's log to OpenClaw's, which takes plain lines. */
export function hostLogger(api: PluginApi): Logger {
  const writer =
    (level: keyof Logger): Logger['info'] =>
    (fields, message) => {
      const details = JSON.stringify(fields, (_, value) =>
        value instanceof Error ? `${value}` : value,
      )
      api.logger[level](`[${PLUGIN_ID}] ${message} ${details}`)
    }
  return { info: writer('info'), warn: writer('warn'), error: writer('error') }
}
