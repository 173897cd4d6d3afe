import { OpenAPIHono } from '@hono/zod-openapi'
import { type Clock, consoleLogger, type Engine, type Logger } from '@loopgate/engine'
import { Hono, type MiddlewareHandler } from 'hono'
import { errorHandler, errorResponse } from '../errors.ts'
import { readBody, replaceBody } from '../request-body.ts'
import { approvalsApi } from './approvals.ts'
import { attentionApi } from './attention.ts'
import { chainsApi } from './chains.ts'
import { channelsApi } from './channels.ts'
import { chatStateApi } from './chat-state.ts'
import { definitionsApi } from './definitions.ts'
import { eventsApi } from './events.ts'
import { filesApi, UPLOAD_PATH } from './files.ts'
import { loopsApi } from './loops.ts'
import { messagesApi } from './messages.ts'
import { sessionsApi } from './sessions.ts'
import { setupApi } from './setup.ts'
import { usageApi } from './usage.ts'

const BODY_LIMIT_MB = 1
/** Room for the largest loops file, as JSON. */
const APPLY_LIMIT_MB = 32

export interface LoopRoutesOptions {
  engine: Engine
  logger?: Logger
}

/**
 * `/api/loops…` and `/api/chains`, with no authentication: mount them behind your own.
 *
 * @example
 * app.use('/admin/*', yourAuth)
 * app.route('/admin', loopRoutes({ engine }))
 */
export function loopRoutes({ engine, logger = consoleLogger }: LoopRoutesOptions): Hono {
  const api = emptyApi().route('/', loopsApi(engine)).route('/', chainsApi(engine))
  return new Hono().route('/', api).onError(errorHandler(logger)).notFound(noRoute)
}

/** Everything under `/api`. A group that is listed here is also in the clients and in `/openapi.json`. */
export function restApi(engine: Engine, clock: Clock) {
  return emptyApi()
    .route('/', sessionsApi(engine))
    .route('/', messagesApi(engine))
    .route('/', chatStateApi(engine))
    .route('/', filesApi(engine))
    .route('/', eventsApi(engine, clock))
    .route('/', loopsApi(engine))
    .route('/', chainsApi(engine))
    .route('/', approvalsApi(engine))
    .route('/', definitionsApi(engine))
    .route('/', attentionApi(engine))
    .route('/', usageApi(engine))
    .route('/', channelsApi(engine))
    .route('/', setupApi(engine))
}

export function noRoute(): Response {
  return errorResponse(
    'not_found',
    'No route has this method and path. In a path, a session id must be percent-encoded.',
  )
}

function emptyApi(): OpenAPIHono {
  const api = new OpenAPIHono()
  api.use('/api/*', sameOriginOnly, bodyAsJson)
  return api
}

/** A host may authenticate by cookie or address, which a browser lends to any page. */
const sameOriginOnly: MiddlewareHandler = async (c, next) => {
  const site = c.req.header('sec-fetch-site')
  if (site !== 'cross-site' && site !== 'same-site') return next()
  return errorResponse('forbidden', 'A page on another origin cannot use this API.')
}

/** A body is JSON whatever its label says: `curl -d` calls it a form. */
const bodyAsJson: MiddlewareHandler = async (c, next) => {
  if ((c.req.method === 'POST' || c.req.method === 'PATCH') && !UPLOAD_PATH.test(c.req.path)) {
    const bytes = await readBody(
      c.req,
      c.req.path.endsWith('/api/apply') ? APPLY_LIMIT_MB : BODY_LIMIT_MB,
    )
    const headers = new Headers(c.req.raw.headers)
    headers.set('content-type', 'application/json')
    replaceBody(c.req, bytes, { headers })
  }
  await next()
}
