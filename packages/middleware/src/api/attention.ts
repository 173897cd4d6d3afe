import { createRoute, z } from '@hono/zod-openapi'
import type { AttentionItem, Engine } from '@loopgate/engine'
import { json, newApi, pageQuery, refusals } from './describe.ts'
import { loopSchema, next } from './schemas.ts'

const itemSchema = z
  .object({
    kind: z
      .enum(['hold', 'source', 'ntfy', 'alarm', 'pause'])
      .describe(
        'A goal on hold, an unreadable source or `ntfy` topic, the alarm of `expect`, or a paused loop',
      ),
    sessionId: z.string(),
    reason: z.string().describe('In words, with a line for each source'),
    since: z.iso.datetime().nullable().describe('Null where it is not known'),
    loop: z.union([loopSchema, z.null()]).describe('Null for a goal'),
    goal: z.object({ chainId: z.string(), condition: z.string() }).nullable(),
  })
  .openapi('AttentionItem') satisfies z.ZodType<AttentionItem>

const list = createRoute({
  method: 'get',
  path: '/api/attention',
  operationId: 'listAttention',
  summary: 'List what waits for a person, besides approvals',
  description:
    'Goals on hold come first, then loops that fail or that Loopgate paused, then loops that a user paused.',
  tags: ['Operations'],
  request: { query: z.object(pageQuery(100)) },
  responses: { 200: json('A page', z.object({ items: z.array(itemSchema), next })), ...refusals },
})

export function attentionApi({ records }: Engine) {
  return newApi().openapi(list, async (c) =>
    c.json(await records.attention(c.req.valid('query')), 200),
  )
}
