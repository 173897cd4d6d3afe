import type { Api } from 'grammy'

type GrammySignal = Parameters<Api['getMe']>[0]

/** grammY takes Node's signals, but its types name those of a polyfill. */
export function forGrammy(signal: AbortSignal | undefined): GrammySignal {
  return signal as GrammySignal
}
