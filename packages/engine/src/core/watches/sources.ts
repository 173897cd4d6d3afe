import type { Agent } from '../../ports/agent.ts'
import type { Patterns } from '../../ports/sources.ts'
import { isUrl, urlsIn } from '../../text/commands/sources.ts'
import type { LoopSpec } from '../../text/commands/types.ts'
import { clean, clip, digestOf } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import type { Loop } from '../loops/types.ts'
import { valueKey } from '../session/session.ts'
import type { Source } from './types.ts'

/** The URLs and commands that the user named. With none, the model's calls name the sources. */
export function namedSourcesOf(spec: Partial<LoopSpec>, agent: Pick<Agent, 'reread'>): string[] {
  if (!spec.onChange) return []
  if (spec.sources?.[0]) return spec.sources
  return agent.reread ? [] : urlsIn(spec.prompt ?? '')
}

export function sourceOf(named: string): Source {
  return isUrl(named) ? { kind: 'url', url: named } : { kind: 'command', command: named }
}

/** Without what was seen of it. */
export function bareSource(source: Source): Source {
  if (source.kind === 'call') return { kind: 'call', tool: source.tool, input: source.input }
  return sourceOf(source.kind === 'url' ? source.url : source.command)
}

/** The address of a URL, or of a call such as `web_fetch`. */
export function urlOf(source: Source): string | undefined {
  if (source.kind !== 'call') return source.kind === 'url' ? source.url : undefined
  const { url } = Object(source.input)
  return typeof url === 'string' && isUrl(url) && URL.canParse(url) ? url : undefined
}

/** The user's patterns and the model's. */
export function patternsOf({ ignore = [], only = [], watch }: Loop): Required<Patterns> {
  return {
    ignore: [...new Set([...ignore, ...(watch?.learned?.ignore ?? [])])],
    only: [...new Set([...only, ...(watch?.learned?.only ?? [])])],
  }
}

/** Stored baselines are found by it, so its form must not change. */
export function idOf(source: Source): string {
  if (source.kind === 'call') return JSON.stringify([source.tool, source.input])
  return JSON.stringify(source.kind === 'url' ? source.url : source.command)
}

export function nameOf(source: Source): string {
  if (source.kind !== 'call') return maskUrls(source.kind === 'url' ? source.url : source.command)
  return clip(maskUrls(`${source.tool} ${JSON.stringify(source.input)}`), 300)
}

export function baselineKey(loopId: string, source: Source): string {
  return valueKey.baseline(loopId, digestOf(idOf(source)))
}

/** As it is stored in the session and shown: it can hold a command's own words. */
export function shortFailure(failure: string): string {
  return clean(clip(maskUrls(failure.trim()), 500)).replace(/\s+/g, ' ') || 'no reason was given'
}
