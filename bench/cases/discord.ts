// 1,000 channels are due at once, against a fake that keeps Discord's limit of 50 requests a second.
import { startDiscord } from '@loopgate/discord-bot'
import { createEngine, openStore, SECOND, sleep, systemClock } from '@loopgate/engine'
import { ALICE, FakeDiscord } from '../../test/fakes/discord.ts'
import type { Row } from '../row.ts'

const CHATS = 1000
const PER_SECOND = 50

export async function run(): Promise<Row[]> {
  const discord = await FakeDiscord.start()
  const engine = createEngine({
    store: await openStore(':memory:'),
    agent: { run: async () => ({ outcome: 'replied', text: 'tick' }) },
  })
  const chats = Array.from({ length: CHATS }, () => discord.channel())
  const { token, apiUrl } = discord
  const stop = startDiscord(engine, { token, apiUrl, allowedUsers: [ALICE.id] })
  await engine.start()
  await discord.ready()
  for (const chat of chats) {
    const interaction = discord.slash(chat, '/loop 1h check CI')
    await discord.until(() => interaction.original)
  }

  discord.rest.perSecond = PER_SECOND
  const start = performance.now()
  let took = 0
  const served = discord
    .until(() => discord.sent.filter(({ via }) => via === 'channel').length >= CHATS)
    .then(() => {
      took = performance.now() - start
    })
  await Promise.all(chats.map(({ id }) => engine.loops.control(`discord:${id}`, 'run')))

  const dm = discord.dm()
  let slowest = 0
  while (!took) {
    const asked = performance.now()
    const interaction = discord.slash(dm, '/loop status')
    await discord.until(() => interaction.answer)
    slowest = Math.max(slowest, performance.now() - asked)
    await Promise.race([served, sleep(systemClock, SECOND / 2)])
  }
  await stop()
  await engine.stop()
  await discord.close()

  const ratio = took / ((CHATS / PER_SECOND) * SECOND)
  return [
    {
      figure:
        'Discord: 1,000 channels due at once at 50 requests a second, over the least possible time',
      measured: `${ratio.toFixed(2)}×`,
      target: '≤ 1.2×',
      met: ratio <= 1.2,
    },
    {
      figure: 'Discord: slowest answer to a command meanwhile',
      measured: `${Math.round(slowest)} ms`,
      target: '< 3,000 ms',
      met: slowest < 3 * SECOND,
    },
  ]
}
