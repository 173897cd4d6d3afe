import { createHash, timingSafeEqual } from 'node:crypto'
import type { MiddlewareHandler } from 'hono'
import { errorResponse } from '../errors.ts'

/** Digests have one length, so comparing them tells nothing about a token, its length included. */
function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest()
}

/** The operator's token opens everything; the chat token opens only `/v1`. */
export function bearerAuth(token: string, chatToken: string): MiddlewareHandler {
  const operator = digest(token)
  const chat = digest(chatToken)
  return async (c, next) => {
    const sent = /^Bearer +(\S.*)$/i.exec(c.req.header('authorization') ?? '')?.[1]
    if (!sent) return unauthorized('Send the token in the header "Authorization: Bearer <token>".')
    const given = digest(sent)
    const isOperator = timingSafeEqual(given, operator)
    const isChat = timingSafeEqual(given, chat)
    if (isOperator || (isChat && c.req.path.startsWith('/v1/'))) return next()
    if (!isChat) return unauthorized('The token is wrong.')
    return errorResponse('forbidden', "The chat token opens only /v1. Use the operator's token.")
  }
}

function unauthorized(message: string): Response {
  return errorResponse('unauthorized', message, { 'www-authenticate': 'Bearer' })
}
