import type { ServerResponse } from 'node:http'
import { createRoute, z } from '@hono/zod-openapi'
import type { Clock, Engine, EngineEvent } from '@loopgate/engine'
import { liveBody, SSE_HEADERS, SSE_KEEP_ALIVE } from '../live-body.ts'
import { newApi, refusals, sessionFilter } from './describe.ts'

const eventId = z
  .string()
  .regex(/^\d{0,15}$/, 'expected the id of an event')
  .optional()

const EVENTS: Record<EngineEvent['type'], string> = {
  message: 'a Message, when a user writes, or a reply or notice is delivered',
  run: 'a Run, when any turn finishes',
  loop: 'the Loop, when it starts, pauses, resumes or ends',
  chain: 'the Chain, when it ends',
  approval: 'the Approval, when it is asked for, answered or expires',
  progress:
    'the status of a goal or a slow turn, when it changes. It has `id`, `state` (`working`, `waiting` or `ended`), `startedAt`, `goal`, `activity`, `plan`, `tokens`, `cost`, `waitingMessages` and `waitingApprovals`, and replaces the last one with its `id`',
}

const stream = createRoute({
  method: 'get',
  path: '/api/events',
  operationId: 'streamEvents',
  summary: 'Follow messages, runs, loops, chains, approvals and progress as server-sent events',
  description: [
    "The stream's `id:` and `event:` lines repeat an event's `id` and `type`. Its `data` depends on the type:",
    '',
    ...Object.entries(EVENTS).map(([type, data]) => `- \`${type}\`: ${data}.`),
  ].join('\n'),
  tags: ['Messages'],
  request: {
    query: z.object({
      sessionId: sessionFilter,
      after: eventId.describe('Start after this event; 0 replays all that is kept'),
      erasures: z
        .enum(['true', 'false'])
        .optional()
        .describe('Also send `erased` events. They are not stored, so they have no id or replay'),
    }),
    headers: z.object({ 'last-event-id': eventId.describe('Like `after`, and overrules it') }),
  },
  responses: {
    200: {
      description: 'Each event has the data `{"id","sessionId","type","data"}`',
      content: { 'text/event-stream': { schema: z.string() } },
    },
    ...refusals,
  },
})

type WatchErasures = Engine['sessions']['onErased']

/** An erasure cannot come through the journal, which must keep nothing of its session. */
async function* frames(
  events: AsyncIterable<EngineEvent>,
  watchErasures: WatchErasures,
): AsyncGenerator<string> {
  const stored = events[Symbol.asyncIterator]()
  const erased: string[] = []
  let wake = (): void => {}
  const unsubscribe = watchErasures((sessionIds) => {
    erased.push(...sessionIds)
    wake()
  })
  try {
    yield ': connected\n\n'
    let reading: Promise<IteratorResult<EngineEvent>> | undefined
    for (;;) {
      const sessionId = erased.shift()
      if (sessionId !== undefined) {
        yield `event: erased\ndata: ${JSON.stringify({ type: 'erased', sessionId })}\n\n`
        continue
      }
      const next = await new Promise<IteratorResult<EngineEvent> | undefined>((resolve, reject) => {
        wake = () => resolve(undefined)
        reading ??= stored.next()
        reading.then(resolve, reject)
      })
      if (!next) continue
      if (next.done) return
      reading = undefined
      const event = next.value
      yield `id: ${event.id}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
    }
  } finally {
    unsubscribe()
    await stored.return?.()
  }
}

export function eventsApi({ records, sessions }: Engine, clock: Clock) {
  return newApi().openapi(stream, async (c) => {
    // Hono answers HEAD by dropping the body unread, which would leave a listener behind.
    if (c.req.method === 'HEAD') return c.body('', 200, SSE_HEADERS)
    const query = c.req.valid('query')
    const after = c.req.valid('header')['last-event-id'] || query.after
    const listener = new AbortController()
    const events = await records.events({
      sessionId: query.sessionId,
      after: after ? Number(after) : undefined,
      signal: listener.signal,
    })
    const watch: WatchErasures = (onErased) => {
      if (query.erasures !== 'true') return () => {}
      return sessions.onErased((ids) =>
        onErased(ids.filter((id) => id === (query.sessionId ?? id))),
      )
    }
    const body = liveBody(frames(events, watch), {
      clock,
      keepAlive: SSE_KEEP_ALIVE,
      onCancel: () => listener.abort(),
      // Node's server would keep the socket until the client reads its end.
      onStall: () => (c.env as { outgoing?: ServerResponse } | undefined)?.outgoing?.destroy(),
    })
    return c.body(body, 200, SSE_HEADERS)
  })
}
