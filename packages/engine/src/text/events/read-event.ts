import type { EventRequest, EventText } from '../../ports/hooks.ts'
import { type Selection, select, within } from '../differences/json-selection.ts'
import {
  type Container,
  entriesOf,
  isContainer,
  parseJson,
  type Value,
} from '../differences/json-value.ts'
import { evenSpaces, lineMatcher } from '../differences/patterns.ts'
import { parseCondition } from './conditions.ts'
import { shortForm } from './short-form.ts'

const NOTHING_FITS = '(it has nothing that --only picks)'
/** Also after a comment, or in a Markdown fence. */
const MEANT_AS_JSON = /^\s*(?:[[{]|\/[/*]|```)/
const FORM = /^(?:multipart\/form-data|application\/x-www-form-urlencoded)/i

/** Undefined if `--if` drops the event. */
export async function readEvent(request: EventRequest): Promise<EventText | undefined> {
  const { body, contentType = '', if: conditions = [], only = [], needsShortForm } = request
  const isForm = FORM.test(contentType)
  const isShownAsItCame =
    conditions.length + only.length === 0 && !needsShortForm && !isForm && !body.includes('\n')
  if (isShownAsItCame) return { text: body }
  // `curl -d` calls any body a form.
  const json = parseJson(body)
  const document = json ?? (isForm ? await parseForm(body, contentType) : undefined)
  for (const condition of conditions) {
    if (!(await holds(condition, document)))
      return !json && MEANT_AS_JSON.test(body) ? {} : undefined
  }
  const shown = only.length === 0 ? (document ?? body) : await picked(document ?? body, only)
  const text = typeof shown === 'string' ? shown : JSON.stringify(shown)
  return { text, short: needsShortForm ? shortForm(shown) : undefined }
}

/** Undefined if the body is not the form that it is labelled as. It is then shown as text. */
async function entriesIn(
  body: string,
  type: string,
): Promise<FormData | URLSearchParams | undefined> {
  if (/^multipart/i.test(type))
    return new Response(body, { headers: { 'content-type': type } })
      .formData()
      .catch(() => undefined)
  return /^[^\s=]+=/.test(body) ? new URLSearchParams(body.trim()) : undefined
}

async function parseForm(body: string, type: string): Promise<Container | undefined> {
  const entries = await entriesIn(body, type)
  if (!entries) return undefined
  const fields = new Map<string, string[]>()
  for (const [name, entry] of entries) {
    const value = typeof entry === 'string' ? entry : await entry.text()
    if (!fields.get(name)?.push(value)) fields.set(name, [value])
  }
  // GitHub, Gitea and Slack wrap their JSON in this one field.
  const payload = fields.size === 1 && parseJson(fields.get('payload')?.join() ?? '')
  if (payload) return payload
  return Object.fromEntries(
    Array.from(fields, ([name, values]) => [name, values.length > 1 ? values : values.join()]),
  )
}

/** `=` holds if any value at the path is equal, and `!=` if none is. */
async function holds(condition: string, document: Container | undefined): Promise<boolean> {
  const { path, isNegated, value } = parseCondition(condition)
  if (!document) return isNegated
  const query = await (await import('../differences/json-path.ts')).compilePath(path)
  for (const node of query.lazyQuery(document)) {
    const found = node.value as Value
    if (!isContainer(found) && String(found).normalize() === value.normalize()) return !isNegated
  }
  return isNegated
}

async function picked(
  content: Container | string,
  patterns: string[],
): Promise<Container | string> {
  if (typeof content !== 'string') {
    const selection = await select(content, patterns)
    return selection ? pruned(content, selection) : NOTHING_FITS
  }
  const matchers = patterns.map(lineMatcher)
  const lines = content
    .split('\n')
    .filter((line) => matchers.some((fits) => fits(evenSpaces(line))))
  return lines.join('\n') || NOTHING_FITS
}

function pruned(container: Container, selection: Selection): Container {
  if (selection.isWhole) return container
  const kept = entriesOf(container).flatMap(([key, child]) => {
    const inner = within(selection, key)
    return inner ? [[key, isContainer(child) ? pruned(child, inner) : child] as const] : []
  })
  return Array.isArray(container) ? kept.map(([, child]) => child) : Object.fromEntries(kept)
}
