import { type AgentOptions, createAgent, createModel, type ModelOptions } from '@loopgate/agent'
import {
  type Channel,
  createEngine,
  type Delivery,
  type EngineOptions,
  type Outgoing,
  openStore,
} from '@loopgate/engine'
import { until } from '../conformance/rig.ts'
import { type Script, startFakeModel } from '../fakes/model.ts'
import { ManualClock } from '../support/manual-clock.ts'

export const START = Date.UTC(2030, 0, 7, 8)

export const usualScript: Script = ({ user, last }) => {
  if (last.role === 'tool') return `The tool said: ${last.text}`
  if (user.includes('tidy up'))
    return { calls: [{ tool: 'shell', input: { command: 'echo tidy' } }] }
  if (user.startsWith('[outer-loop:')) return 'All tests pass.'
  if (user.startsWith('fix')) return 'Patched. Next action: run the tests'
  return `Answer to: ${user.split('\n')[0]}`
}

/** What a scene adds to the stage. */
export interface Props {
  script?: Script
  price?: ModelOptions['price']
  fetchAllow?: AgentOptions['fetchAllow']
  sources?: EngineOptions['sources']
  options?: Partial<EngineOptions>
  channel?: Partial<Channel>
}

/** The engine with the built-in agent, whose histories and parked turns are stored too. Not yet started. */
export async function openStage(url: string, home: string, now: number, props: Props = {}) {
  const { script = usualScript, price, fetchAllow, sources } = props
  const model = await startFakeModel(script)
  const clock = new ManualClock(now)
  const problems: string[] = []
  const note = (_: object, message: string) => void problems.push(message)
  const logger = { info() {}, warn: note, error: note }
  const agent = createAgent({
    model: createModel({ model: 'fake-model', url: model.url, price }),
    fetchAllow,
    shell: { cwd: home, env: {} },
    clock,
    logger,
  })
  const store = await openStore(url)
  const engine = createEngine({
    store,
    agent,
    sources,
    home,
    clock,
    logger,
    rules: { timezone: 'UTC' },
    ...props.options,
  })
  const chat = {
    heard: [] as [address: string, text: string][],
    sent: [] as Outgoing[],
    downFor: '',
  }
  engine.channels.add({
    name: 'telegram',
    access: { allows: (id) => id === '111', setting: 'TELEGRAM_ALLOWED_USERS' },
    ...props.channel,
    async deliver(message): Promise<Delivery> {
      const { address, text } = message
      if (address === chat.downFor) return { status: 'later', reason: 'Telegram is down' }
      chat.heard.push([address, text])
      chat.sent.push(message)
      return { status: 'sent' }
    },
  })
  const settle = () =>
    until('the turns to end', async () => {
      await engine.monitor.settled()
      const { runningHere } = await engine.monitor.depths()
      await engine.monitor.settled()
      // A watch's next read is always claimed, and is no work under way.
      const claimed = await store.readSessions(await store.claimedSessions())
      const busy = claimed
        .map(({ state }) => JSON.parse(state))
        .filter((s) => s.running ?? s.sending)
      return runningHere + busy.length === 0
    })
  return {
    engine,
    model,
    clock,
    chat,
    problems,
    settle,
    heard: (address: string) => chat.heard.filter(([to]) => to === address).map(([, text]) => text),
    send: (address: string, text: string, key?: string) =>
      engine.receive({
        sessionId: `telegram:${address}`,
        route: { channel: 'telegram', address },
        from: { id: '111' },
        text,
        key,
      }),
    async close() {
      await engine.stop()
      await Promise.all([agent.close(), model.close()])
    },
  }
}
