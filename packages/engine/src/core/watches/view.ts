import type { LoopView } from '../../ports/events.ts'
import { inert } from '../../text/differences/excerpt.ts'
import { iso } from '../../text/strings.ts'
import type { Loop } from '../loops/types.ts'
import { failureOfSource, isFlapping } from './health.ts'
import { nameOf, patternsOf } from './sources.ts'
import type { Watch, Watched } from './types.ts'

type WatchView = NonNullable<LoopView['watch']>

export function watchView(loop: Loop): WatchView | null {
  if (!loop.onChange) return null
  const change = loop.watch?.lastChange
  return {
    sources: (loop.watch?.sources ?? []).map((source) => ({
      kind: source.kind,
      name: nameOf(source),
      failure: failureOfSource(source) ?? null,
      failingSince: failingSince(source) ?? null,
      warning: warningOf(source) ?? null,
      rendered: source.kind === 'url' && (loop.render || source.scripts === 'rendered'),
    })),
    ...patternsOf(loop),
    lastChange: change ? { at: iso(change.at), difference: change.text } : null,
    savesNothing: loop.watch?.savesNothing ?? null,
  }
}

/** For a confirmation and for status. */
export function watchLines(loop: Loop): string {
  const { ignore, only } = patternsOf(loop)
  const listed = (list: string[]): string => inert(list.map((each) => `"${each}"`).join(', '))
  return [
    ...(loop.watch?.sources ?? []).map(sourceLine),
    ignore.length > 0 && `Ignoring: ${listed(ignore)}`,
    only.length > 0 && `Only: ${listed(only)}`,
    lastChangeLines(loop),
    loop.note && `Note: ${inert(loop.note)}`,
  ]
    .filter(Boolean)
    .join('\n')
}

export function lastChangeLines({ watch }: Loop): string | undefined {
  const change = watch?.lastChange
  return change && `Last change, at ${iso(change.at)}:\n${inert(change.text)}`
}

function sourceLine(source: Watched): string {
  const name = source.kind === 'url' ? nameOf(source) : `the ${source.kind} ${nameOf(source)}`
  const [failure, since] = [failureOfSource(source), failingSince(source)]
  return [
    `Watching: ${name}`,
    failure && `${source.failure ? 'down' : 'unreadable'}: ${inert(failure)}`,
    since && `since ${since}`,
    source.scripts === 'rendered' && 'read in a browser',
    warningOf(source),
  ]
    .filter(Boolean)
    .join(' · ')
}

function failingSince({ health }: Watched): string | undefined {
  return health?.since === undefined ? undefined : iso(health.since)
}

function warningOf(source: Watched): string | undefined {
  if (isFlapping(source) && !source.failure) return 'it keeps failing and recovering'
  if (source.scripts !== 'unrun') return undefined
  return 'may be unreadable: it has scripts and almost no text'
}

/** Flags the loop in status and in lists. */
export function unreadableNote({ sources }: Watch): string | null {
  const unreadable = sources.filter(failureOfSource).length
  if (unreadable === 0) return null
  return sources.length === 1
    ? 'its source is unreadable'
    : `${unreadable} of its ${sources.length} sources ${unreadable === 1 ? 'is' : 'are'} unreadable`
}
