import type { Run } from '../../ports/events.ts'
import { clean, clip } from '../../text/strings.ts'
import { failureOfSource } from './health.ts'
import { nameOf } from './sources.ts'
import type { Finding, Read, Watch } from './types.ts'

const CHANGE_CHARACTERS = 500
const MOST_SOURCES = 5

/** The start of what each source has that is new. Undefined if none has anything. */
export function changeIn(read: Read): string | undefined {
  return describe(read, newContent)
}

/** A watch may wait for a page to go or to come back. Any other outage must not displace its last change. */
export function noteFinalChange(watch: Watch, read: Read, now: number): void {
  const text = describe(read, (finding) => newContent(finding) ?? outage(finding))
  if (text && text !== changeIn(read)) watch.lastChange = { at: now, text }
}

function describe(
  { findings }: Read,
  changeOf: (finding: Finding) => string | undefined,
): string | undefined {
  const changes = findings.flatMap((finding) => {
    const change = changeOf(finding)
    if (!change) return []
    const text = clean(clip(change, CHANGE_CHARACTERS))
    return findings.length > 1 ? `${nameOf(finding.watched)}:\n${text}` : text
  })
  return changes.slice(0, MOST_SOURCES).join('\n\n') || undefined
}

function newContent({ state, difference, uncompared, hidden, text }: Finding): string | undefined {
  if (difference) return difference
  if (uncompared) return `It cannot be compared: ${uncompared}. It holds:\n${text}`
  return state === 'changed' ? hidden : undefined
}

function outage({ state, watched }: Finding): string | undefined {
  if (state === 'back') return 'It can be read again.'
  return state === 'down' ? `It is down: ${watched.failure}` : undefined
}

/** What a loop's history keeps of a read. */
export function readInHistory(read: Read): Pick<Run, 'change' | 'unreadable'> {
  const unreadable = read.findings
    .filter(({ text }) => text === undefined)
    .slice(0, MOST_SOURCES)
    .map(({ watched }) => ({ name: nameOf(watched), failure: failureOfSource(watched) ?? '' }))
  return { change: changeIn(read), unreadable: unreadable.length > 0 ? unreadable : undefined }
}
