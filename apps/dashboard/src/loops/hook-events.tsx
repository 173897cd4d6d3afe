import type { Run } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { count, whole } from '../ui/format.ts'
import { Time } from '../ui/time.tsx'

type Excerpts = NonNullable<Run['eventExcerpts']>

/** Anyone with the URL can write an event, so it is only ever plain text. */
export function EventList({ events, more = 0 }: { events: Excerpts; more?: number }): VNode {
  return (
    <ol class="events">
      {events.map(({ at, name, text, length = 0 }, index) => (
        <li key={index}>
          <p class="meta">
            {at && <Time at={at} />}
            {name && <bdi>{name}</bdi>}
            {length > text.length && <span>the start of {whole(length)} characters</span>}
          </p>
          <pre class="excerpt prose">{text || <span class="muted">(empty)</span>}</pre>
        </li>
      ))}
      {more > 0 && <li class="muted">… and {count(more, 'more event')}</li>}
    </ol>
  )
}

export function TickEvents({ run: { events, eventExcerpts = [] } }: { run: Run }): VNode | null {
  if (!events) return null
  if (eventExcerpts.length === 0) return <p class="hint">{count(events, 'event')}</p>
  return (
    <details>
      <summary>{count(events, 'event')}</summary>
      <EventList events={eventExcerpts} more={events - eventExcerpts.length} />
    </details>
  )
}
