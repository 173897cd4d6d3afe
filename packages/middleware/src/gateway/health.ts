import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi'
import type { Engine, Logger } from '@loopgate/engine'
import { json } from '../api/describe.ts'
import { errorSchema } from '../api/schemas.ts'

const health = createRoute({
  method: 'get',
  path: '/healthz',
  operationId: 'getHealth',
  summary: 'Check the store and the scheduler',
  tags: ['Operations'],
  security: [],
  responses: {
    200: json('Both work', z.object({ status: z.literal('ok') })),
    503: json('One of them does not', errorSchema),
  },
})

export function addHealth(app: OpenAPIHono, { monitor }: Engine, logger: Logger): void {
  app.openapi(health, async (c) => {
    const problem = await monitor.problem()
    if (!problem) return c.json({ status: 'ok' as const }, 200)
    // Anyone may ask, and the cause can name a file or a host.
    logger.warn({ problem }, 'health check failed')
    const message = 'The store or the scheduler is not working. The server log has the cause.'
    return c.json({ error: { message, code: 'unhealthy' } }, 503)
  })
}
