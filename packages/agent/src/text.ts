/** Sizes are UTF-8 bytes, which follow tokens across languages better than characters do. */
export function sizeOf(value: unknown): number {
  return Buffer.byteLength(typeof value === 'string' ? value : JSON.stringify(value))
}

const CUT = '\n[… cut …]\n'

/** Cuts out the middle: a page starts with what matters, and a log ends with it. */
export function clip(text: string, size: number): string {
  if (sizeOf(text) <= size) return text
  const bytes = Buffer.from(text)
  const half = Math.max(Math.floor((size - sizeOf(CUT)) / 2), 0)
  const head = bytes.toString('utf8', 0, half).replace(/\uFFFD$/, '')
  const tail = bytes.toString('utf8', bytes.length - half).replace(/^\uFFFD{1,3}/, '')
  return head + CUT + tail
}

export function oneLine(text: string): string {
  return clip(text.trim(), 400).replace(/\s+/g, ' ')
}

export type Redact = (text: string) => string

/** A shorter value is a placeholder such as `ollama` or `none`, and also an ordinary word. */
const SHORTEST_SECRET = 7

export function redactor(secrets: readonly (string | undefined)[]): Redact {
  const longestFirst = secrets
    .map((secret) => secret?.trim() ?? '')
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
}

/** The message of the innermost cause: `fetch failed` alone helps nobody. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const inner = error instanceof AggregateError ? error.errors[0] : error.cause
  return inner instanceof Error ? causeOf(inner) : error.message
}
