import type { MessageEntity } from 'grammy/types'
import type { Formatted } from './formatted.ts'

/** Telegram counts code points, so this many UTF-16 units always fit. */
const MOST_CHARACTERS = 4096
/** Telegram ignores the entities after these. */
const MOST_ENTITIES = 100
const UNBROKEN: readonly string[] = ['pre', 'code', 'text_link']
const graphemes = new Intl.Segmenter()

/**
 * Cuts text into messages that, joined, are the text again. Code or a link that fits one message
 * is never cut; longer code goes on as code.
 */
export function split({ text, entities }: Formatted, limit = MOST_CHARACTERS): Formatted[] {
  const parts: Formatted[] = []
  let carried: MessageEntity[] = []
  let taken = 0
  for (let start = 0; start < text.length; ) {
    const candidates = [...carried, ...entities.slice(taken, taken + MOST_ENTITIES + 1)]
    const furthest = Math.min(start + limit, candidates[MOST_ENTITIES]?.offset ?? Infinity)
    const whole = candidates.filter(
      ({ type, length }) => UNBROKEN.includes(type) && length <= limit,
    )
    const end = furthest >= text.length ? text.length : cutPoint(text, start, furthest, whole)
    const inside = candidates.filter(({ offset }) => offset < end)
    parts.push({
      text: text.slice(start, end),
      entities: inside.map((entity) => {
        const from = Math.max(entity.offset, start)
        return { ...entity, offset: from - start, length: Math.min(endOf(entity), end) - from }
      }),
    })
    taken += inside.length - carried.length
    carried = inside.filter((entity) => endOf(entity) > end)
    start = end
  }
  return parts
}

/** After a paragraph, a line or a word, as long as that leaves the message half full. */
function cutPoint(text: string, start: number, furthest: number, whole: MessageEntity[]): number {
  const around = (cut: number): MessageEntity | undefined =>
    whole.find((entity) => entity.offset < cut && cut < endOf(entity))
  const blocking = around(furthest)
  if (blocking && blocking.offset > start) return blocking.offset
  const room = text.slice(start, furthest)
  for (const separator of ['\n\n', '\n', ' ']) {
    const length = room.lastIndexOf(separator) + separator.length
    if (length <= Math.max(room.length / 2, separator.length)) continue
    const entity = around(start + length)
    return entity ? endOf(entity) : start + length
  }
  const cut = start + wholeCharacters(text.slice(start, furthest + 2), room.length)
  const entity = around(cut)
  return entity ? endOf(entity) : cut
}

/** How much of `text`, up to `most`, ends between two characters as a reader sees them. */
function wholeCharacters(text: string, most: number): number {
  const splitsPair = (text.codePointAt(most - 1) ?? 0) > 0xffff
  return graphemes.segment(text).containing(most)?.index || most - Number(splitsPair)
}

function endOf({ offset, length }: MessageEntity): number {
  return offset + length
}
