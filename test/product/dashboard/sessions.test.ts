import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder, startGateway } from '../../support/gateway.ts'
import {
  button,
  eventually,
  gatewayWith,
  homeWith,
  inChromium,
  openDashboard,
  PHONE,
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
      await textOf(page.getByRole('log')).toContain(command)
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

    await gateway.say('dashboard', '/loop 1h --name ci take its name')
    await messages.filter({ hasText: 'Tick report.' }).getByRole('link').click()
    await textOf(panel(page, 'Summary')).toMatch(/report.*Replaced/s)
  })

  test('sessions are listed, searched and erased, and Back returns to the same place', async () => {
    const home = await homeWith(async (engine, advance) => {
      for (let n = 10; n < 70; n++) {
        await engine.receive({ sessionId: `chat-${n}`, text: '/loop 1d stretch' })
        await advance(1000)
      }
    }, 100_000)
    const gateway = await startGateway({ home })
    const { page, requests } = await openDashboard(gateway, PHONE)
    await page.getByRole('link', { name: 'Sessions' }).click()
    const rows = page.getByRole('main').getByRole('listitem')
    await textOf(rows.first()).toMatch(/^chat-69\s+HTTP\s+last used .+\s+1 loop/)
    const left = async () => (await button(page, 'Older').boundingBox())?.x
    const firstLeft = await left()
    await button(page, 'Older').click()
    await textOf(rows.first()).toContain('chat-44')
    expect(await left()).toBe(firstLeft)

    const link = page.getByRole('link', { name: 'chat-25' })
    await link.scrollIntoViewIfNeeded()
    const place = await page.evaluate(() => scrollY)
    expect(place).toBeGreaterThan(500)
    await link.click()
    await textOf(page.getByRole('log')).toContain('Loop started')
    await page.goBack()
    await eventually(() => page.evaluate(() => scrollY)).toBe(place)

    await page.getByLabel('Search sessions').fill('CHAT-33')
    await eventually(() => rows.count()).toBe(1)
    await button(rows, 'Erase').click()
    // The second half of a double click, landing on the confirmation that the first half opened.
    await button(page, 'Erase session').hover()
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
    await button(page, 'Keep session').click()
    expect(requests.filter((request) => request.method() === 'DELETE')).toEqual([])
    await button(rows, 'Erase').click()
    await button(page, 'Erase session').click()
    await textOf(page.getByRole('main')).toContain('No session matches')
    expect(await gateway.messages('chat-33')).toEqual([])
    expect(await gateway.messages('chat-34')).toHaveLength(2)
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
    await textOf(page.getByRole('heading', { level: 2 })).toMatch(
      /^Needs you\nWaiting for your approval\n/,
    )
    await textOf(rowsOf(page, 'Loops')).toMatch(/Paused\s+Waits for your approval/)

    await button(waiting.filter({ hasText: 'file-approved' }), 'Approve').dblclick()
    await eventually(() => waiting.count()).toBe(2)
    await gateway.waitForMessage('a', /Reported/)
    expect(requests.filter((request) => request.method() === 'POST')).toHaveLength(1)
    await button(waiting.filter({ hasText: 'file-denied' }), 'Deny').click()
    await eventually(() => waiting.count()).toBe(1)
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
