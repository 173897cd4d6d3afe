import { createRoute, z } from '@hono/zod-openapi'
import { type Engine, LoopgateError } from '@loopgate/engine'
import {
  json,
  jsonBody,
  newApi,
  pageQuery,
  refusals,
  sessionFilter,
  sessionParams,
} from './describe.ts'
import { changedOptions, newOptions, optionalText } from './loop-options.ts'
import { idempotencyHeader } from './messages.ts'
import { eventExcerptSchema, loopSchema, next, runSchema } from './schemas.ts'

const tags = ['Loops']
const name = z.string().min(1).optional().describe("The loop's name; the unnamed loop is `default`")
const id = z.string().min(1).optional().describe("The loop's id, which overrules its name")
const liveId = id.describe(
  "The loop's id, which overrules its name. If that loop has ended or was replaced, nothing changes and the answer is 404",
)
const oneLoop = { params: sessionParams, query: z.object({ name, id: liveId }) }

const subject = {
  prompt: z.string().optional().describe('Required, except with `watch`'),
  interval: optionalText.describe(
    'Any schedule that /loop reads: `5m`, `daily 09:00`, `in 20m`, `auto`',
  ),
  cron: optionalText.describe('5 or 6 fields; instead of `interval`'),
}

export const newLoop = z
  .strictObject({ sessionId: z.string(), ...subject, ...newOptions })
  .refine(({ prompt, watch }) => prompt !== undefined || watch?.length, {
    path: ['prompt'],
    message: 'Required, except with "watch"',
  })
  .openapi('NewLoop')

const loopChange = z.strictObject({ ...subject, ...changedOptions }).openapi('LoopChange')

const create = createRoute({
  method: 'post',
  path: '/api/loops',
  operationId: 'createLoop',
  summary: 'Start a loop, or replace the one of the same name',
  tags,
  request: { headers: idempotencyHeader, body: jsonBody('The loop', newLoop) },
  responses: { 201: json('The new loop', loopSchema), ...refusals },
})

const totals = z
  .object({ active: z.int(), paused: z.int(), ended: z.int(), all: z.int() })
  .optional()
  .describe('With `state`: how many loops each state has, under the other filters')

const list = createRoute({
  method: 'get',
  path: '/api/loops',
  operationId: 'listLoops',
  summary: 'List loops by state',
  tags,
  request: {
    query: z.object({
      search: z.string().optional().describe('Text in the session id, name or prompt'),
      sessionId: sessionFilter,
      state: z
        .enum(['active', 'paused', 'ended', 'all'])
        .optional()
        .describe('Default: the active and the paused. `ended` gives the last to end first'),
      ...pageQuery(100),
    }),
  },
  responses: {
    200: json('A page', z.object({ loops: z.array(loopSchema), next, totals })),
    ...refusals,
  },
})

const get = createRoute({
  method: 'get',
  path: '/api/loops/{sessionId}',
  operationId: 'getLoop',
  summary: 'Read a loop, ended or not',
  tags,
  request: { params: sessionParams, query: z.object({ name, id }) },
  responses: { 200: json('The loop', loopSchema), ...refusals },
})

const edit = createRoute({
  method: 'patch',
  path: '/api/loops/{sessionId}',
  operationId: 'editLoop',
  summary: 'Change the named loop, or the only one, and keep its counts',
  tags,
  request: {
    ...oneLoop,
    body: jsonBody('Only what changes; `false` removes an option', loopChange),
  },
  responses: { 200: json('The loop', loopSchema), ...refusals },
})

const cancel = createRoute({
  method: 'delete',
  path: '/api/loops/{sessionId}',
  operationId: 'cancelLoop',
  summary: 'Cancel the named loop, or all in the session',
  tags,
  request: oneLoop,
  responses: { 204: { description: 'No such loop is live any more' }, ...refusals },
})

const history = createRoute({
  method: 'get',
  path: '/api/loops/{sessionId}/history',
  operationId: 'getLoopHistory',
  summary: "List a loop's ticks, newest first",
  tags,
  request: { params: sessionParams, query: z.object({ name, id, ...pageQuery(100) }) },
  responses: { 200: json('A page', z.object({ runs: z.array(runSchema), next })), ...refusals },
})

const events = createRoute({
  method: 'get',
  path: '/api/loops/{sessionId}/events',
  operationId: 'listWaitingEvents',
  summary: "List the events that wait in a loop's hook, oldest first, up to 100 a page",
  tags,
  request: { params: sessionParams, query: z.object({ name, id, ...pageQuery(100) }) },
  responses: {
    200: json('A page', z.object({ events: z.array(eventExcerptSchema), next })),
    ...refusals,
  },
})

type Which = z.infer<typeof oneLoop.query>
type Action = 'pause' | 'resume' | 'run'

function control<Name extends Action>(action: Name, summary: string) {
  return createRoute({
    method: 'post',
    path: `/api/loops/{sessionId}/${action}` as const,
    operationId: `${action}Loop`,
    summary,
    tags,
    request: oneLoop,
    responses: {
      200: json('The loops acted on', z.object({ loops: z.array(loopSchema) })),
      ...refusals,
    },
  })
}

function noSuch(what: string, name: string | undefined): LoopgateError {
  return new LoopgateError(
    'not_found',
    `This session has no ${what}${name ? ` named ${name}` : ''}.`,
  )
}

export function loopsApi({ loops }: Engine) {
  async function find(sessionId: string, { name, id }: Which): Promise<z.infer<typeof loopSchema>> {
    const loop = await loops.get(sessionId, name, id)
    if (!loop) throw id ? noSuch('loop with that id', undefined) : noSuch('loop', name)
    return loop
  }

  async function act(action: Action, sessionId: string, { name, id }: Which) {
    const affected = await loops.control(sessionId, action, name, id)
    if (affected.length === 0) throw noSuch('active loop', name)
    return { loops: affected }
  }

  return newApi()
    .openapi(create, async (c) => {
      const { sessionId, prompt = '', ...request } = c.req.valid('json')
      const key = c.req.valid('header')['idempotency-key'] || undefined
      return c.json(await loops.create(sessionId, { ...request, prompt }, key), 201)
    })
    .openapi(list, async (c) => c.json(await loops.list(c.req.valid('query')), 200))
    .openapi(get, async (c) =>
      c.json(await find(c.req.valid('param').sessionId, c.req.valid('query')), 200),
    )
    .openapi(edit, async (c) => {
      const { sessionId } = c.req.valid('param')
      const { name, id } = c.req.valid('query')
      return c.json(await loops.edit(sessionId, c.req.valid('json'), name, id), 200)
    })
    .openapi(cancel, async (c) => {
      const { name, id } = c.req.valid('query')
      await loops.control(c.req.valid('param').sessionId, 'cancel', name, id)
      return c.body(null, 204)
    })
    .openapi(history, async (c) => {
      const { sessionId } = c.req.valid('param')
      const query = c.req.valid('query')
      await find(sessionId, query)
      return c.json(await loops.history(sessionId, query), 200)
    })
    .openapi(events, async (c) => {
      const { sessionId } = c.req.valid('param')
      const query = c.req.valid('query')
      await find(sessionId, query)
      return c.json(await loops.events(sessionId, query), 200)
    })
    .openapi(control('pause', 'Pause the named loop, or all in the session'), async (c) =>
      c.json(await act('pause', c.req.valid('param').sessionId, c.req.valid('query')), 200),
    )
    .openapi(control('resume', 'Resume the named loop, or all in the session'), async (c) =>
      c.json(await act('resume', c.req.valid('param').sessionId, c.req.valid('query')), 200),
    )
    .openapi(control('run', 'Tick the named loop, or all in the session, once now'), async (c) =>
      c.json(await act('run', c.req.valid('param').sessionId, c.req.valid('query')), 200),
    )
}
