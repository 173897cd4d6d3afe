import type { Clock, Logger, ProxiedTurn } from '@loopgate/engine'
import type { Context, Next } from 'hono'
import { errorResponse } from '../errors.ts'
import { replaceBody } from '../request-body.ts'
import { completionOf } from './completion.ts'
import { OpenTurn, STOPPED, whenAborted } from './open-turn.ts'
import { relay } from './relay.ts'
import { type ChatBody, conversationOf, withGuidance } from './request.ts'

export interface ChatRequest {
  bytes: ArrayBuffer
  text: string
  body: ChatBody
  /** Aborts when the client disconnects. */
  signal: AbortSignal
}

/** Runs the handler as the session's turn, and returns the response that takes the place of its own. */
export async function runUserTurn(
  c: Context,
  next: Next,
  request: ChatRequest,
  proxied: ProxiedTurn,
  { clock, logger }: { clock: Clock; logger: Logger },
): Promise<Response> {
  const turn = new OpenTurn(proxied, conversationOf(request.body.messages), request.signal, logger)
  const stopped = (): Response => completionOf(STOPPED, request.body, clock.now())
  try {
    prepareRequest(c, request, proxied.guidance, turn.signal)
    if (!(await handled(next, turn.signal))) return stopped()
  } catch (error) {
    await turn.abandon()
    throw error
  }

  try {
    return await relay(c.res, turn, request.body, clock)
  } catch {
    await turn.abandon()
    if (turn.signal.aborted) return stopped()
    return errorResponse('model_unreachable', "The model's reply was cut off.")
  }
}

function prepareRequest(
  c: Context,
  request: ChatRequest,
  guidance: string | undefined,
  signal: AbortSignal,
): void {
  const text = guidance ? JSON.stringify(withGuidance(request.body, guidance)) : request.text
  const bytes = guidance ? new TextEncoder().encode(text).buffer : request.bytes
  const headers = new Headers(c.req.raw.headers)
  headers.set('accept-encoding', 'identity')
  headers.set('content-length', String(bytes.byteLength))
  headers.delete('transfer-encoding')
  replaceBody(c.req, { bytes, text }, { headers, signal })
}

/** False if the turn was aborted first. A handler that carries on regardless is not waited for. */
function handled(next: Next, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve, reject) => {
    whenAborted(signal, () => resolve(false))
    if (signal.aborted) return
    next().then(() => resolve(true), reject)
  })
}
