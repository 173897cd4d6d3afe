import { LoopgateError } from '@loopgate/engine'
import type { HonoRequest } from 'hono'

const MEGABYTE = 1024 * 1024

/** Reads the whole body, or throws as soon as it is known to be over the limit. */
export async function readBody(request: HonoRequest, megabytes: number): Promise<ArrayBuffer> {
  const check = (size: number): void => {
    if (size <= megabytes * MEGABYTE) return
    throw new LoopgateError('too_long', `The request body is over the limit of ${megabytes} MB.`)
  }
  const declared = request.header('content-length')
  if (declared) check(Number(declared))
  // Hono's bodyLimit opens the body as a web stream, which costs more than the rest of a pass-through.
  if (declared || request.raw.bodyUsed) return request.arrayBuffer()

  const chunks: Uint8Array[] = []
  let size = 0
  // Cancelling would close the connection before the refusal is sent.
  for await (const chunk of request.raw.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length
    check(size)
    chunks.push(chunk)
  }
  return new Uint8Array(Buffer.concat(chunks)).buffer
}

/** Gives later handlers an unread request with this body, however they choose to read it. */
export function replaceBody(
  request: HonoRequest,
  body: { bytes: ArrayBuffer; text: string },
  init: Pick<RequestInit, 'headers' | 'signal'> = {},
): void {
  const { url, method, headers, signal } = request.raw
  request.raw = new Request(url, { method, headers, signal, body: body.bytes, ...init })
  // Hono keeps promises here, although its types say otherwise.
  const cache = { arrayBuffer: Promise.resolve(body.bytes), text: Promise.resolve(body.text) }
  Object.assign(request, { bodyCache: cache })
}
