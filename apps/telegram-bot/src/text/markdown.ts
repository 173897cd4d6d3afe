import { keepLiterals } from '@loopgate/engine/markdown'
import MarkdownIt, { type Token } from 'markdown-it'
import { assemble, type Formatted, literal, type Mark, type Run } from './formatted.ts'

// HTML stays text. So does a link definition, or a log line like `[ERROR]: timeout` would vanish.
const parser = new MarkdownIt({ html: false }).disable('reference')
keepLiterals(parser)
/** The parser drops what lies deeper than 100. */
const DEEPEST = 90
/** A longer cell sticks out, rather than padding every row of its column. */
const WIDEST_COLUMN = 40
/** Padding must not turn a sparse table into a flood of messages. */
const MOST_GROWTH = 4
const STYLES = { strong_open: 'bold', em_open: 'italic', s_open: 'strikethrough' } as const
/** Telegram refuses a whole message over a link to a bare host, and a `tg:` link can ping. */
const WEB_LINK = /^https?:\/\/[\w-]+\.[\w.-]+(?:[:/?#]|$)/i

/** Turns the model's Markdown into text and entities. It makes no mention, button or media. */
export function renderMarkdown(markdown: string): Formatted {
  const source = markdown.toWellFormed()
  const tokens = parser.parse(source, {})
  if (tokens.some(({ level }) => level > DEEPEST)) return literal(source)
  const rendered = assemble(blockRuns(tokens, source.split(/\r\n?|\n/)))
  return rendered.text.trim() === '' ? literal(source) : rendered
}

function blockRuns(tokens: Token[], lines: string[]): Run[] {
  const runs: Run[] = []
  let marks: readonly Mark[] = []
  const outer: (readonly Mark[])[] = []
  let depth = 0
  let gap: Run | undefined
  let table: { rows: string[][]; source: string[] } | undefined

  const write = (block: Run[], gapAfter = depth > 0 ? '\n' : '\n\n'): void => {
    // A gap is quoted only between two blocks of one quote.
    if (gap) runs.push({ text: gap.text, marks: marks.filter((mark) => gap?.marks.includes(mark)) })
    for (const run of block) runs.push(run)
    gap = { text: gapAfter, marks }
  }
  const writeCode = (text: string, language?: string): void =>
    write([{ text, marks: [...marks, { type: 'pre', ...(language && { language }) }] }])

  for (const token of tokens) {
    switch (token.type) {
      case 'blockquote_open':
      case 'heading_open':
        outer.push(marks)
        marks = adding(marks, { type: token.type === 'heading_open' ? 'bold' : 'blockquote' })
        break
      case 'blockquote_close':
      case 'heading_close':
        marks = outer.pop() ?? []
        break
      case 'list_item_open': {
        const bullet = token.info ? token.info + token.markup : '•'
        if (gap) gap.text ||= '\n'
        write([{ text: `${'   '.repeat(depth)}${bullet} `, marks }], '')
        depth += 1
        break
      }
      case 'list_item_close':
        depth -= 1
        break
      case 'bullet_list_close':
      case 'ordered_list_close':
        if (gap && depth === 0) gap.text = '\n\n'
        break
      case 'fence':
      case 'code_block':
        writeCode(token.content.replace(/\n$/, ''), /^[\w#+.-]{1,32}/.exec(token.info.trim())?.[0])
        break
      case 'hr':
        write([{ text: '———', marks }])
        break
      case 'table_open':
        table = { rows: [], source: token.map ? lines.slice(...token.map) : [] }
        break
      case 'tr_open':
        table?.rows.push([])
        break
      case 'table_close':
        if (table) writeCode(tableText(table.rows, table.source))
        table = undefined
        break
      case 'inline':
        if (table) table.rows.at(-1)?.push(cellText(token))
        else write(inlineRuns(token, marks, (url) => WEB_LINK.test(url)))
    }
  }
  return runs
}

/** A link that cannot be made keeps its target, as text. */
function inlineRuns(
  inline: Token,
  around: readonly Mark[],
  canLink: (url: string) => boolean,
): Run[] {
  const runs: Run[] = []
  let marks = around
  const outer: { marks: readonly Mark[]; start: number; url?: string }[] = []

  const open = (mark: Mark | undefined, url?: string): void => {
    outer.push({ marks, start: runs.length, url })
    if (mark) marks = adding(marks, mark)
  }
  const openLink = (url: string, showsItself: boolean): void => {
    if (showsItself) open(undefined)
    else open(canLink(url) ? { type: 'text_link', url } : undefined, url)
  }
  const close = (): void => {
    const { marks: before = around, start = 0, url } = outer.pop() ?? {}
    marks = before
    if (!url) return
    const label = textOf(runs.slice(start)).trim()
    if (label === '') runs.push({ text: url, marks })
    else if (!canLink(url) && label !== url) runs.push({ text: ` (${url})`, marks })
  }
  const visit = (token: Token): void => {
    const { type, content } = token
    if (type === 'link_open') openLink(`${token.attrGet('href')}`, token.markup === 'autolink')
    else if (type === 'image') {
      openLink(`${token.attrGet('src')}`, false)
      token.children?.forEach(visit)
      close()
    } else if (type in STYLES) open({ type: STYLES[type as keyof typeof STYLES] })
    else if (token.nesting < 0) close()
    else if (type === 'code_inline')
      runs.push({ text: content, marks: [...marks, { type: 'code' }] })
    else runs.push({ text: type.endsWith('break') ? '\n' : content, marks })
  }
  inline.children?.forEach(visit)
  return runs
}

/** Telegram cannot nest an entity in one of its own kind. */
function adding(marks: readonly Mark[], mark: Mark): readonly Mark[] {
  return marks.some(({ type }) => type === mark.type) ? marks : [...marks, mark]
}

function textOf(runs: Run[]): string {
  return runs.map(({ text }) => text).join('')
}

function cellText(cell: Token): string {
  return textOf(inlineRuns(cell, [], () => false))
}

/** Telegram has no tables, so columns are lined up in a code block. */
function tableText(rows: string[][], source: string[]): string {
  const [head = [], ...body] = rows
  // The parser drops cells beyond the header's, which an unescaped `a | b` in a cell makes.
  if (source.some((line) => countCells(line) > head.length)) return source.join('\n')
  const widths = head.map((_, column) =>
    rows.reduce(
      (most, row) => Math.max(most, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)),
      1,
    ),
  )
  const area = rows.length * widths.reduce((sum, width) => sum + width, 0)
  if (area > MOST_GROWTH * source.join('').length) return source.join('\n')
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)))
    .map((row) => row.join(' | ').trimEnd())
    .join('\n')
}

function countCells(line: string): number {
  return line
    .trim()
    .replace(/^[>\s]*\||\|$/g, '')
    .split(/(?<!\\)\|/).length
}
