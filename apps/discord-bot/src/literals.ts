import { escapeLiterals, startsWithCron } from '@loopgate/engine/markdown'
import { findCodeBlocks, MESSAGE_LIMIT, splitMarkdown } from './split.ts'

/** A code span, or the `||` of a shell line, of which Discord makes a spoiler. */
const SPACED_PIPES = /``.+?``|`[^`]+`|(?<=\s)\|\|(?=\s)/g

/** A line whose text starts with a star, after any marks of a quote or a list. */
const STARRED_LINE = /^([ >]*(?:[-+] |\d+\. )?)(\* .*)/gm

/** A mention is put before a part while it is still unescaped. */
const ROOM = MESSAGE_LIMIT - 32

/** Parts of the model's Markdown that each fit in a message after `escapeProse`. */
export function splitReply(markdown: string): string[] {
  return splitMarkdown(markdown).flatMap((part) => {
    const escaped = escapeProse(part)
    // Escaping at most doubles the length.
    return escaped === part || escaped.length <= ROOM ? [part] : splitMarkdown(part, ROOM / 2)
  })
}

/** The model's Markdown, with the marks escaped that Discord would drop from paths and sums. */
export function escapeProse(markdown: string): string {
  const { text, blocks } = findCodeBlocks(markdown)
  let position = 0
  const parts = blocks.map(({ start, end }) => {
    const prose = text.slice(position, start)
    position = end
    return escapePart(prose) + text.slice(start, end)
  })
  return parts.join('') + escapePart(text.slice(position))
}

function escapePart(prose: string): string {
  const text = prose.replace(STARRED_LINE, (line, marks: string, rest: string) =>
    startsWithCron(rest) ? `${marks}\\${rest}` : line,
  )
  return escapeLiterals(text, { keepsUrls: true }).replace(SPACED_PIPES, (found) =>
    found === '||' ? '\\|\\|' : found,
  )
}
