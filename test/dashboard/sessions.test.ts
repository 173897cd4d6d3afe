import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder, startGateway } from '../support/gateway.ts'
import {
  button,
  eventually,
  gatewayWith,
  inChromium,
  openDashboard,
  panel,
  rowsOf,
  textOf,
} from './stage.ts'

inChromium('sessions, chains and approvals', () => {
  test('a chat marks each origin, and its chain shows each step and why it stopped', async () => {
    let release = () => {}
    const gate = new Promise<void>((resolve) => {
      release = resolve
    })
    const gateway = await gatewayWith(async ({ user }) => {
      if (user.startsWith('[loop:tick name=ci')) return 'Tick report.'
      if (!user.startsWith('[outer-loop:')) return 'First line.\nNext action: update the exports'
      await gate
      return / n=1\]/.test(user)
        ? 'Updated.\nNext action: run the tests'
        : 'Ran.\nNext action: tag the release'
    })
    const { page } = await openDashboard(gateway)
    await page.getByRole('link', { name: 'Chat', exact: true }).click()
    const box = page.getByLabel('Message', { exact: true })
    const messages = page.getByRole('log').getByRole('article')
    for (const command of [
      '/outerloop on',
      '/outerloop max 2',
      '/loop 1h --now --name ci report',
    ]) {
      await box.fill(command)
      await box.press('Enter')
      await eventually(() => box.inputValue()).toBe('')
    }
    await textOf(messages.filter({ hasText: 'Tick report.' })).toMatch(/^Agent\s+Loop “ci”/)

    await box.pressSequentially('[loop:tick name=fake n=1] one')
    await box.press('Shift+Enter')
    await box.pressSequentially('two')
    await box.press('Enter')
    await textOf(messages.filter({ hasText: 'fake' })).toMatch(/^User\s+\d[^\n]+\s+\[.+ one\ntwo$/)
    await textOf(messages.last()).toContain('First line.\nNext action')

    await panel(page, 'Chains').getByRole('link', { name: 'update the exports' }).click()
    const steps = panel(page, 'Timeline').getByRole('listitem')
    await textOf(steps).toMatch(/update the exports.*Running.*still under way/s)
    release()
    await textOf(steps).toMatch(
      /update the exports\s+Replied.*run the tests\s+Replied.*Limit reached.*max_continuations_reached/s,
    )
    await page.getByRole('link', { name: 'Chains' }).click()
    await textOf(panel(page, 'Ended chains')).toMatch(/2 continuations.*Limit reached/s)
    await page.getByRole('link', { name: 'dashboard' }).click()
    await textOf(messages.filter({ hasText: 'Updated.' })).toMatch(/^Agent\s+Continuation/)
  })

  test('a long transcript opens at its end, has pages, and keeps a refused draft', async () => {
    const gateway = await startGateway()
    for (let n = 1; n <= 30; n++) await gateway.say('s', `/loop status name${n}`)
    const { page } = await openDashboard(gateway)
    await page.getByRole('link', { name: 'Chat', exact: true }).click()
    await page.getByLabel("Another session's id").fill('s')
    await button(page, 'Open').click()
    const log = page.getByRole('log')
    await textOf(log).toContain('status name30')
    const below = await log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)
    expect(below).toBeLessThan(1)
    await button(page, 'Older').click()
    await textOf(log.getByRole('article').first()).toMatch(/status name1$/)

    const box = page.getByLabel('Message', { exact: true })
    await box.fill('word '.repeat(20_010))
    await box.press('Enter')
    await textOf(page.getByRole('alert')).toMatch(/100,?000/)
    expect(await box.inputValue()).toHaveLength(100_050)
    await box.fill('/loop 1h stretch')
    await box.press('Enter')
    await textOf(log.getByRole('article').last()).toContain('Loop started')
  })

  test('Approve runs a call once, Deny never, and Always lets the loop repeat it', async () => {
    const folder = scratchFolder()
    const gateway = await gatewayWith(({ user, last }) => {
      const command = `echo ran >> ${join(folder, /file-\w+/.exec(user)?.[0] ?? '')}`
      return last.role === 'tool' ? 'Reported.' : { calls: [{ tool: 'shell', input: { command } }] }
    })
    const { page, requests } = await openDashboard(gateway)
    await gateway.say('a', 'write file-approved')
    await gateway.say('b', 'write file-denied')
    await gateway.say('c', '/loop 1h --now write file-always')
    const waiting = panel(page, 'Waiting for your approval').getByRole('article')
    await eventually(() => waiting.count()).toBe(3)
    await textOf(page.getByRole('heading', { level: 2 }).first()).toBe('Waiting for your approval')
    await textOf(rowsOf(page, 'Loops')).toMatch(/Paused\s+Waits for your approval/)

    await button(waiting.filter({ hasText: 'file-approved' }), 'Approve').dblclick()
    await eventually(() => waiting.count()).toBe(2)
    await gateway.waitForMessage('a', /Reported/)
    expect(requests.filter((request) => request.method() === 'POST')).toHaveLength(1)
    await button(waiting.filter({ hasText: 'file-denied' }), 'Deny').click()
    await button(waiting, 'Always for this loop').click()
    await Promise.all(['b', 'c'].map((id) => gateway.waitForMessage(id, /Reported/)))
    await eventually(() => waiting.count()).toBe(0)

    await button(page, 'Run now').click()
    await eventually(() => readFileSync(join(folder, 'file-always'), 'utf8')).toBe('ran\nran\n')
    expect(readFileSync(join(folder, 'file-approved'), 'utf8')).toBe('ran\n')
    expect(existsSync(join(folder, 'file-denied'))).toBe(false)
  })

  test('a request that moves up under the pointer takes no click at first', async () => {
    const gateway = await gatewayWith(({ last }) =>
      last.role === 'tool' ? 'Fine.' : { calls: [{ tool: 'shell', input: { command: 'true' } }] },
    )
    for (const id of ['a', 'b']) {
      await gateway.say(id, 'go')
      await gateway.waitForMessage(id, /Approval needed/)
    }
    const { page } = await openDashboard(gateway)
    const approve = button(page, 'Approve')
    await approve.last().click({ trial: true })
    // In the page, so that the click comes in the very moment that the first request has gone.
    await page.evaluate(() => {
      new MutationObserver((_changes, observer) => {
        const left = document.querySelectorAll<HTMLElement>('.request .primary')
        if (left.length !== 1) return
        observer.disconnect()
        left[0].click()
      }).observe(document.body, { childList: true, subtree: true })
    })
    await approve.first().click()
    await gateway.waitForMessage('a', /Fine/)
    await eventually(() => approve.count()).toBe(1)
    await approve.click({ trial: true })
    expect((await gateway.json('/api/approvals')).approvals).toMatchObject([{ sessionId: 'b' }])
  })
})
