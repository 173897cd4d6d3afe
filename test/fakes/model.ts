import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { anthropicMessages } from './model-anthropic.ts'
import { chatCompletions } from './model-openai.ts'
import type { Dialect, ModelMessage, ModelReply, ModelRequest, Script } from './model-types.ts'

export type { ModelMessage, ModelReply, ModelRequest, Script } from './model-types.ts'

export interface FakeModel {
  /** Ends in `/v1`. */
  readonly url: string
  /** Every valid completion request, oldest first. */
  readonly requests: ModelRequest[]
  /** Why each refused request was refused. A correct client leaves this empty. */
  readonly violations: string[]
  /** May be replaced at any time. */
  script: Script
  /** The first request, past or future, that matches. */
  waitFor(match?: (request: ModelRequest) => boolean): Promise<ModelRequest>
  close(): Promise<void>
}

export interface FakeModelOptions {
  /** When set, any other key gets a 401 that echoes it, as real servers do. */
  key?: string
  /** When set, any other model gets a 404. `/v1/models` lists it, or `fake-model`. */
  model?: string
  /** Longer prompts get the API's refusal for length. A token is four characters here. */
  contextTokens?: number
  port?: number
}

const dialects: Record<string, Dialect> = {
  '/v1/chat/completions': chatCompletions,
  '/v1/messages': anthropicMessages,
}

const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value ?? '').length / 4)

/**
 * A scripted model server on loopback, for Chat Completions and Anthropic's Messages. It refuses
 * what the real APIs refuse.
 *
 * @example
 * const model = await startFakeModel(({ last }) =>
 *   last.role === 'tool' ? 'Green.' : { calls: [{ tool: 'web_fetch', input: { url } }] })
 */
export async function startFakeModel(
  script: Script = () => 'OK',
  options: FakeModelOptions = {},
): Promise<FakeModel> {
  const waiting = new Set<(request: ModelRequest) => void>()
  let callCount = 0

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const path = incoming.url?.split('?')[0] ?? ''
    const dialect = dialects[path] ?? chatCompletions
    const fail = (status: number, message: string, code?: string, headers = {}) => {
      response.writeHead(status, { 'content-type': 'application/json', ...headers })
      response.end(JSON.stringify(dialect.error(status, message, code)))
    }
    const refuse = (status: number, message: string, code?: string) => {
      model.violations.push(message)
      fail(status, message, code)
    }

    const raw = await text(incoming)
    const key = dialect.key(incoming.headers)
    if (options.key && key !== options.key) {
      return refuse(401, `Incorrect API key provided: ${key}`, 'invalid_api_key')
    }
    if (incoming.method === 'GET' && path === '/v1/models') {
      const id = options.model ?? 'fake-model'
      const data = [{ id, object: 'model', created: 0, owned_by: 'test' }]
      response.writeHead(200, { 'content-type': 'application/json' })
      return response.end(JSON.stringify({ object: 'list', data }))
    }
    if (incoming.method !== 'POST' || !dialects[path]) {
      return refuse(404, `Unknown request URL: ${incoming.method} ${path}`)
    }

    let body: ModelRequest['body']
    let read: ReturnType<Dialect['read']>
    try {
      body = JSON.parse(raw)
      read = dialect.read(body)
    } catch (error) {
      return refuse(400, (error as Error).message)
    }
    if (options.model && body.model !== options.model) {
      return refuse(404, `The model \`${body.model}\` does not exist`, 'model_not_found')
    }
    const promptTokens = tokensIn([body.system, body.messages, body.tools])
    if (options.contextTokens && promptTokens > options.contextTokens) {
      const message = dialect.tooLong(promptTokens, options.contextTokens)
      return refuse(400, message, 'context_length_exceeded')
    }

    const { messages, tools } = read
    const request: ModelRequest = {
      index: model.requests.length,
      messages,
      last: messages.at(-1) as ModelMessage,
      user: messages.findLast(({ role }) => role === 'user')?.text ?? '',
      system: messages
        .filter(({ role }) => role === 'system')
        .map((message) => message.text)
        .join('\n'),
      tools,
      stream: body.stream === true,
      promptTokens,
      body,
      raw,
      headers: incoming.headers,
      closed: new Promise((resolve) => response.once('close', resolve)),
    }
    model.requests.push(request)
    for (const notify of waiting) notify(request)

    const scripted = await model.script(request)
    const reply: ModelReply = typeof scripted === 'string' ? { text: scripted } : scripted
    if (reply.status) {
      return fail(reply.status, reply.message ?? 'Scripted failure', reply.code, reply.headers)
    }
    const calls = (reply.calls ?? []).map(({ tool, input = {}, id }) => ({
      id: id ?? `call_${++callCount}`,
      tool,
      input,
    }))
    const counted = { input: promptTokens, output: tokensIn([reply.text, reply.calls]) }
    const usage = reply.usage === false ? undefined : (reply.usage ?? counted)
    const answer = { text: reply.text ?? '', calls, usage, finish: reply.finish }
    const cut = reply.hang || reply.drop
    if (request.stream && (!cut || reply.text)) {
      const events = dialect.stream(answer, body)
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      for (const event of cut ? events.slice(0, 3) : events) {
        await new Promise((written) => response.write(event, written))
      }
    } else if (!cut) {
      response.writeHead(200, { 'content-type': 'application/json' })
      response.write(JSON.stringify(dialect.whole(answer, body)))
    }
    if (reply.drop) response.destroy()
    else if (!reply.hang) response.end()
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (incoming.complete) model.violations.push(`The script threw: ${error}`)
      response.destroy()
    })
  })
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening')

  const model: FakeModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: [],
    violations: [],
    script,
    waitFor: (match = () => true) =>
      new Promise((resolve) => {
        const past = model.requests.find(match)
        if (past) return resolve(past)
        waiting.add(function notify(request) {
          if (!match(request)) return
          waiting.delete(notify)
          resolve(request)
        })
      }),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
      }),
  }
  return model
}
