import { createRoute, z } from '@hono/zod-openapi'
import type { Engine } from '@loopgate/engine'
import { json, newApi, refusals } from './describe.ts'
import { daySchema } from './schemas.ts'

const userSchema = daySchema
  .omit({ day: true, savedTokens: true, savedCost: true })
  .extend({
    user: z
      .string()
      .nullable()
      .describe('Such as `telegram:111`. Null for work that no chat user owns'),
    name: z.string().nullable().describe('What the user is called, if a recent session knows'),
  })
  .openapi('UserUsage')

const users = z
  .array(userSchema)
  .optional()
  .describe('With `by=user`: the totals of these days, the dearest first')

const usage = createRoute({
  method: 'get',
  path: '/api/usage',
  operationId: 'getUsage',
  summary: 'Turns, tokens and cost by day, oldest first',
  tags: ['Operations'],
  request: {
    query: z.object({
      days: z.coerce.number().int().min(1).max(366).default(14),
      by: z.enum(['day', 'user']).optional(),
    }),
  },
  responses: { 200: json('Every day', z.object({ days: z.array(daySchema), users })), ...refusals },
})

export function usageApi({ records }: Engine) {
  return newApi().openapi(usage, async (c) => {
    const { days, by } = c.req.valid('query')
    const users = by === 'user' ? await records.usageByUser(days) : undefined
    return c.json({ days: await records.usage(days), users }, 200)
  })
}
