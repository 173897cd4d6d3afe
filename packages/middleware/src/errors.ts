import {
  type ErrorCode,
  type Logger,
  LoopgateError,
  maskHookIds,
  messageOf,
} from '@loopgate/engine'
import type { ErrorHandler } from 'hono'
import { HTTPException } from 'hono/http-exception'
import type { ErrorBody } from './api/responses.ts'

/** Each error's status and cause. `/openapi.json` lists them. */
export const ERRORS = {
  invalid_request: [400, 'A field, an id or a schedule cannot be used'],
  invalid_json: [400, 'The body is not JSON'],
  no_model: [400, '`/v1` has no OpenAI-compatible server to forward to'],
  unauthorized: [401, 'The token or signature is missing or wrong'],
  forbidden: [403, 'The chat token may not do this, or the caller is a page on another origin'],
  not_found: [404, 'There is no such route, loop or waiting approval'],
  method_not_allowed: [405, 'A hook takes only POST'],
  conflict: [409, 'What the request would change has changed since it was read'],
  too_long: [413, 'The body, a prompt or a message is over its limit'],
  key_reused: [422, 'The `Idempotency-Key` was used for another request'],
  too_many_waiting: [429, 'Too many messages or events already wait'],
  internal_error: [500, 'The log has the cause'],
  model_unreachable: [502, 'The model server did not answer, or broke off'],
  store_unavailable: [503, 'The database is not working, or the gateway is stopping'],
} as const satisfies Record<ErrorCode, unknown> & Record<string, readonly [number, string]>

export function errorResponse(
  code: keyof typeof ERRORS,
  message: string,
  headers?: Record<string, string>,
): Response {
  const body: ErrorBody = { error: { message, code } }
  return Response.json(body, { status: ERRORS[code][0], headers })
}

export function invalidJson(): Response {
  return errorResponse('invalid_json', 'The request body is not valid JSON.')
}

export function errorHandler(logger: Logger): ErrorHandler {
  return (error, c) => {
    if (error instanceof LoopgateError) return errorResponse(error.code, error.message)
    // Hono's validator throws this for a body that it cannot parse.
    if (error instanceof HTTPException && error.status === 400) return invalidJson()
    if (!c.req.raw.signal.aborted) {
      logger.error(
        { method: c.req.method, path: maskHookIds(c.req.path), error: messageOf(error) },
        'request failed',
      )
    }
    return errorResponse('internal_error', 'The request failed. The server log has the cause.')
  }
}

/** Why a `fetch` failed. Never the error's own message, which can quote a header or the URL. */
export function networkCause(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined
  return cause instanceof Error && 'code' in cause ? String(cause.code) : 'no connection'
}
