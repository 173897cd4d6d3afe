import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import {
  button,
  eventually,
  inChromium,
  newTab,
  openDashboard,
  rowsOf,
  textOf,
  untilLive,
} from './stage.ts'

inChromium('signing in, the connection and the theme', () => {
  test('the link signs in and leaves its token in no address; signing out ends every tab', async () => {
    const gateway = await startGateway({ env: { LOOPGATE_TOKEN: 'a+b/c=d&e%f-0123456789abcdef' } })
    const { page, requests } = await openDashboard(gateway)
    expect(page.url()).toBe(`${gateway.url}/`)
    await textOf(page.getByRole('main')).toMatch(/No loops are running.*\/loop 5m /s)
    await page.goBack()
    expect(page.url()).toBe('about:blank')
    await page.goForward()
    await untilLive(page)

    const second = await page.context().newPage()
    await second.goto(gateway.url)
    await untilLive(second)
    await button(second, 'Sign out').click()
    await page.getByLabel('Token').waitFor()
    expect(await page.evaluate(() => localStorage.length)).toBe(0)

    const sent = requests.map((request) => request.url().split('#')[0] ?? '')
    expect(sent.filter((url) => url.includes('0123456789abcdef'))).toEqual([])
    expect(new Set(sent.map((url) => new URL(url).origin))).toEqual(new Set([gateway.url]))
  })

  test('the form names what is wrong with a token, and takes one as it is pasted', async () => {
    const gateway = await startGateway()
    const { page } = await newTab()
    const submit = async (text: string) => {
      await page.getByLabel('Token').fill(text)
      await page.keyboard.press('Enter')
    }
    await page.goto(`${gateway.url}/#token=%E0wrong`)
    await textOf(page.getByRole('alert')).toContain('That token is wrong')
    expect(page.url()).toBe(`${gateway.url}/`)
    await submit(gateway.chatToken)
    await textOf(page.getByRole('alert')).toContain('The chat token opens only /v1')
    await submit('令牌')
    await textOf(page.getByRole('alert')).toContain('That token is wrong')

    for (const pasted of [` ${gateway.token} `, `${gateway.url}/#token=${gateway.token}`]) {
      await submit(pasted)
      await button(page, 'Sign out').click()
    }
    await page.goto(`${gateway.url}/#token=${gateway.token}`)
    await untilLive(page)
    expect(page.url()).toBe(`${gateway.url}/`)

    await page.goto(`${gateway.url}/#token=wrong`)
    await textOf(page.getByRole('alert')).toContain('That token is wrong')
    await page.reload()
    await untilLive(page)
  })

  test('a lost connection shows and loses no draft; the stream resumes after a restart', async () => {
    const first = await startGateway()
    const { home } = first
    const env = { LOOPGATE_PORT: new URL(first.url).port }
    const { page, requests } = await openDashboard(first)
    await first.say('s', '/loop 1h -- before the restart')
    await textOf(rowsOf(page, 'Loops')).toContain('before the restart')
    const started = await first.waitForEvent('s', ({ type }) => type === 'loop')
    const lastId = Math.max(started.id, ...(await first.messages('s')).map(({ id }) => id))
    await page.getByRole('link', { name: 'Chat' }).click()
    await textOf(page.getByRole('log')).toContain('Nothing was said')

    await first.stop('SIGKILL')
    await textOf(page.getByRole('banner')).toContain('Connection lost')
    await page.getByLabel('Message', { exact: true }).fill('/loop 1h after the restart')
    await page.keyboard.press('Enter')
    await textOf(page.getByRole('main')).toContain('The gateway does not answer')

    const second = await startGateway({ home, env })
    await untilLive(page)
    await textOf(page.getByRole('banner')).not.toContain('Connection lost')
    const stream = requests.findLast((request) => request.url().includes('/api/events'))
    expect(stream?.headers()['last-event-id']).toBe(String(lastId))
    await button(page, 'Send').click()
    await textOf(page.getByRole('log')).toContain('Loop started')
    const posts = requests.filter((request) => request.method() === 'POST')
    const key = expect.stringMatching(/\d/)
    expect([...new Set(posts.map((post) => post.headers()['idempotency-key']))]).toEqual([key])

    await second.stop()
    await startGateway({ home, env: { ...env, LOOPGATE_TOKEN: 'another-0123456789abcdef' } })
    await textOf(page.getByRole('alert')).toContain('no longer accepts the saved token')
  })

  test('a stream that falls silent is given up and opened again', async () => {
    const gateway = await startGateway()
    const { page } = await newTab()
    await page.clock.install()
    await page.goto(`${gateway.url}/#token=${gateway.token}`)
    await untilLive(page)
    process.kill(gateway.pid, 'SIGSTOP')
    await eventually(async () => {
      await page.clock.fastForward(40_000)
      return page.getByRole('status').innerText()
    }).toBe('Offline')
    process.kill(gateway.pid, 'SIGCONT')
    await untilLive(page)
  })

  test('a hidden tab frees its connection, and catches up when it is shown', async () => {
    const gateway = await startGateway()
    const { page } = await openDashboard(gateway)
    // A headless browser hides no tab.
    const setHidden = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))
      }, value)
    const hungUp = page.waitForEvent('requestfailed', (sent) => sent.url().includes('/api/events'))
    await setHidden(true)
    await hungUp
    await gateway.say('s', '/loop 1h made meanwhile')
    await setHidden(false)
    await textOf(rowsOf(page, 'Loops')).toContain('made meanwhile')
  })

  test('the theme follows the system until it is switched, and the choice is kept', async () => {
    const { page } = await openDashboard(await startGateway(), { colorScheme: 'dark' })
    const isDark = async () => {
      const colour = await page
        .locator('html')
        .evaluate((root) => getComputedStyle(root).backgroundColor)
      return Number(/\d+/.exec(colour)?.[0]) < 128
    }
    expect(await isDark()).toBe(true)
    await button(page, 'Switch light and dark').click()
    await page.reload()
    expect(await isDark()).toBe(false)
    await button(page, 'Switch light and dark').click()
    expect(await isDark()).toBe(true)
    await page.emulateMedia({ colorScheme: 'light' })
    expect(await isDark()).toBe(false)
  })
})
