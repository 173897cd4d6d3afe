// A loop, a goal and an approval in every phase, as a crash leaves them. v2-phases/ was written
// by release 0.2.0, with this folder's code copied into a checkout of it.
import { type Agent, createEngine, MINUTE, openStore, type Sources } from '@loopgate/engine'
import { until } from '../conformance/rig.ts'
import { ManualClock } from '../support/manual-clock.ts'
import { START } from './stage.ts'

const DEPLOY = { tool: 'deploy', input: {} }
const never = new Promise<never>(() => {})

/** Each chat is named for the phase that it is left in. */
export async function openPhases(
  url: string,
  home: string,
  run: Agent['run'],
  check: Sources['run'],
) {
  const clock = new ManualClock(START)
  const store = await openStore(url)
  const errors: string[] = []
  const logger = {
    info() {},
    warn() {},
    error: (_: object, text: string) => void errors.push(text),
  }
  const sources = { fetch: async () => ({ text: '' }), run: check }
  const rules = { timezone: 'UTC' }
  const engine = createEngine({ store, agent: { run }, sources, home, clock, logger, rules })
  const heard: Record<string, string[]> = {}
  engine.channels.add({
    name: 'chat',
    async deliver({ address, text }) {
      if (address === 'gone') return { status: 'gone', reason: 'blocked' }
      heard[address] = [...(heard[address] ?? []), text]
      return { status: 'sent' }
    },
  })
  const settle = async () => {
    for (let round = 0; round < 8; round++) await engine.monitor.settled()
  }
  const send = async (address: string, text: string) => {
    await engine.receive({ sessionId: address, route: { channel: 'chat', address }, text })
    await settle()
  }
  const requestIn = async (sessionId: string) => {
    const waiting = async () => (await engine.approvals.list({ sessionId })).approvals[0]?.id
    await until('a request', async () => Boolean(await waiting()))
    return waiting()
  }
  return { engine, store, clock, errors, heard, settle, send, requestIn }
}

const run: Agent['run'] = async (turn) => {
  const { sessionId, origin, text } = turn
  const say = (reply: string) => ({ outcome: 'replied', text: reply }) as const
  if (text === 'hang' || sessionId.endsWith('-running')) return never
  if (sessionId.endsWith('-retrying'))
    return { outcome: 'failed', kind: 'outage', message: 'HTTP 503', calls: [] }
  if (sessionId.endsWith('-parked') || sessionId.endsWith('-answered'))
    return { outcome: 'parked', call: DEPLOY, state: `state of ${sessionId}` }
  if (sessionId === 'loop-asking') return say(String(await turn.ask?.(DEPLOY)))
  if (sessionId === 'goal-on-hold') return say('Which port should I use?')
  if (sessionId === 'goal-checking') return say('All done.')
  return say(origin === 'continuation' ? 'Begun.\nNext action in 10m: look again' : 'Fine.')
}

export async function fill(url: string, home: string): Promise<void> {
  const { engine, store, clock, settle, send, requestIn } = await openPhases(
    url,
    home,
    run,
    () => never,
  )
  await engine.start()
  await send('loop-retrying', '/loop daily 08:01 brief me')
  await clock.advance(MINUTE, settle)
  for (const phase of ['scheduled', 'paused', 'ended'])
    await send(`loop-${phase}`, '/loop 5m check')
  await send('loop-paused', '/loop pause')
  await send('loop-ended', '/loop stop')
  for (const chat of ['loop-running', 'loop-parked', 'loop-answered', 'loop-asking', 'gone'])
    await send(chat, '/loop 5m --now check')
  await send('loop-answered', 'hang')
  await send('loop-answered', `/approve ${await requestIn('loop-answered')}`)
  await send('user-parked', 'deploy it')
  await send('user-running', 'first')
  await send('user-running', 'second')

  await send('goal-due', 'hang')
  const phases = [
    'due',
    'running',
    'checking',
    'waiting',
    'retrying',
    'on-hold',
    'steered',
    'parked',
  ]
  for (const phase of phases) await send(`goal-${phase}`, '/outerloop until it builds --check make')
  await send('goal-steered', 'hang')
  await Promise.all(['loop-asking', 'goal-parked'].map(requestIn))

  // Nothing more is stored, as after a kill.
  store.transact = () => Promise.reject(new Error('killed'))
  await engine.stop({ graceMs: 0 })
}
