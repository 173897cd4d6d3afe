import { createRoute, z } from '@hono/zod-openapi'
import type { Engine, GrantView } from '@loopgate/engine'
import {
  json,
  jsonBody,
  newApi,
  pageQuery,
  refusals,
  sessionFilter,
  sessionParams,
} from './describe.ts'
import { approvalSchema, next } from './schemas.ts'

const tags = ['Approvals']
const page = z.object({ approvals: z.array(approvalSchema), next })

const list = createRoute({
  method: 'get',
  path: '/api/approvals',
  operationId: 'listApprovals',
  summary: 'List the tool calls that wait for an answer',
  tags,
  request: { query: z.object({ sessionId: sessionFilter, ...pageQuery(100) }) },
  responses: { 200: json('A page', page), ...refusals },
})

const answer = createRoute({
  method: 'post',
  path: '/api/sessions/{sessionId}/approvals/{id}',
  operationId: 'answerApproval',
  summary: 'Approve or deny a waiting tool call',
  tags,
  request: {
    params: sessionParams.extend({ id: z.string() }),
    body: jsonBody(
      '`always` also approves the same call in the rest of its loop or chain',
      z.object({ answer: z.enum(['approve', 'always', 'deny']) }),
    ),
  },
  responses: { 200: json('The answered request', approvalSchema), ...refusals },
})

const grant = z
  .object({
    id: z.string(),
    loop: z.string().nullable().describe("The loop's name. Null for the chain"),
    call: z.string().describe('The tool and its whole arguments'),
  })
  .openapi('Grant') satisfies z.ZodType<GrantView>

const listGrants = createRoute({
  method: 'get',
  path: '/api/sessions/{sessionId}/grants',
  operationId: 'listGrants',
  summary: 'List the calls that were approved with `always`',
  tags,
  request: { params: sessionParams },
  responses: { 200: json('All of them', z.object({ grants: z.array(grant) })), ...refusals },
})

const revocation = {
  200: json('The calls that ask again', z.object({ revoked: z.array(z.string()) })),
  ...refusals,
}

const revokeOne = createRoute({
  method: 'delete',
  path: '/api/sessions/{sessionId}/grants/{id}',
  operationId: 'revokeGrant',
  summary: 'Take back one call that `always` allowed',
  tags,
  request: { params: sessionParams.extend({ id: z.string() }) },
  responses: revocation,
})

const revoke = createRoute({
  method: 'delete',
  path: '/api/sessions/{sessionId}/grants',
  operationId: 'revokeGrants',
  summary: 'Take back what `always` allowed the named loop, or all loops and the chain',
  tags,
  request: {
    params: sessionParams,
    query: z.object({ name: z.string().min(1).optional().describe("A loop's name") }),
  },
  responses: revocation,
})

export function approvalsApi({ approvals }: Engine) {
  // The annotations keep Hono's types from unfolding the recursive type of `input`.
  return newApi()
    .openapi(list, async (c) => {
      const waiting: z.infer<typeof page> = await approvals.list(c.req.valid('query'))
      return c.json(waiting, 200)
    })
    .openapi(answer, async (c) => {
      const { sessionId, id } = c.req.valid('param')
      const answered: z.infer<typeof approvalSchema> = await approvals.answer(
        sessionId,
        id,
        c.req.valid('json').answer,
      )
      return c.json(answered, 200)
    })
    .openapi(listGrants, async (c) =>
      c.json({ grants: await approvals.grants(c.req.valid('param').sessionId) }, 200),
    )
    .openapi(revokeOne, async (c) => {
      const { sessionId, id } = c.req.valid('param')
      return c.json({ revoked: [await approvals.revokeOne(sessionId, id)] }, 200)
    })
    .openapi(revoke, async (c) => {
      const revoked = await approvals.revoke(
        c.req.valid('param').sessionId,
        c.req.valid('query').name,
      )
      return c.json({ revoked }, 200)
    })
}
