/** Discord's limit on the content of one message. */
export const MESSAGE_LIMIT = 2000

const FENCE = '```'
const graphemes = new Intl.Segmenter()

interface CodeBlock {
  start: number
  end: number
  /** What opens it again in the next message. */
  opening: string
}

/** Cuts text at paragraphs, lines or words. Blank pieces are left out: Discord refuses them. */
export function splitText(text: string, limit: number): string[] {
  const parts: string[] = []
  for (let start = 0; start < text.length; ) {
    const end = start + limit >= text.length ? text.length : bestCut(text, start, start + limit)
    parts.push(text.slice(start, end))
    start = end
  }
  return parts.filter((part) => part.trim())
}

/** Keeps a code block in one message. One that is too long is closed and reopened at each cut. */
export function splitMarkdown(markdown: string, limit = MESSAGE_LIMIT): string[] {
  const { text, blocks } = findCodeBlocks(markdown)
  const parts: string[] = []
  let current = ''
  const flush = (): void => {
    if (current.trim()) parts.push(current)
    current = ''
  }
  const addProse = (prose: string): void => {
    const all = current + prose
    // The cut may not go back into a block that `current` already holds.
    let earliest = current.length
    let start = 0
    while (all.length - start > limit) {
      const end = bestCut(all, earliest, start + limit)
      current = all.slice(start, end)
      flush()
      start = earliest = end
    }
    current = all.slice(start)
  }

  let position = 0
  for (const block of blocks) {
    addProse(text.slice(position, block.start))
    for (const piece of splitCode(text.slice(block.start, block.end), block.opening, limit)) {
      if (current.length + piece.length > limit) flush()
      current += piece
    }
    position = block.end
  }
  addProse(text.slice(position))
  flush()
  return parts
}

/**
 * Unlike CommonMark, Discord ends a block at the next three backticks wherever they stand, and
 * shows an unclosed block as prose. A block that the model left open is closed here.
 */
export function findCodeBlocks(markdown: string): { text: string; blocks: CodeBlock[] } {
  const blocks: CodeBlock[] = []
  let text = markdown
  for (let start = text.indexOf(FENCE); start !== -1; ) {
    const body = start + FENCE.length
    const header = /^[\w+#.-]{0,32}(?=\r?\n)/.exec(text.slice(body, body + 34))?.[0]
    let closing = text.indexOf(FENCE, body + 1)
    if (closing === -1) {
      const before = text.slice(text.lastIndexOf('\n', start) + 1, start)
      const code = text.slice(body + (header?.length ?? 0))
      if (header === undefined || before.trim() || !code.trim()) break
      text += `\n${FENCE}`
      closing = text.length - FENCE.length
    }
    const end = closing + FENCE.length
    blocks.push({ start, end, opening: `${FENCE}${header ?? ''}\n` })
    start = text.indexOf(FENCE, end)
  }
  return { text, blocks }
}

function splitCode(block: string, opening: string, limit: number): string[] {
  if (block.length <= limit) return [block]
  const header = opening.trimEnd()
  const code = block.slice(header.length, -FENCE.length).replace(/^\r?\n/, '')
  return splitText(code, limit - opening.length - FENCE.length - 1).map(
    (piece) => `${opening}${piece}${piece.endsWith('\n') ? '' : '\n'}${FENCE}`,
  )
}

/** The most natural place to cut from `start` up to `end`, where more text follows. */
function bestCut(text: string, start: number, end: number): number {
  const window = text.slice(start, end)
  const half = window.length / 2
  const paragraph = window.lastIndexOf('\n\n')
  if (paragraph >= half) return start + paragraph + 2
  for (const separator of ['\n', ' ']) {
    const at = window.lastIndexOf(separator)
    if (at > 0) return start + at + 1
  }
  // Two more units show whether the last character goes on past the end.
  const whole = graphemes.segment(text.slice(start, end + 2)).containing(window.length)?.index
  if (whole) return start + whole
  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end
}
