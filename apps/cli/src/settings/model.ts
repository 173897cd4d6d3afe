import type { ModelSettings } from '@loopgate/agent'
import * as forms from './forms.ts'
import type { Reader } from './reader.ts'

const modelName = forms.matching(/^\P{Cc}+$/u, "the model's name, as its server lists it")

/** Undefined means reminder mode. */
export function readModel(reader: Reader): ModelSettings | undefined {
  const provider = reader.get('LOOPGATE_PROVIDER', forms.oneOf('openai', 'anthropic')) ?? 'openai'
  const isAnthropic = provider === 'anthropic'
  const model = reader.get(
    'LOOPGATE_MODEL',
    modelName,
    isAnthropic ? 'LOOPGATE_PROVIDER' : 'LOOPGATE_MODEL_URL',
  )
  const url = reader
    .get(
      'LOOPGATE_MODEL_URL',
      forms.baseUrl('http://localhost:11434/v1'),
      isAnthropic ? undefined : 'LOOPGATE_MODEL',
    )
    // People paste the whole endpoint from a curl example.
    ?.replace(/\/(chat\/completions|messages)$/, '')
  // Anthropic's own server needs a key; a proxy or a local server may not.
  const key = reader.get(
    'LOOPGATE_MODEL_KEY',
    forms.key,
    isAnthropic && !reader.has('LOOPGATE_MODEL_URL') ? 'LOOPGATE_PROVIDER' : undefined,
  )

  if (url && new URL(url).pathname === '/') {
    reader.warnings.push('LOOPGATE_MODEL_URL has no path. Most servers need it to end in /v1.')
  }
  if (key && !model) {
    reader.warnings.push('LOOPGATE_MODEL_KEY is unused until LOOPGATE_MODEL is set.')
  }
  return model ? { provider, model, url, key } : undefined
}
