import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { Field } from '../ui/field.tsx'
import { FIELDS, type FieldName, SECTIONS, type Values, valuesOf } from './fields.ts'

const SCHEDULES =
  '30s, daily 09:00, every Monday and Friday, in 20m, tomorrow 9am, auto, or cron "0 9 * * 1-5"'

interface Props {
  sessionId: string
  /** The loop that is edited. */
  loop?: LoopView
  zone?: string
  /** Events make it tick, so it can do without a schedule. */
  takesEvents: boolean
}

interface Extras {
  hint?: string
  placeholder?: string
  required?: boolean
}

/** The fields keep their own values. These are only what they start with. */
export function LoopFields({ sessionId, loop, zone, takesEvents }: Props): VNode {
  const values: Values = loop ? valuesOf(loop) : { interval: '5m' }
  const inZone = zone ? ` Clock times are in ${zone}.` : ''
  const extras: Partial<Record<FieldName, Extras>> = {
    prompt: {
      required: true,
      placeholder: 'Check the build and tell me if it breaks',
      hint: loop?.grants[0] && 'Changing it revokes what runs unasked.',
    },
    interval: loop
      ? {
          required: Boolean(values.interval),
          hint: `Now: ${loop.schedule}. A new time keeps the days or the date.`,
        }
      : {
          required: !takesEvents,
          hint: `${takesEvents ? 'Leave it empty to tick only on events' : SCHEDULES}.${inZone}`,
        },
    name: loop ? { required: true } : { hint: 'Optional, for several loops' },
    ...(zone && { tz: { placeholder: zone } }),
    ...(loop && {
      times: { hint: `From its start. So far: ${loop.ticks}` },
      for: { hint: 'A new time counts from now' },
    }),
  }

  function field(name: FieldName): VNode | null {
    if (name === 'resetPatterns' && !loop?.watch) return null
    const { type, example, ...row } = FIELDS[name]
    const value = values[name]
    return (
      <Field
        key={name}
        name={name}
        type={type === 'list' ? 'lines' : type}
        placeholder={example && `e.g. ${example}`}
        {...row}
        {...(typeof value === 'boolean' ? { defaultChecked: value } : { defaultValue: value })}
        {...extras[name]}
      />
    )
  }

  return (
    <>
      {field('prompt')}
      {field('interval')}
      <div class="pair">
        {!loop && (
          <Field
            label="Session"
            name="session"
            required
            defaultValue={sessionId}
            hint="The chat that gets the replies"
          />
        )}
        {field('name')}
      </div>
      {field('now')}
      {field('say')}
      {Object.entries(SECTIONS).map(([title, rows]) => (
        <details
          key={title}
          // Every schedule with a clock time has a zone.
          open={rows.flat().some((name) => name !== 'tz' && values[name]) || undefined}
        >
          <summary>{title}</summary>
          <div class="options">
            {rows.map((row) =>
              Array.isArray(row) ? (
                <div key={row[0]} class="pair">
                  {row.map(field)}
                </div>
              ) : (
                field(row)
              ),
            )}
          </div>
        </details>
      ))}
    </>
  )
}
