import { escapeLiterals } from '@loopgate/engine/literals'
import { findCodeBlocks } from './split.ts'

/** A code span, or the `||` of a shell line, of which Discord makes a spoiler. */
const SPACED_PIPES = /``.+?``|`[^`]+`|(?<=\s)\|\|(?=\s)/g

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
  return escapeLiterals(prose, { keepsUrls: true }).replace(SPACED_PIPES, (found) =>
    found === '||' ? '\\|\\|' : found,
  )
}
