import { clean, clip } from './strings.ts'

// Picks from a command's output the lines that say why it failed. Test runners print passing tests
// first and coverage or a build tool's complaint last, so neither end of the output will do.

const GAP = '…'
/** An excerpt of an excerpt would have two in a row. */
const REPEATED_GAP = /^…\n(?=…$)/gm
const LONGEST_LINE = 300
const SHORTEST_LINE = 100
/** Of each kind. More would not fit anyway. */
const MOST_MARKS = 40
const CONTEXT = { before: 5, after: 14 }

/** Colours and cursor moves, titles and links, and short codes. Node's own pattern takes quadratic time. */
const TERMINAL_CODE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g

/** A test that passed, was skipped or began. Its name may well hold the word "error". */
const PASSED =
  /^\s*(?:[✓✔√↓○▶]|ok\b|PASS(?:ED)?\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT|NAME)|# Subtest|\?\s.*\[no test files\])|\.\.\. (?:ok|ignored)\s*$|\s(?:PASSED|SKIPPED|XFAIL)\b|\s[.sx]+\s+\[ *\d+%\]$/
const PASSED_SUMMARY = /\bpass(?:ed|ing)\b|\b(?:0|no) (?:errors|fail)|^[#ℹ] \w+ \d/i
/** Rules, bare YAML marks, timings, and stack frames outside the project. */
const NOISE =
  /^[\s\-=_.⎯─━|]*(?:\[\d+\/\d+\]⎯*)?$|node:(?:internal|async_hooks)|^\s*(?:at|❯) .*node_modules|^\s*(?:[#ℹ] )?duration_ms|^\s*type: '|^note: run with `RUST_BACKTRACE/
const SUMMARY =
  /\b[1-9]\d* (?:failed|failing|failures?|errors?|problems?)\b|^[#ℹ] fail [1-9]|^FAILED \(|^g?make(?:\[\d+\])?: \*\*\*/
const FAILED_TEST =
  /^\s*(?:[×✕✖✗✘] (?!failing tests)|● (?!Console)|not ok\b|--- FAIL|FAIL(?:ED)?:?\s+\S|_{3,} .* _{3,}$|---- .* stdout ----)|\sFAILED\b/
const ERROR =
  /^E {2,}\S|(?:\b(?:error|fatal|panic)|\w(?:Error|Exception))(?: ?\[\w+\]| [A-Z]+\d+)?:|^\s*(?:Expected|Received)\b|panicked at|^\s*assertion .*failed|undefined reference|^\s*\d+:\d+\s+error\s|^\S+\.go:\d+:\d+: /i
/** Counts only where nothing above is found. "0 errors" and "fail 0" are no trouble. */
const TROUBLE =
  /(?<!\b(?:0|no) )\b(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|cannot|denied|not found|no such|missing|timed out)\b(?!:? 0(?:$|[,;)]))/i

/** As a terminal would leave it: without colours, and with only the last state of a redrawn line. */
export function plainOutput(output: string): string {
  return output
    .replace(TERMINAL_CODE, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .map((line) => line.slice(line.lastIndexOf('\r') + 1))
    .join('\n')
}

/**
 * At most `length` characters of plain output: its first line, which says how the command ended, then
 * the first failures with their details, and the summary. With no sign of a failure, its end.
 */
export function failingLines(output: string, length: number): string {
  const lines = linesOf(output, length)
  const ranks = rankFailures(lines)
  return ranks.size > 0 ? pick(lines, ranks, length) : lastLines(output, length)
}

/** The first line, and as much of the end as fits. */
export function lastLines(output: string, length: number): string {
  if (output.length <= length) return clean(output)
  const lines = linesOf(output, length)
  const start = Math.max(1, lines.length - length)
  const ranks = new Map(lines.slice(start).map((_, at) => [start + at, -at]))
  return pick(lines, ranks, length)
}

/** The one line that best says what failed. If all that was printed passed, how the command ended. */
export function failingLine(output: string): string {
  const lines = linesOf(output, Infinity)
  const [tests, errors] = [marksOf(lines, FAILED_TEST), marksOf(lines, ERROR)]
  const last = lines.at(-1) ?? ''
  const isTelling = ![PASSED, PASSED_SUMMARY, NOISE].some((kind) => kind.test(last))
  const at =
    tests[0] ?? errors[0] ?? marksOf(lines, TROUBLE).at(-1) ?? (isTelling ? lines.length - 1 : 0)
  return lines[at]?.trim() ?? ''
}

function linesOf(output: string, length: number): string[] {
  const longest = Math.min(LONGEST_LINE, Math.max(SHORTEST_LINE, Math.floor(length / 3)))
  const half = Math.floor(longest / 2)
  return output
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => (line.length > longest ? line.slice(0, half) + GAP + line.slice(-half) : line))
}

/** The places of the lines of one kind, each text once. */
function marksOf(lines: string[], kind: RegExp, from = 1): number[] {
  const marks = new Map<string, number>()
  for (let at = from; at < lines.length && marks.size < MOST_MARKS; at += 1) {
    const line = lines[at] ?? ''
    if (kind.test(line) && !PASSED.test(line) && !marks.has(line)) marks.set(line, at)
  }
  return [...marks.values()]
}

/** By place. The lower a line's rank, the sooner it is shown. */
function rankFailures(lines: string[]): Map<number, number> {
  const ranks = new Map<number, number>()
  const rank = (at: number, value: number): void =>
    void ranks.set(at, Math.min(value, ranks.get(at) ?? value))

  function rankContext(mark: number, direction: 1 | -1, base: number, step: number): void {
    const most = direction > 0 ? CONTEXT.after : CONTEXT.before
    for (let at = mark + direction, taken = 0; at > 0 && taken < most; at += direction) {
      const line = lines[at]
      if (line === undefined || PASSED.test(line)) return
      if (NOISE.test(line)) continue
      taken += 1
      rank(at, base + taken * step)
    }
  }

  function rankMarks(marks: number[], base: number, after: number, before: number): void {
    for (const [index, at] of marks.entries()) {
      rank(at, base + index)
      rankContext(at, 1, base + index, after)
      rankContext(at, -1, base + index, before)
    }
  }

  const tests = marksOf(lines, FAILED_TEST)
  // Passing tests log errors too, so those after the first failure matter most.
  const errors = marksOf(lines, ERROR, tests[0])
  const summaries = marksOf(lines, SUMMARY).slice(-2).reverse()
  // Go prints a test's messages above its name.
  rankMarks(tests, 0, 1.1, /--- FAIL/.test(lines[tests[0] ?? 0] ?? '') ? 0.6 : 6)
  rankMarks(errors, 0.1, 0.5, 1.6)
  if (errors.length === 0) rankMarks(marksOf(lines, ERROR), 3, 1, 2)
  const isKnown = ranks.size > 0
  if (!isKnown) rankMarks(marksOf(lines, TROUBLE).reverse(), 0.1, 1, 1)
  rankMarks(summaries, 0.2, 6, isKnown ? 6 : 0.5)
  // What was found may be harmless, and the real cause the last thing that was printed.
  if (ranks.size > 0) rankContext(lines.length, -1, tests.length > 0 ? 8 : 0, 1)
  return ranks
}

/** The best lines that fit, in their own order. */
function pick(lines: string[], ranks: Map<number, number>, length: number): string {
  const picked = [0]
  const show = (): string =>
    picked
      .toSorted((a, b) => a - b)
      .map((at, index, all) => (at > (all[index - 1] ?? 0) + 1 ? `${GAP}\n` : '') + lines[at])
      .join('\n')
      .replace(REPEATED_GAP, '')
  for (const [at] of [...ranks].sort(([, a], [, b]) => a - b)) {
    picked.push(at)
    if (show().length <= length) continue
    picked.pop()
    break
  }
  return clean(clip(show(), length))
}
