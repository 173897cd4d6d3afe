import { readFileSync } from 'node:fs'
import type { Locator } from 'playwright-core'
import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import {
  button,
  eventually,
  gatewayWith,
  homeWith,
  inChromium,
  openSession,
  PHONE,
  panel,
  settingsWith,
  textOf,
  untilLive,
} from './stage.ts'

const topOf = async (locator: Locator) => Math.round((await locator.boundingBox())?.y ?? Number.NaN)
const never = () => new Promise<string>(() => {})

inChromium('the chat', () => {
  test('a file is attached, read and saved again', async () => {
    const gateway = await gatewayWith(({ user }) =>
      user.includes('disk full') ? 'Free some space.' : '?',
    )
    const { page, send } = await openSession(gateway, 's')
    const log = { name: 'app.log', mimeType: 'text/plain', buffer: Buffer.from('disk full') }
    await page.locator('input[type=file]').setInputFiles(log)
    await send('why?')
    await textOf(page.getByRole('main')).toMatch(/Free some space/)
    const download = page.waitForEvent('download')
    await page.getByRole('button', { name: 'Save app.log' }).click()
    expect(readFileSync(await (await download).path(), 'utf8')).toBe('disk full')
  })

  test('a draft is kept until it has arrived, and a lost answer sends nothing twice', async () => {
    const gateway = await gatewayWith(() => 'Noted.')
    const { page, box, send } = await openSession(gateway, 's')
    const main = page.getByRole('main')
    await box.fill('half a thought')
    await page.getByRole('link', { name: 'Overview' }).click()
    await page.getByRole('heading', { name: 'Overview' }).waitFor()
    await page.goBack()
    await page.reload()
    await eventually(() => box.inputValue()).toBe('half a thought')

    await send('word '.repeat(20_010))
    await textOf(page.getByRole('alert')).toMatch(/100,?000/)
    expect(await box.inputValue()).toHaveLength(100_050)

    // The message gets through, and nothing comes back.
    await page.route('**/messages*', async (route) => {
      if (route.request().method() === 'POST') await route.fetch()
      await route.abort()
    })
    await send('deploy on Friday')
    await textOf(page.locator('.composer')).toContain('does not answer')
    await send('deploy on Monday')
    await textOf(page.locator('.composer')).toContain('does not answer')
    await page.unrouteAll({ behavior: 'wait' })
    await textOf(main).toContain('Your message arrived')
    await textOf(main).not.toContain('does not answer')
    await button(page.locator('.unsent'), 'Edit').click()
    expect(await box.inputValue()).toBe('deploy on Monday')
    const written = (await gateway.messages('s')).filter(({ role }) => role === 'user')
    expect(written.map(({ text }) => text)).toEqual(['deploy on Friday'])

    await button(page, 'Sign out').click()
    expect(await page.evaluate(() => Object.keys(localStorage))).toEqual([])
  })

  test('every turn shows while it runs, and the page catches up after a restart', async () => {
    let isHanging = true
    const env = await settingsWith(() => (isHanging ? never() : 'Back again.'))
    const first = await startGateway({ env })
    const { page, send } = await openSession(first, 's')
    const main = page.getByRole('main')
    await first.say('s', '/loop 1h --now --name ci report')
    await textOf(main).toContain('working on a tick of “ci”')
    expect(await first.json('/api/sessions/s/activity')).toEqual({
      running: { origin: 'loop', loop: 'ci', startedAt: expect.any(String) },
      waiting: 0,
    })
    await first.say('s', '/loop cancel ci')
    await textOf(main).not.toContain('is working')
    await first.say('s', 'begun elsewhere')
    await textOf(main).toContain('The agent is working…')

    await first.stop('SIGKILL')
    await send('still there?')
    await textOf(page.locator('.composer')).toContain('does not answer')
    await textOf(main).not.toContain('is working')
    isHanging = false
    await startGateway({
      home: first.home,
      env: { ...env, LOOPGATE_PORT: new URL(first.url).port },
    })
    await untilLive(page)
    await textOf(main).toContain('Your message has not arrived')
    await button(page, 'Send').click()
    await textOf(page.getByRole('log')).toMatch(/still there\?.*Back again/s)
    await textOf(main).not.toMatch(/is working|does not answer|not arrived/)
  })

  test('on a phone, older messages and an approval move nothing out of reach', async () => {
    const home = await homeWith(async (engine) => {
      for (let n = 1; n <= 70; n++)
        await engine.receive({ sessionId: 's', text: `/loop status n${n}` })
    })
    const command = 'echo line\n'.repeat(60)
    const env = await settingsWith(() => ({ calls: [{ tool: 'shell', input: { command } }] }))
    const gateway = await startGateway({ home, env })
    const { page, log, box } = await openSession(gateway, 's', PHONE)
    const messages = log.getByRole('article')
    await textOf(log).toContain('status n70')
    const below = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)
    await eventually(below).toBeLessThan(2)
    const newest = await messages.last().boundingBox()
    expect(newest.y + newest.height).toBeLessThan(await topOf(page.locator('.composer')))

    await log.evaluate(
      (box) =>
        new Promise((resolve) => {
          box.addEventListener('scrollend', resolve)
          box.scrollTo(0, 0)
        }),
    )
    const read = log.getByText('/loop status n46', { exact: true })
    const places = async () => [await topOf(read), await button(page, 'Older').boundingBox()]
    const [top, older] = await places()
    const unmoved = [expect.toSatisfy((y) => Math.abs(y - Number(top)) <= 2), older]
    for (const shown of [100, 140]) {
      await button(page, 'Older').click()
      await eventually(() => messages.count()).toBe(shown)
      expect(await places()).toEqual(unmoved)
    }
    await gateway.say('s', '/loop status n71')
    await eventually(() => messages.count()).toBe(142)
    expect(await places()).toEqual(unmoved)
    await button(page, 'Newest').click()
    await eventually(() => messages.count()).toBe(50)
    await eventually(below).toBeLessThan(2)

    await gateway.say('s', 'go')
    await panel(page, 'Waiting for your approval').waitFor()
    expect(await topOf(box)).toBeLessThan(PHONE.viewport.height - 40)
    expect(await topOf(box)).toBeGreaterThan(0)
  })

  test('a reply is Markdown without HTML, script addresses or images', async () => {
    const replies: Record<string, string> = {
      plain: [
        '**Done**, see [the log](https://example.com/log) and `npm test`.',
        '3. three\n4. four',
        '| a | b |\n| - | - |\n| 1 | 2 |',
        '```js\nif (a < b) run()\n```',
        '<b>raw</b> [x](javascript:alert(1)) [y](JaVa&#115;cript:alert(1)) [z](#token=x)',
        '![pixel](https://example.com/p.png)',
      ].join('\n\n'),
      deep: `${'>'.repeat(5000)} deep end`,
      wide: `${'|a'.repeat(250)}\n${'|-'.repeat(250)}\n${'x\n'.repeat(250)}wide end`,
    }
    const gateway = await gatewayWith(
      ({ user }) => replies[/plain|deep|wide/.exec(user)?.[0] ?? ''],
    )
    const { log, send, requests } = await openSession(gateway, 's')
    await textOf(log).toContain('Nothing was said')
    expect(requests.filter((request) => request.url().includes('markdown'))).toEqual([])
    await send('plain **mine**')
    await textOf(log.locator('pre')).toContain('if (a < b) run()')
    await textOf(log.locator('.prose strong, ol[start="3"] li')).toBe('Done\nthree\nfour')
    await textOf(log).toContain('<b>raw</b> [x](javascript:alert(1))')
    expect(
      await log.locator('a').evaluateAll((all) => all.map((a) => a.getAttribute('href'))),
    ).toEqual(['https://example.com/log'])
    for (const kind of ['deep', 'wide']) {
      await gateway.say('s', kind)
      await textOf(log).toContain(`${kind} end`)
    }
    expect(await log.locator('td').count()).toBe(2)
    expect(await log.locator('img, b, blockquote').count()).toBe(0)
    expect(requests.filter((request) => !request.url().startsWith(gateway.url))).toEqual([])
  })
})
