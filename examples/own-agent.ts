// The engine with an agent and a channel of your own. It needs no model: the "agent" watches a
// pretend build and ends the loop when that is through.
import { type Agent, createEngine, openStore } from 'loopgate/engine'

let stepsLeft = 3

const agent: Agent = {
  async run(turn) {
    if (--stepsLeft > 0) return { outcome: 'replied', text: `Steps left: ${stepsLeft}.` }
    await turn.tools.find(({ name }) => name === 'loop_control')?.execute({ status: 'complete' })
    return { outcome: 'replied', text: 'The build is green.' }
  },
}

const engine = createEngine({ store: await openStore(':memory:'), agent })
engine.channels.add({
  name: 'console',
  async deliver({ text }) {
    console.log(text)
    if (stepsLeft === 0) void engine.stop()
    return { status: 'sent' }
  },
})
await engine.start()

await engine.receive({
  sessionId: 'demo',
  text: '/loop 1s --now watch the build',
  route: { channel: 'console', address: 'stdout' },
  deliverReply: true,
})
