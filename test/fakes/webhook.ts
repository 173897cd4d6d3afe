import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import type { EngineEvent } from '@loopgate/engine'

/** Takes every webhook, on loopback. */
export class FakeReceiver {
  url = ''
  readonly secret = 'whsec_c2VjcmV0LW9mLXRoZS1mYWtlLXJlY2VpdmVy'
  readonly #server

  private constructor(onEvent: (event: EngineEvent, query: string) => void) {
    this.#server = createServer((request, response) => {
      text(request).then(
        (body) => {
          onEvent(JSON.parse(body), request.url?.split('?')[1] ?? '')
          response.end()
        },
        // The sender died in mid-request.
        () => {},
      )
    })
  }

  /** `query` is what follows the `?` of the URL, by which a test can tell senders apart. */
  static async start(onEvent: (event: EngineEvent, query: string) => void): Promise<FakeReceiver> {
    const receiver = new FakeReceiver(onEvent)
    await once(receiver.#server.listen(0, '127.0.0.1'), 'listening')
    receiver.url = `http://127.0.0.1:${(receiver.#server.address() as AddressInfo).port}/hook`
    return receiver
  }

  async close(): Promise<void> {
    this.#server.closeAllConnections()
    await new Promise((resolve) => this.#server.close(resolve))
  }
}
