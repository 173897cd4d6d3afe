import { MINUTE } from '@loopgate/engine'
import { expect, onTestFinished, test } from 'vitest'
import { startFakeNtfy } from '../../fakes/ntfy.ts'
import { startGateway } from '../../support/gateway.ts'
import {
  button,
  eventually,
  homeWith,
  inChromium,
  openDashboard,
  PHONE,
  panel,
  rowsOf,
  settingsWith,
  textOf,
} from './stage.ts'

inChromium('the overview', () => {
  test('what needs the user comes and goes, in one place', async () => {
    const replies = []
    const ntfy = await startFakeNtfy(Date.now)
    onTestFinished(ntfy.close)
    const gateway = await startGateway({
      env: await settingsWith(() => replies.shift() ?? 'Fine.'),
    })
    const { page } = await openDashboard(gateway)
    const needs = panel(page, 'Needs you')
    const item = (text: string) => needs.getByRole('listitem').filter({ hasText: text })
    await textOf(needs).toContain('Nothing needs you')

    replies.push({ calls: [{ tool: 'shell', input: { command: 'echo hello' } }] })
    await gateway.say('asks', 'greet me')
    await textOf(needs).toContain('echo hello')
    expect(await needs.innerText()).not.toContain('Nothing needs you')

    replies.push('Waiting for you: which port?')
    await gateway.say('goal', '/outerloop until the <b>shop</b> is deployed')
    await textOf(item('Goal on hold')).toMatch(/<b>shop<\/b> is deployed.*The agent/s)
    await gateway.say('watch', '/loop 1h --now --watch "echo broken >&2; exit 3" tell me')
    await gateway.say('topic', `/loop --ntfy ${ntfy.url} look at the event`)
    await gateway.say('silent', '/loop 2s --expect look at the backup')
    await gateway.say('paused', '/loop 1h check the queue')
    await gateway.say('paused', '/loop pause')
    await textOf(item('Unreadable')).toContain('tell me')
    await textOf(item('Not listening')).toContain('Its ntfy topic cannot be read')
    await textOf(item('Alarm')).toMatch(/No event has come.*since/s)
    await textOf(item('check the queue')).toContain('Paused on request')

    await button(item('check the queue'), 'Resume').click()
    await item('check the queue').waitFor({ state: 'detached' })
    for (const session of ['watch', 'topic', 'silent']) await gateway.say(session, '/loop stop')
    await button(needs, 'Deny').click()
    await item('Goal on hold').getByRole('link', { name: 'Reply' }).click()
    await textOf(page.getByRole('log')).toContain('which port?')
    await gateway.say('goal', '/stop')
    await page.goBack()
    await textOf(needs).toContain('Nothing needs you')
  })

  test('a new page shows its top, and ended loops have dates, newest first', async () => {
    const home = await homeWith(async (engine, advance) => {
      for (let n = 10; n < 70; n++) {
        await engine.loops.create(`s${n}`, { interval: '1d', prompt: `task ${n}` })
        await engine.loops.control(`s${n}`, 'cancel')
        await advance(MINUTE)
      }
    }, 60 * MINUTE)
    const { page } = await openDashboard(await startGateway({ home }), PHONE)
    const rows = rowsOf(page, 'Loops')
    await button(page, 'Ended 60').click()
    await textOf(rows.first()).toMatch(/task 69.*[A-Z][a-z]{2} \d+, \d+:\d\d/s)
    for (const [name, first] of [
      ['Next', 44],
      ['Next', 19],
      ['Previous', 44],
      ['First', 69],
    ] as const) {
      await button(page, name).click()
      await textOf(rows.first()).toContain(`task ${first}`)
      const { y = -1 } = (await rows.first().boundingBox()) ?? {}
      expect(y).toBeGreaterThan(0)
      expect(y).toBeLessThan(PHONE.viewport.height / 2)
    }
  })

  test("the day's spending shows, also by user, after a change to a zone with an earlier date", async () => {
    const home = await homeWith(
      async (engine, advance) => {
        const access = { allows: () => true, setting: 'USERS', admins: ['1'] }
        engine.channels.add({ name: 'team', access, deliver: async () => ({ status: 'sent' }) })
        const [route, from] = [
          { channel: 'team', address: 'g' },
          { id: '1', name: 'Ann' },
        ]
        await engine.receive({ sessionId: 'g', route, from, text: '/loop 1h --now check the shop' })
        await engine.loops.create('own', { interval: '1h', prompt: 'check CI', now: true })
        await eventually(async () => {
          await advance(1)
          return (await engine.records.usage(1))[0]?.turns
        }).toBe(2)
      },
      0,
      { timezone: 'Pacific/Kiritimati' },
    )
    const gateway = await startGateway({ home, env: { LOOPGATE_TIMEZONE: 'Pacific/Pago_Pago' } })
    const { page } = await openDashboard(gateway)
    await textOf(panel(page, 'Tokens by day')).toMatch(/Spent today\s+2K\s+\$0\.50/)
    await textOf(rowsOf(page, 'Cost by user')).toMatch(
      /Ann \(team:1\)\s+1\s+1,000\s+\$0\.25\nThe operator/,
    )
    await textOf(rowsOf(page, 'Loops').first()).toContain('by Ann (1)')
    expect(await rowsOf(page, 'Loops').last().innerText()).not.toContain('by ')
  })
})
