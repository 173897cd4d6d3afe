import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi'
import type { Engine } from '@loopgate/engine'
import { json, pageQuery, refusals, sessionFilter } from './describe.ts'
import { chainSchema, next } from './schemas.ts'

const page = z.object({
  chains: z.array(chainSchema),
  running: z
    .union([chainSchema, z.null()])
    .describe("With `sessionId`: the session's chain so far"),
  next,
})

const list = createRoute({
  method: 'get',
  path: '/api/chains',
  operationId: 'listChains',
  summary: 'List the logs of ended chains, newest first',
  tags: ['Chains'],
  request: { query: z.object({ sessionId: sessionFilter, ...pageQuery(100) }) },
  responses: { 200: json('A page', page), ...refusals },
})

export function addChains(app: OpenAPIHono, { records }: Engine): void {
  app.openapi(list, async (c) => c.json(await records.chains(c.req.valid('query')), 200))
}
