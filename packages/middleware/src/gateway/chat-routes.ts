import { type OpenAPIHono, z } from '@hono/zod-openapi'
import { json, jsonBody, refusals } from '../api/describe.ts'
import { type LoopOptions, loop } from '../chat/loop.ts'
import { isChatBody } from '../chat/request.ts'
import { errorResponse, invalidJson } from '../errors.ts'
import { parseJson } from '../json.ts'
import { forward, type Upstream } from './forward.ts'

const tags = ['Chat Completions']
const anyObject = z.looseObject({})

/** These routes are described but not validated: their bodies belong to the model server. */
export function addChat(app: OpenAPIHono, upstream: Upstream, options: LoopOptions): void {
  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/chat/completions',
    operationId: 'createChatCompletion',
    summary: 'Answer a command, or forward the request to the model',
    tags,
    request: {
      headers: z.object({
        'x-session-id': z.string().optional().describe('The conversation; commands need it'),
        'x-openwebui-chat-id': z.string().optional().describe('Used without `X-Session-Id`'),
        'x-openwebui-task': z.string().optional().describe('Marks a request that is not a turn'),
      }),
      body: jsonBody(
        'A Chat Completions request',
        z.looseObject({ messages: z.array(anyObject), stream: z.boolean().optional() }),
      ),
    },
    responses: {
      200: {
        description: 'A completion, or its chunks',
        content: {
          'application/json': { schema: anyObject },
          'text/event-stream': { schema: z.string() },
        },
      },
      ...refusals,
    },
  })
  app.post('/v1/chat/completions', loop(options), async (c) => {
    const body = parseJson(await c.req.text())
    if (body === undefined) return invalidJson()
    if (!isChatBody(body)) return errorResponse('invalid_request', 'messages: expected an array')
    return forward(c, upstream, '/chat/completions')
  })

  app.openAPIRegistry.registerPath({
    method: 'get',
    path: '/v1/models',
    operationId: 'listModels',
    summary: "List the model server's models",
    tags,
    responses: { 200: json("The server's answer", anyObject), ...refusals },
  })
  app.get('/v1/models', (c) => forward(c, upstream, '/models'))
}
