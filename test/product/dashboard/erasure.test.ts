import { expect, test } from 'vitest'
import { onPostgres } from '../../support/databases.ts'
import { runCli, startGateway } from '../../support/gateway.ts'
import { button, eventually, inChromium, openSession, settingsWith, textOf } from './stage.ts'

const askingModel = () =>
  settingsWith(() => ({ calls: [{ tool: 'shell', input: { command: 'true' } }] }))

/** Erases a session whose page shows an approval and a draft. */
async function expectErased(gateway, erase: () => Promise<void>) {
  await gateway.say('s', 'build it')
  const { page, box } = await openSession(gateway, 's')
  const draft = () => page.evaluate(() => localStorage['loopgate.draft.message.s'])
  await button(page, 'Approve').waitFor()
  await box.fill('a draft')
  await eventually(draft).toContain('uid')
  await erase()
  await textOf(page.getByRole('main')).not.toMatch(/Approve|build it/)
  expect([await box.inputValue(), await draft()]).toEqual(['', undefined])
}

async function forget(options) {
  expect(await runCli(['forget', 's'], options)).toMatchObject({ code: 0 })
}

inChromium('an open session goes with its draft', () => {
  test('when `loopgate forget` erases it', async () => {
    const gateway = await startGateway({ env: await askingModel() })
    const env = { LOOPGATE_PORT: new URL(gateway.url).port }
    await expectErased(gateway, () => forget({ home: gateway.home, env }))
  })

  onPostgres((create) => {
    test('when another worker erases it, or `loopgate forget` with only the database', async () => {
      const env = { ...(await askingModel()), LOOPGATE_DATABASE_URL: await create() }
      const [shown, other] = await Promise.all([startGateway({ env }), startGateway({ env })])
      await expectErased(shown, async () => {
        expect((await other.fetch('/api/sessions/s', { method: 'DELETE' })).ok).toBe(true)
      })
      await expectErased(shown, () => forget({ env }))
    })
  })
})
