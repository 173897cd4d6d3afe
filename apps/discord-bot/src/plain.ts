import { MESSAGE_LIMIT, splitText } from './split.ts'

/**
 * Marks that format only in pairs, each with what could open and close one. The `escapeMarkdown`
 * of discord.js would also change `cron: * * * * *` and `web_fetch`, which scripts match on.
 */
const PAIRS: [mark: string, opens: RegExp, closes: RegExp][] = [
  ['*', /\*(?=\S)/, /(?<!\s)\*|\\\s\*/],
  ['_', /_/, /_\b|__./],
  ['`', /`/, /`/],
  ['~', /~~/, /~~/],
  ['|', /\|\|/, /\|\|/],
  ['[', /\[/, /\]\(/],
  // Mentions, timestamps, custom emoji and <links>, but not <placeholders>.
  ['<', /<[^ <>@#:+/]*[@#:+/]/, />/],
]

const ALWAYS = [
  /\\(?=[^0-9A-Za-z\s])/,
  // Quotes, headings, small print and lists.
  /(?=[>#*-])(?<=^ *)(?:>(?=(?:>>)? )|#(?=#{0,2}\s)|-(?=#?\s)|\*(?=\s))/,
  /\.(?<=^ *\d+\.)(?=\s)/,
  // An :emoji_name:, but not the minutes of a time or the middle of `agent:discord:<id>`.
  /:(?!discord:)(?=(?:[a-z][\w-]*|[+-]1|100|1234|8ball):)/,
].map((pattern) => pattern.source)

/** Messages that Discord shows exactly as `text` is written. */
export function splitPlain(text: string): string[] {
  return splitText(text, MESSAGE_LIMIT).flatMap((part) => {
    const escaped = escapePlain(part)
    // Escaping at most doubles the length.
    return escaped.length <= MESSAGE_LIMIT
      ? [escaped]
      : splitText(part, MESSAGE_LIMIT / 2).map(escapePlain)
  })
}

function escapePlain(text: string): string {
  const paired = PAIRS.filter(([, opens, closes]) => {
    const opener = opens.exec(text)
    return opener && closes.test(text.slice(opener.index + opener[0].length))
  })
  const marks = new RegExp([...ALWAYS, ...paired.map(([mark]) => `\\${mark}`)].join('|'), 'gm')
  const escaped = text.replace(marks, '\\$&')
  if (escaped === text) return text
  // Discord shows the backslashes inside a link, so a link that has any must not be one.
  return escaped.replace(/\S+/g, (word) =>
    word.includes('\\') ? word.replaceAll('://', '\\://') : word,
  )
}
