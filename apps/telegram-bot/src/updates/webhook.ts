import { createHash, createHmac, timingSafeEqual } from 'node:crypto'
import type { Update } from 'grammy/types'

export function secretFrom(token: string): string {
  return createHmac('sha256', token).update('loopgate webhook').digest('base64url')
}

/** Answers 200 only once `take` has the update: Telegram sends it again after anything else. */
export function webhookHandler(
  secret: string,
  take: (update: Update) => Promise<void>,
): (request: Request) => Promise<Response> {
  const expected = digest(secret)
  return async (request) => {
    const given = request.headers.get('x-telegram-bot-api-secret-token') ?? ''
    if (!timingSafeEqual(digest(given), expected)) {
      return refusal(401, 'unauthorized', 'The secret token is missing or wrong.')
    }
    const update = (await request.json().catch(() => null)) as Update | null
    if (typeof update?.update_id !== 'number') {
      return refusal(400, 'invalid_request', 'The body is not a Telegram update.')
    }
    return take(update).then(
      () => new Response(),
      () => refusal(503, 'store_unavailable', 'The update was not stored. Send it again.'),
    )
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest()
}

function refusal(status: number, code: string, message: string): Response {
  return Response.json({ error: { message, code } }, { status })
}
