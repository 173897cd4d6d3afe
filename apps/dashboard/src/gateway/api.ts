import { type Api, createApi, noAnswer, refusal } from '@loopgate/middleware/client'
import type { LoopView } from '@loopgate/middleware/responses'
import type { InferRequestType, InferResponseType } from 'hono/client'
import { noteGatewayTime } from './clock.ts'

export { type Api, ApiError, json } from '@loopgate/middleware/client'

export type LoopId = Pick<LoopView, 'sessionId' | 'name'>
export type LoopQuery = InferRequestType<Api['loops']['$get']>['query']
export type Approval = InferResponseType<Api['approvals']['$get'], 200>['approvals'][number]
export type Answer = InferRequestType<
  Api['sessions'][':sessionId']['approvals'][':id']['$post']
>['json']['answer']

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** How a call names one loop: by its id, so that a stale page cannot reach a replacement. */
export function oneLoop({ sessionId, id }: Pick<LoopView, 'sessionId' | 'id'>) {
  return { param: { sessionId }, query: { id } }
}

/** The REST API of the gateway that served this page. */
export function connect(token: string, onRefused?: () => void): Api {
  return createApi(new URL('.', document.baseURI).href, token, async (url, init) => {
    const sentAt = Date.now()
    const response = await fetch(url, { ...init, cache: 'no-store' }).catch(noAnswer)
    noteGatewayTime(response.headers.get('date'), sentAt)
    if (response.ok) return response
    if (response.status === 401) onRefused?.()
    throw await refusal(response, `The gateway answered with status ${response.status}.`)
  })
}
