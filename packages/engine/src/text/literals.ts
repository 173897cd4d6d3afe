// Models write paths, globs and sums outside code spans. Markdown would take the marks in
// `src/__init__.py` or `2*3*4` for emphasis and drop them. A stray mark is the lesser harm.

const TOKEN = /`+|<https?:[^\s<>]*>|\\[!-/:-@[-`{-~]?|\*+|_+|~~+|\n\n/
const BARE_URL = /https?:\/\/[^\s<>*`]+/
/** A word with a backslash that escapes nothing, or with a Windows path's beginning. */
const HAS_OWN_BACKSLASHES = /\\[\p{L}\p{N}\\]|(?:\b[A-Za-z]:|%|^\W*\.)\\/u
/** What a model escapes on purpose, looked for from the character before the backslash. */
const MEANT_ESCAPE = /^(?:.\\(?:[*_`~#]|\$\d)|\d\\\.(?:\s|$)|\s\\[-+>] )/s
/** Of a script that puts spaces around words. */
const SPACED = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\d]/u
const UNSPACED = /(?![\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}])\p{L}/u
const LONGEST_FOLDER = 200

/** A run of one of `*`, `_` and `~`. */
interface Run {
  marks: string
  start: number
  isEmphasis?: boolean
}

/**
 * Escapes the marks and backslashes that belong to the text, and leaves real emphasis and code
 * spans alone. `keepsUrls` is for a reader that makes a link of a bare URL, with any escapes in it.
 */
export function escapeLiterals(markdown: string, { keepsUrls = false } = {}): string {
  const isEscape = escapeTest(markdown)
  const open = new Map<string, Run>()
  const runs: Run[] = []
  const escaped = new Set<number>()
  for (const { 0: token, index: start } of tokensOutsideCode(markdown, keepsUrls)) {
    if (token === '\n\n') open.clear()
    else if (/^[*_~]/.test(token)) {
      const run = { marks: token, start }
      runs.push(run)
      pair(run, open, markdown)
    } else if (token[0] === '\\' && !isEscape(start)) {
      // Before a letter, it is text to every reader.
      if (token[1] || markdown[start + 1] === '\n') escaped.add(start)
      if (/[\\*_`~]/.test(token.slice(1))) escaped.add(start + 1)
    }
  }
  for (const { marks, start } of misreadable(runs, markdown))
    for (let place = 0; place < marks.length; place++) escaped.add(start + place)
  return markdown.replace(/[\\*_`~]/g, (mark, place) => (escaped.has(place) ? `\\${mark}` : mark))
}

function* tokensOutsideCode(text: string, keepsUrls: boolean): Generator<RegExpExecArray> {
  const tokens = new RegExp(keepsUrls ? `${TOKEN.source}|${BARE_URL.source}` : TOKEN.source, 'g')
  const spanEnds = codeSpanEnds(text)
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const end = spanEnds.get(token.index)
    if (end) tokens.lastIndex = end
    else yield token
  }
}

/** For each run of backticks, the end of the next run of its length. One pass, unlike a search from each. */
function codeSpanEnds(text: string): Map<number, number> {
  const ends = new Map<number, number>()
  const latest = new Map<number, number>()
  for (const { 0: run, index } of text.matchAll(/`+/g)) {
    const opener = latest.get(run.length)
    if (opener !== undefined) ends.set(opener, index + run.length)
    latest.set(run.length, index)
  }
  return ends
}

/** Asked in the order of the text, so that each word is read once. */
function escapeTest(text: string): (place: number) => boolean {
  const words = text.matchAll(/\S+/g)
  let [wordEnd, isPath] = [0, false]
  return (place) => {
    while (wordEnd <= place) {
      const { value: word } = words.next()
      if (!word) return false
      wordEnd = word.index + word[0].length
      isPath = HAS_OWN_BACKSLASHES.test(word[0])
    }
    return !isPath && MEANT_ESCAPE.test((text[place - 1] ?? ' ') + text.slice(place, place + 3))
  }
}

/** Closes what is open with the same marks, or opens. `***` is `*` and `**` in one. */
function pair(run: Run, open: Map<string, Run>, text: string): void {
  const { marks, start } = run
  const [mark = ''] = marks
  if (marks.length > 3) return
  const styles = marks.length === 3 ? [mark, mark + mark] : [marks]
  const before = text[start - 1] ?? ' '
  const after = text.slice(start + marks.length, start + marks.length + 2) || ' '
  const openers = styles.flatMap((style) => open.get(style) ?? [])
  const closes =
    canClose(marks, before, after) || openers.some((one) => isBoldFolder(one, run, text))
  if (openers.length === styles.length && closes) {
    for (const style of styles) open.delete(style)
    if (openers.some((opener) => isIdentifier(opener, run, text))) return
    for (const each of [...openers, run]) each.isEmphasis = true
  } else if (canOpen(marks, before, after)) {
    for (const style of styles) open.set(style, run)
  }
}

function canOpen(marks: string, before: string, after: string): boolean {
  if (/^[\s)\]},;]/.test(after) || (/["']/.test(before) && after[0] === before)) return false
  if (marks.startsWith('**'))
    return !(SPACED.test(before) || /[)\]]/.test(before)) || UNSPACED.test(after.charAt(0))
  if (marks === '~~' && UNSPACED.test(before)) return true
  return !/[\p{L}\p{N})\]}/\\.=$]/u.test(before) && !/^(?:\/|\.[^.])/.test(after)
}

function canClose(marks: string, before: string, after: string): boolean {
  if (/[\s/\\([{]/.test(before) || /^\.[A-Za-z\d]/.test(after)) return false
  if (marks.startsWith('**') || marks === '~~') return !(SPACED.test(before) && /^\d/.test(after))
  return !/^[\p{L}\p{N}(]/u.test(after)
}

/** Bold around `src/`. A glob would have a slash on the other side of its marks too. */
function isBoldFolder(opener: Run, closer: Run, text: string): boolean {
  if (closer.marks !== '**' || closer.start - opener.start > LONGEST_FOLDER) return false
  return /^[\w.@~][^\s*]*\/\*\*(?!\/|\.?\w)/.test(text.slice(opener.start + 2, closer.start + 4))
}

/** Such as `__init__`, `_foo_bar_` or the glob `*foo*bar*`. */
function isIdentifier(opener: Run, closer: Run, text: string): boolean {
  const inner = text.slice(opener.start + opener.marks.length, closer.start)
  if (closer.marks === '*') return !/\s/.test(inner) && /\w\*\w/.test(inner)
  return closer.marks[0] === '_' && /^\w+$/.test(inner) && (closer.marks + inner).includes('_', 1)
}

/** A mark that no reader could pair needs no escape, which a notification might show. */
function misreadable(runs: Run[], text: string): Run[] {
  return ['*', '_', '~'].flatMap((mark) => {
    const all = runs.filter(({ marks }) => marks[0] === mark)
    const active = all.filter(({ marks, start }) => {
      const around = (text[start - 1] ?? ' ') + (text[start + 1] ?? ' ')
      return marks.length > 1 || !(mark === '_' ? /^[A-Za-z\d]{2}$/ : /^\s\s$/).test(around)
    })
    if (active.length === 0 || all.length === 1) return []
    // Discord lets the `_` inside a word open, once something can close it.
    return (mark === '_' ? all : active).filter(({ isEmphasis }) => !isEmphasis)
  })
}
