import { escapeLiterals } from './literals.ts'

// What each reader of a model's Markdown needs, so that it drops no mark that belongs to the text.

export { escapeLiterals }

const FIELD = String.raw`[ \t]+(?:[*?\d][*\d,/#LW-]*|(?:sun|mon|tue|wed|thu|fri|sat)(?:[,-]\w{3})*)(?!\S)`
/** Five fields. With a sixth, the first star is a bullet, unless another star follows it. */
const CRON_START = new RegExp(
  String.raw`^\*(?:(?:${FIELD}){4}(?!${FIELD})|(?= \* )(?:${FIELD}){5})`,
  'i',
)

/** Such as `* * * * *` or `* 9 * * 1-5 backup.sh`, which Markdown takes for a rule or a list. */
export function startsWithCron(line: string): boolean {
  return CRON_START.exec(line)?.[0].includes('*', 1) ?? false
}

// The parts of markdown-it that are used here.

interface Token {
  type: string
  content: string
}

interface BlockState {
  src: string
  line: number
  bMarks: number[]
  eMarks: number[]
  tShift: number[]
  push(type: string, tag: string, nesting: -1 | 0 | 1): Token
}

interface Ruler<Rule> {
  before(other: string, name: string, rule: Rule, options?: { alt: string[] }): void
}

interface Parser {
  core: { ruler: Ruler<(state: { tokens: Token[] }) => void> }
  block: { ruler: Ruler<typeof cronParagraph> }
}

/** A plugin for markdown-it. */
export function keepLiterals({ core, block }: Parser): void {
  block.ruler.before('hr', 'cron', cronParagraph, { alt: ['list'] })
  core.ruler.before('inline', 'literals', ({ tokens }) => {
    for (const token of tokens) {
      if (token.type === 'inline') token.content = escapeLiterals(token.content)
    }
  })
}

function cronParagraph(state: BlockState, line: number, _end: number, silent: boolean): boolean {
  const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0)
  const content = state.src.slice(start, state.eMarks[line])
  if (!startsWithCron(content)) return false
  if (silent) return true
  state.line = line + 1
  const map = [line, state.line]
  Object.assign(state.push('paragraph_open', 'p', 1), { map })
  Object.assign(state.push('inline', '', 0), { map, content: content.trim(), children: [] })
  state.push('paragraph_close', 'p', -1)
  return true
}
