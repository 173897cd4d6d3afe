// 1,000 chats are due at once, against a fake that keeps Telegram's limit of 30 messages a second.
import { createEngine, openStore, SECOND, sleep, systemClock } from '@loopgate/engine'
import { startTelegram } from '@loopgate/telegram-bot'
import { FakeTelegram } from '../../test/fakes/telegram.ts'
import type { Row } from '../row.ts'

const CHATS = 1000
const PER_SECOND = 30
const OWNER = 111

export async function run(): Promise<Row[]> {
  const telegram = await FakeTelegram.start({ perSecond: PER_SECOND })
  const engine = createEngine({
    store: await openStore(':memory:'),
    agent: { run: async () => ({ outcome: 'replied', text: '**CI** is green' }) },
  })
  const login = { token: telegram.token, apiRoot: telegram.url }
  const bot = startTelegram(engine, { ...login, allowedUsers: [OWNER] })
  await engine.start()
  // Made without their confirmations, which would take as long again to send.
  const sessions = Array.from({ length: CHATS }, (_, n) => ({
    sessionId: `telegram:${1000 + n}`,
    route: { channel: 'telegram', address: `${1000 + n}` },
    from: { id: `${OWNER}` },
    text: '/loop 1h check CI',
  }))
  await Promise.all(sessions.map((inbound) => engine.receive(inbound)))

  const start = performance.now()
  let took = 0
  const served = telegram
    .until(() => telegram.sent.length - telegram.texts(OWNER).length >= CHATS)
    .then(() => {
      took = performance.now() - start
    })
  const due = Promise.all(sessions.map(({ sessionId }) => engine.loops.control(sessionId, 'run')))

  let slowest = 0
  for (let answered = 0; !took; answered += 1) {
    const asked = performance.now()
    telegram.write('/loop status')
    await telegram.until(() => telegram.texts(OWNER).length > answered)
    slowest = Math.max(slowest, performance.now() - asked)
    await Promise.race([served, sleep(systemClock, 2 * SECOND)])
  }
  await due
  await bot.stop()
  await engine.stop()
  await telegram.close()

  const ratio = took / ((CHATS / PER_SECOND) * SECOND)
  const reached = new Set(telegram.sent.map(({ chat }) => chat)).size - 1
  return [
    {
      figure:
        'Telegram: 1,000 chats due at once at 30 messages a second, over the least possible time',
      measured: `${ratio.toFixed(2)}×`,
      target: '≤ 1.2×',
      met: ratio <= 1.2 && reached === CHATS,
    },
    {
      figure: 'Telegram: slowest answer to a command meanwhile',
      measured: `${Math.round(slowest)} ms`,
      target: '< 3,000 ms',
      met: slowest < 3 * SECOND,
    },
  ]
}
