import { type Clock, SECOND } from '@loopgate/engine'

const KEEP_ALIVE_MS = 15 * SECOND

export const SSE_KEEP_ALIVE = ': keep-alive\n\n'

export const SSE_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
}

interface LiveBodyOptions {
  clock: Clock
  /** Sent while the source is quiet, so that proxies keep the connection open. */
  keepAlive: string
  /** The reader has gone. This must make the source finish. */
  onCancel(): void
}

/** A response body that asks its source for more only when the client has taken the last piece. */
export function liveBody(
  source: AsyncGenerator<string>,
  { clock, keepAlive, onCancel }: LiveBodyOptions,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder()
  let cancelled = false
  let stopTimer = (): void => {}

  function keepOpen(controller: ReadableStreamDefaultController<Uint8Array>): void {
    stopTimer = clock.after(KEEP_ALIVE_MS, () => {
      if (controller.desiredSize === 0) controller.enqueue(encoder.encode(keepAlive))
      keepOpen(controller)
    })
  }

  return new ReadableStream(
    {
      async pull(controller) {
        keepOpen(controller)
        const next = await source.next().finally(() => stopTimer())
        if (cancelled) return
        if (next.done) controller.close()
        else controller.enqueue(encoder.encode(next.value))
      },
      async cancel() {
        cancelled = true
        stopTimer()
        onCancel()
        await source.return(undefined)
      },
    },
    { highWaterMark: 0 },
  )
}
