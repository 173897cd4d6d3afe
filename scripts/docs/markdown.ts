/** Opens a generated page. `source` is the file to edit instead. */
export function generatedFrom(source: string): string {
  return `<!-- Written by "npm run docs" from ${source}. Edit that, not this page. -->`
}

export function page(blocks: (string | false | undefined)[]): string {
  return `${blocks.filter(Boolean).join('\n\n')}\n`
}

/** Joins phrases as sentences. */
export function sentences(...phrases: (string | false | undefined)[]): string {
  return phrases
    .flatMap((phrase) => (phrase ? [phrase.replace(/^./, (first) => first.toUpperCase())] : []))
    .map((phrase) => phrase.replace(/\.?$/, '.'))
    .join(' ')
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n')
}

/** Without links and code marks. */
export function plainText(markdown: string): string {
  return markdown.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1').replaceAll('`', '')
}
