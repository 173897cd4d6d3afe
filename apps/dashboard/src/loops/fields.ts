import type { LoopRequest, LoopView } from '@loopgate/middleware/responses'

/** `cron` has no field, since Schedule takes `cron "0 9 * * *"`. */
export type FieldName = Exclude<keyof LoopRequest, 'cron'>

interface FieldRow {
  label: string
  /** A `list` has one value a line. Default: `text`. */
  type?: 'lines' | 'list' | 'number' | 'checkbox'
  hint?: string
  example?: string
}

/** The form's fields, under their names in the API. A new option of `/loop` must be added here. */
export const FIELDS: Record<FieldName, FieldRow> = {
  prompt: { label: 'Prompt', type: 'lines' },
  interval: { label: 'Schedule' },
  name: { label: 'Name' },
  now: { label: 'Run a tick now', type: 'checkbox' },
  say: { label: 'Reminder: send the text as written', type: 'checkbox' },
  days: { label: 'Days', example: 'mon-fri' },
  between: { label: 'Hours', example: '9:00-18:00' },
  tz: { label: 'Time zone', example: 'Europe/Berlin' },
  align: { label: 'Align ticks to the clock', type: 'checkbox' },
  watch: { label: 'Sources', type: 'list', hint: 'Up to five URLs or commands, one a line' },
  ignore: { label: 'Ignore', type: 'list', hint: 'One pattern a line', example: 'Last updated *' },
  only: {
    label: 'Count only',
    type: 'list',
    hint: 'Also picks the fields of an event',
    example: '$.status',
  },
  render: { label: 'Read pages in a browser', type: 'checkbox' },
  onChange: { label: 'Wake the model only when tool results change', type: 'checkbox' },
  resetPatterns: { label: 'Clear the patterns that the model set', type: 'checkbox' },
  hook: { label: 'Tick when something posts to its webhook URL', type: 'checkbox' },
  expect: { label: 'Alarm: tick only if nothing was posted in time', type: 'checkbox' },
  ntfy: {
    label: 'ntfy topic',
    hint: 'Takes events with no public address',
    example: 'https://ntfy.sh/my-topic',
  },
  if: {
    label: 'Event filter',
    type: 'list',
    hint: 'One condition a line. An event must meet them all',
    example: '$.action=completed',
  },
  secret: {
    label: 'Signature variable',
    hint: 'The name of the variable that holds the secret, not the secret itself',
    example: 'HOOK_SECRET',
  },
  to: {
    label: 'Deliver to',
    type: 'list',
    hint: 'Up to three named chats, one a line, in place of this one',
    example: 'team',
  },
  nag: { label: 'Repeat until Done, every', example: '10m' },
  quiet: { label: 'Deliver only news', type: 'checkbox' },
  until: { label: 'End when', example: 'CI is green' },
  times: { label: 'End after ticks', type: 'number', example: '10' },
  for: { label: 'End after time', example: '8h' },
  budget: { label: 'Budget', hint: 'Tokens, or US dollars', example: '200k or $2' },
  model: { label: 'Model', hint: 'Another model of the same server' },
  in: { label: 'Workspace', hint: 'The name of a folder in which it may change files unasked' },
  fresh: { label: 'Keep the conversation out of the ticks', type: 'checkbox' },
  forever: { label: 'Keep going when nobody attends', type: 'checkbox' },
}

/** The fields that are folded away, by heading. Two in a list stand side by side. */
export const SECTIONS: Record<string, (FieldName | FieldName[])[]> = {
  'Days and hours': [['days', 'between'], 'tz', 'align'],
  'Watch for changes': ['watch', ['ignore', 'only'], 'render', 'onChange', 'resetPatterns'],
  'Webhooks and events': ['hook', 'expect', 'ntfy', 'if', 'secret'],
  Delivery: ['to', 'nag', 'quiet'],
  'Limits and options': ['until', ['times', 'for'], ['budget', 'model'], 'in', 'fresh', 'forever'],
}

export type Values = Partial<Record<FieldName, string | boolean>>

const NAMES = Object.keys(FIELDS) as FieldName[]

/** What the form shows of a loop. */
export function valuesOf(loop: LoopView): Values {
  const { prompt, name, quiet, watch, hook, options = {} } = loop
  const texts = Object.entries(options).map(([key, value]) => [
    key,
    value === true || [value].flat().join('\n'),
  ])
  return {
    ...Object.fromEntries(texts),
    ...loop.scheduleFields,
    ...{ prompt, name },
    // `options` leaves out the switches that another option turns on.
    ...{ quiet, onChange: Boolean(watch), hook: Boolean(hook) },
  }
}

export function valuesIn(form: HTMLFormElement): Values {
  const data = new FormData(form)
  const values = NAMES.map((name) => [
    name,
    FIELDS[name].type === 'checkbox' ? data.has(name) : String(data.get(name) ?? '').trim(),
  ])
  return Object.fromEntries(values)
}

export function changedIn(values: Values, before: Values): FieldName[] {
  return NAMES.filter((name) => (values[name] || '') !== (before[name] || ''))
}

/** The fields that differ from `before`. The gateway checks every value, as it does those of `/loop`. */
export function changesIn(values: Values, before: Values): Partial<LoopRequest> {
  const changes = changedIn(values, before).map((name) => [name, read(name, values[name])])
  return Object.fromEntries(changes)
}

/** `false` removes an option. */
function read(name: FieldName, value: string | boolean = ''): unknown {
  if (typeof value === 'boolean' || name === 'prompt' || name === 'interval' || name === 'name')
    return value
  if (value === '') return false
  const { type } = FIELDS[name]
  if (type === 'list') return value.split('\n').flatMap((line) => line.trim() || [])
  return type === 'number' ? Number(value) : value
}

/** The gateway names a field in backticks. Gives its message with labels, and the first field named. */
export function inFormWords(message: string): { text: string; field?: FieldName } {
  let field: FieldName | undefined
  const text = message.replace(/`(\w+)`/g, (found, word) => {
    const name = NAMES.find((known) => known === word)
    field ??= name
    return name ? `“${FIELDS[name].label}”` : found
  })
  return { text, field }
}
