import { estimateTokens } from '../spending/estimate.ts'
import { clean } from '../text.ts'
import type { TurnReport } from '../turns/turn.ts'
import type { HostedResult } from './host.ts'

export function reportOf(request: string, result: HostedResult): TurnReport {
  const text = result.outcome === 'replied' ? clean(result.text) : ''
  const { usage } = result
  const isKnown = usage !== undefined && Number.isFinite(usage.tokens) && usage.tokens >= 0
  return {
    ending: text.trim() === '' ? { outcome: 'undecided' } : { outcome: 'replied', text },
    request,
    tokens: isKnown ? Math.round(usage.tokens) : estimateTokens(request + text),
    estimated: !isKnown || (usage.estimated ?? false),
  }
}
