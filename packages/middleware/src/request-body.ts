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

/**
 * Gives later handlers an unread request with this body, however they choose to read it.
 *
 * A `Request` costs more to build than all the rest of a pass-through. So `raw` is built on first
 * use, and Hono's common readers, which would touch it, are answered from what is already here.
 */
export function replaceBody(
  request: HonoRequest,
  { bytes, text }: { bytes: ArrayBuffer; text: string },
  init: { headers?: Headers; signal?: AbortSignal } = {},
): void {
  const spent = request.raw
  const headers = init.headers ?? spent.headers
  let raw: Request | undefined
  const readers = {
    header: (name?: string) =>
      name
        ? ((raw?.headers ?? headers).get(name) ?? undefined)
        : Object.fromEntries(request.raw.headers),
    text: async () => text,
    json: async () => JSON.parse(text),
    arrayBuffer: async () => bytes,
  }
  Object.assign(request, readers, { bodyCache: {} })
  Object.defineProperty(request, 'raw', {
    get() {
      const signal = init.signal ?? spent.signal
      raw ??= new Request(spent.url, { method: spent.method, headers, signal, body: bytes })
      return raw
    },
    set(replacement: Request) {
      raw = replacement
      for (const name of Object.keys(readers)) Reflect.deleteProperty(request, name)
    },
  })
}
