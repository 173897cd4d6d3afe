import type { LanguageModel } from 'ai'

/** A bare string would be sent to the AI SDK's hosted gateway, so only objects count. */
export type SdkModel = Exclude<LanguageModel, string>

export interface ModelSettings {
  /** Default `openai`: any server that speaks Chat Completions. */
  provider?: 'openai' | 'anthropic'
  model: string
  /** Ends in `/v1`. Only Anthropic has a default. */
  url?: string
  key?: string
}

/** A model whose libraries load on first use. */
export interface Model {
  /** Kept out of every error and tool result. */
  readonly key?: string
  load(): Promise<SdkModel>
}

const ANTHROPIC_URL = 'https://api.anthropic.com/v1'

export function createModel({ provider, model, url, key }: ModelSettings): Model {
  if (provider === 'anthropic') {
    return {
      key,
      async load() {
        const { createAnthropic } = await import('@ai-sdk/anthropic')
        // Left undefined, either would be taken from the ANTHROPIC_* variables of another program.
        return createAnthropic({ baseURL: url || ANTHROPIC_URL, apiKey: key ?? '' })(model)
      },
    }
  }
  if (!url) {
    throw new Error('The model needs the URL of its server, such as http://localhost:11434/v1.')
  }
  return {
    key,
    async load() {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
      const settings = { name: 'openai-compatible', baseURL: url, apiKey: key, includeUsage: true }
      return createOpenAICompatible(settings)(model)
    },
  }
}
