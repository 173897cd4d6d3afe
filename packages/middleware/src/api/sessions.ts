import { createRoute, z } from '@hono/zod-openapi'
import type { Engine } from '@loopgate/engine'
import { json, newApi, pageQuery, refusals, sessionParams } from './describe.ts'
import type { SessionActivity, SessionPage } from './responses.ts'
import { next } from './schemas.ts'

const tags = ['Sessions']

const session = z
  .object({
    sessionId: z.string(),
    lastAt: z.iso.datetime().describe('When it was last used. A routine tick does not count'),
    loops: z.int().describe('Those that have not ended'),
    approvals: z.int().describe('Those that wait'),
    running: z.boolean().describe('Whether a turn is running'),
  })
  .openapi('Session')

const page = z.object({ sessions: z.array(session), next }) satisfies z.ZodType<SessionPage>

const list = createRoute({
  method: 'get',
  path: '/api/sessions',
  operationId: 'listSessions',
  summary: 'List the sessions, latest first',
  tags,
  request: {
    query: z.object({
      search: z.string().optional().describe('Text in the session id'),
      ...pageQuery(100),
    }),
  },
  responses: { 200: json('A page', page), ...refusals },
})

const activitySchema = z.object({
  running: z
    .object({
      origin: z.enum(['user', 'loop', 'continuation']),
      loop: z.string().optional().describe("The loop's name, for a tick"),
      startedAt: z.iso.datetime(),
    })
    .nullable(),
  waiting: z.int().describe('Messages and answered approvals whose turn has not begun'),
}) satisfies z.ZodType<SessionActivity>

const activity = createRoute({
  method: 'get',
  path: '/api/sessions/{sessionId}/activity',
  operationId: 'getSessionActivity',
  summary: 'Show the running turn, and how many wait',
  tags,
  request: { params: sessionParams },
  responses: { 200: json('What the session is doing', activitySchema), ...refusals },
})

const uid = z
  .string()
  .nullable()
  .describe('Tells it from an erased session of the same id. Null while it does not exist')

const identify = createRoute({
  method: 'get',
  path: '/api/sessions/{sessionId}/uid',
  operationId: 'getSessionUid',
  summary: 'Find out whether a session was erased since you last asked',
  tags,
  request: { params: sessionParams },
  responses: { 200: json('Its identity', z.object({ uid })), ...refusals },
})

const erase = createRoute({
  method: 'delete',
  path: '/api/sessions/{sessionId}',
  operationId: 'eraseSession',
  summary: "End a session's work and erase all of it",
  tags,
  request: { params: sessionParams },
  responses: { 204: { description: 'Nothing of the session is left' }, ...refusals },
})

export function sessionsApi({ sessions }: Engine) {
  return newApi()
    .openapi(list, async (c) => c.json(await sessions.list(c.req.valid('query')), 200))
    .openapi(activity, async (c) =>
      c.json(await sessions.activity(c.req.valid('param').sessionId), 200),
    )
    .openapi(identify, async (c) =>
      c.json({ uid: await sessions.uid(c.req.valid('param').sessionId) }, 200),
    )
    .openapi(erase, async (c) => {
      await sessions.erase(c.req.valid('param').sessionId)
      return c.body(null, 204)
    })
}
