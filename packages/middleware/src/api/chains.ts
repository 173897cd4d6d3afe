import { createRoute, z } from '@hono/zod-openapi'
import type { Engine, RunningChain } from '@loopgate/engine'
import { json, jsonBody, newApi, pageQuery, refusals, sessionFilter } from './describe.ts'
import { idempotencyHeader } from './messages.ts'
import type { GoalDiff } from './responses.ts'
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

const runningSchema = z
  .object({
    chainId: z.string(),
    sessionId: z.string(),
    title: z.string().describe("The start of a goal's condition, or of another chain's first step"),
    totalTurns: chainSchema.shape.totalTurns,
    owner: chainSchema.shape.owner,
    waiting: chainSchema.shape.waiting,
    progress: chainSchema.shape.progress
      .unwrap()
      .describe('As in a `progress` event. Its `goal` is null for a chain that is no goal'),
  })
  .openapi('RunningChain') satisfies z.ZodType<RunningChain>

const listRunning = createRoute({
  method: 'get',
  path: '/api/chains/running',
  operationId: 'listRunningChains',
  summary: 'List the goals and chains that have not ended, by session',
  tags: ['Chains'],
  request: { query: z.object(pageQuery(100)) },
  responses: {
    200: json('A page', z.object({ chains: z.array(runningSchema), next })),
    ...refusals,
  },
})

const newGoal = z
  .strictObject({
    sessionId: z.string(),
    condition: z.string().describe('What must be true at the end'),
    check: z
      .string()
      .optional()
      .describe('A command that exits with 0 once it is. Needs the shell or `in`'),
    in: z.string().optional().describe('The name of the workspace to work in'),
    max: z.number().optional().describe('The most turns, from 1 to 200. Default: 20'),
    budget: z
      .union([z.number(), z.string()])
      .optional()
      .describe('Stop after this many tokens, or at a cost in US dollars: `$2`'),
  })
  .openapi('NewGoal')

const start = createRoute({
  method: 'post',
  path: '/api/chains',
  operationId: 'startGoal',
  summary: "Start a goal, in place of the session's running chain",
  tags: ['Chains'],
  request: { headers: idempotencyHeader, body: jsonBody('The goal', newGoal) },
  responses: { 201: json('The chain so far', chainSchema), ...refusals },
})

const oneChain = {
  params: z.object({ chainId: z.string() }),
  query: z.object({ sessionId: z.string().min(1).describe("The chain's session") }),
}

const show = createRoute({
  method: 'get',
  path: '/api/chains/{chainId}',
  operationId: 'getChain',
  summary: 'Show a running or ended chain',
  tags: ['Chains'],
  request: oneChain,
  responses: { 200: json('Its log', chainSchema), ...refusals },
})

const stop = createRoute({
  method: 'delete',
  path: '/api/chains/{chainId}',
  operationId: 'stopChain',
  summary: 'Stop this goal or chain, and nothing else. If it is not running, the answer is 404',
  tags: ['Chains'],
  request: oneChain,
  responses: { 204: { description: 'It is stopped, and its log is kept' }, ...refusals },
})

const diffSchema = z.object({
  patch: z.string().describe('As `git diff` prints it. Empty if no file changed'),
  isCut: z.boolean().describe('The patch is over 2 MB, and this is its start'),
  command: z.string().describe("Shows all of it, in the workspace's folder"),
}) satisfies z.ZodType<GoalDiff>

const diff = createRoute({
  method: 'get',
  path: '/api/chains/{chainId}/diff',
  operationId: 'getGoalDiff',
  summary: 'Show what a goal changed in its workspace',
  tags: ['Chains'],
  request: oneChain,
  responses: { 200: json('The patch', diffSchema), ...refusals },
})

export function chainsApi({ records, goals }: Engine) {
  return newApi()
    .openapi(start, async (c) => {
      const { sessionId, ...request } = c.req.valid('json')
      const key = c.req.valid('header')['idempotency-key'] || undefined
      return c.json(await goals.start(sessionId, request, key), 201)
    })
    .openapi(list, async (c) => c.json(await records.chains(c.req.valid('query')), 200))
    .openapi(listRunning, async (c) =>
      c.json(await records.runningChains(c.req.valid('query')), 200),
    )
    .openapi(show, async (c) =>
      c.json(
        await records.chain(c.req.valid('query').sessionId, c.req.valid('param').chainId),
        200,
      ),
    )
    .openapi(diff, async (c) =>
      c.json(await goals.diff(c.req.valid('query').sessionId, c.req.valid('param').chainId), 200),
    )
    .openapi(stop, async (c) => {
      await goals.stop(c.req.valid('query').sessionId, c.req.valid('param').chainId)
      return c.body(null, 204)
    })
}
