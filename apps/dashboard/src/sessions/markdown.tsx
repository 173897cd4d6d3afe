// Tokens become elements directly: no string is ever parsed as HTML.
import { keepLiterals } from '@loopgate/middleware/markdown'
import MarkdownIt, { type Token } from 'markdown-it'
import { type ComponentChild, h } from 'preact'

// Past any of these, a text costs more to lay out than its formatting is worth.
const MOST_CHARACTERS = 32_000
const MOST_TOKENS = 5000
const MOST_CELLS = 10_000

// A reference could repeat one long address thousands of times.
const parser = new MarkdownIt({ html: false, linkify: false }).disable('reference')
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url)
keepLiterals(parser)

/** Undefined for a text that is better shown as it is. */
export function renderMarkdown(text: string): ComponentChild[] | undefined {
  if (text.length > MOST_CHARACTERS || possibleCells(text) > MOST_CELLS) return undefined
  const tokens = parser.parse(text, {}).flatMap((token) => {
    return token.type === 'inline' ? (token.children ?? []) : [token]
  })
  if (tokens.length > MOST_TOKENS || tokens.some(isTooDeep)) return undefined
  return elementsOf(tokens.filter((token) => !token.hidden).values())
}

/** A table's short rows are filled up, so a small text can make a huge one. */
function possibleCells(text: string): number {
  const lines = text.split(/[\r\n]/)
  return lines.length * Math.max(...lines.map((line) => line.split('|').length - 1))
}

/** The parser drops what lies deeper than its limit. */
function isTooDeep({ level }: Token): boolean {
  return level >= 16
}

/** Takes tokens up to the one that closes the current element. */
function elementsOf(tokens: Iterator<Token>): ComponentChild[] {
  const elements: ComponentChild[] = []
  for (let next = tokens.next(); !next.done && next.value.nesting >= 0; next = tokens.next()) {
    const token = next.value
    elements.push(token.nesting > 0 ? parentOf(token, elementsOf(tokens)) : leafOf(token))
  }
  return elements
}

function parentOf(token: Token, children: ComponentChild[]): ComponentChild {
  switch (token.type) {
    case 'link_open': {
      const href = String(token.attrGet('href'))
      return (
        <a href={href} title={href} target="_blank" rel="noopener noreferrer">
          {children}
        </a>
      )
    }
    case 'heading_open':
      return <h3>{children}</h3>
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>
    default:
      return h(token.tag, null, children)
  }
}

function leafOf(token: Token): ComponentChild {
  switch (token.type) {
    case 'fence':
    case 'code_block':
      return (
        <pre>
          <code>{token.content}</code>
        </pre>
      )
    case 'code_inline':
      return <code>{token.content}</code>
    case 'softbreak':
    case 'hardbreak':
      return <br />
    case 'hr':
      return <hr />
    case 'image':
      return `![${token.children?.map(({ content }) => content).join('') ?? ''}](${token.attrGet('src')})`
    default:
      return token.content
  }
}
