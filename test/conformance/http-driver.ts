import type { Message } from '@loopgate/engine'
import { createGateway } from '@loopgate/middleware'
import type { Driver } from './driver.ts'

const token = 'operator-token-of-the-suite'

/** Each chat is a session of the REST API. */
export const httpDriver: Driver = {
  name: 'HTTP',
  lacks: { strangers: 'whoever has the token is allowed' },
  async open() {
    let app: ReturnType<typeof createGateway>

    async function messages(chat: number, body?: object) {
      const response = await app.request(`/api/sessions/chat-${chat}/messages`, {
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      })
      if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`)
      return (await response.json()) as { messages: Message[] }
    }

    return {
      async attach(stage) {
        const engine = await stage.createEngine()
        app = createGateway({
          engine,
          token,
          chatToken: 'unused',
          upstream: { unavailable: 'unused' },
        })
        await engine.start()
        return async () => {}
      },
      // The reply is read from the transcript, which must hold it too.
      say: (chat, text) => messages(chat, { text }).then(() => undefined),
      received: async (chat) =>
        (await messages(chat)).messages
          .filter(({ role }) => role !== 'user')
          .map(({ text }) => text),
      close: async () => {},
    }
  },
}
