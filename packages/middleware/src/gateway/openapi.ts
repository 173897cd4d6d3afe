import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi'
import { json, refusals } from '../api/describe.ts'
import { ERRORS } from '../errors.ts'

const route = createRoute({
  method: 'get',
  path: '/openapi.json',
  operationId: 'getOpenApi',
  summary: 'Read this description',
  tags: ['Operations'],
  responses: {
    200: json('An OpenAPI 3.1 document', z.object({ openapi: z.string() })),
    ...refusals,
  },
})

const description = [
  'An error is `{"error":{"message","code"}}`, with one of these codes:',
  '',
  ...Object.entries(ERRORS).map(
    ([code, [status, cause]]) => `- \`${code}\` (${status}): ${cause}.`,
  ),
].join('\n')

export function addOpenApi(app: OpenAPIHono): void {
  app.openAPIRegistry.registerComponent('securitySchemes', 'bearer', {
    type: 'http',
    scheme: 'bearer',
    description: "The operator's token opens every route; the chat token opens only /v1.",
  })
  app.openapi(route, (c) => {
    const document: { openapi: string } = app.getOpenAPI31Document({
      openapi: '3.1.0',
      info: { title: 'Loopgate', version: '1', description },
      security: [{ bearer: [] }],
    })
    return c.json(document, 200)
  })
}
