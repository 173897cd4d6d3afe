import { DAY, HOUR } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import {
  button,
  eventually,
  gatewayWith,
  homeWith,
  inChromium,
  newTab,
  openDashboard,
  panel,
  rowsOf,
  textOf,
} from './stage.ts'

inChromium('loops', () => {
  test('create, run, pause, resume and cancel touch only the chosen loop', async () => {
    let release = (_reply: string) => {}
    const reply = new Promise<string>((resolve) => {
      release = resolve
    })
    const gateway = await gatewayWith(() => reply)
    const session = 'team/ci?x=1#é 中'
    const path = `/api/loops/${encodeURIComponent(session)}`
    await gateway.say(session, '/loop 1h --name other the bystander')
    const { page } = await openDashboard(gateway)

    await button(page, 'New loop').click()
    await page.getByLabel('Prompt').fill('check CI')
    await page.getByLabel('Session', { exact: true }).fill(session)
    await page.getByLabel('Schedule').fill('soonish')
    await button(page, 'Start loop').click()
    await textOf(page.getByRole('alert')).toContain('"soonish" is not a schedule')
    await page.getByLabel('Schedule').fill('2h')
    await page.getByText('Limits and options').click()
    await page.getByLabel('End after ticks').fill('7')
    await button(page, 'Start loop').click()
    const row = rowsOf(page, 'Loops').filter({ hasText: 'check CI' })
    await textOf(row).toMatch(/every 2 hours.*Scheduled.*in 1h 59m/s)
    expect(await gateway.json(path)).toMatchObject({ name: 'default', limit: 'ends after 7 ticks' })

    await button(row, 'Run now').click()
    await textOf(row).toContain('Running')
    await button(row, 'Pause').dblclick()
    await textOf(row).toMatch(/Paused.*Tick running/s)
    release('CI is green.\nAll 412 tests pass.')
    await row.getByRole('img', { name: 'Recent ticks: Replied' }).waitFor()

    await textOf(row).toContain('Paused on request')
    await button(row, 'Resume').click()
    await textOf(row).toContain('Scheduled')

    await row.getByRole('link', { name: 'check CI' }).click()
    await textOf(rowsOf(page, 'History')).toMatch(/#1.*Replied.*CI is green\./s)
    await button(page, 'Cancel').click()
    await button(page, 'Keep loop').click()
    expect((await gateway.json(path)).state).toBe('scheduled')
    await button(page, 'Cancel').click()
    await button(page, 'Cancel loop').click()
    await textOf(panel(page, 'Summary')).toMatch(/Ended.*It was canceled/s)
    expect(await gateway.json(`${path}?name=other`)).toMatchObject({ state: 'scheduled', ticks: 0 })
  })

  test('the keyboard alone makes a loop, and replacing one asks first', async () => {
    const gateway = await startGateway()
    await gateway.say('dashboard', '/loop 1h the old one')
    const { page } = await openDashboard(gateway)
    const { keyboard } = page
    const focused = page.locator(':focus')

    await keyboard.press('Tab')
    await textOf(focused).toBe('New loop')
    expect(await focused.evaluate((node) => getComputedStyle(node).outlineStyle)).toBe('solid')
    await keyboard.press('Enter')
    await keyboard.type('the new one')
    await keyboard.press('Tab')
    await keyboard.type('cron "0 9 * * 1-5"')
    await keyboard.press('Enter')
    await textOf(page.getByRole('alert')).toMatch(/would replace.*the old one/s)
    expect((await gateway.json('/api/loops/dashboard')).prompt).toBe('the old one')
    await keyboard.press('Enter')
    await textOf(rowsOf(page, 'Loops')).toMatch(/the new one.*at 09:00, Monday through Friday/s)
    await textOf(focused).toBe('New loop')

    await keyboard.press('Enter')
    await page.getByRole('dialog').waitFor()
    await keyboard.press('Escape')
    await page.getByRole('dialog').waitFor({ state: 'detached' })
  })

  test('a countdown runs on the gateway’s clock, not the device’s', async () => {
    const gateway = await startGateway()
    await gateway.say('s', '/loop 30m wait')
    const { page } = await newTab()
    await page.clock.install({ time: Date.now() + DAY })
    await page.goto(`${gateway.url}/#token=${gateway.token}`)
    const countdown = rowsOf(page, 'Loops').locator('time')
    await textOf(countdown).toMatch(/^in 29m \d\ds$/)
    await textOf(countdown).not.toBe(await countdown.innerText())
  })

  test('the chart and its table show each day’s tokens and cost, and the history has pages', async () => {
    const home = await homeWith(async (engine, advance) => {
      await engine.loops.create('s', { prompt: 'watch', interval: '1h', onChange: true })
      await advance(30 * HOUR)
      await engine.loops.control('s', 'pause')
    }, 3 * DAY)
    const gateway = await startGateway({ home })
    const { days } = await gateway.json('/api/usage')
    const { page } = await openDashboard(gateway, { timezoneId: 'America/Los_Angeles' })

    const chart = panel(page, 'Tokens by day').getByRole('img')
    await chart.waitFor()
    const values: number[] = days.flatMap((day) => [day.savedTokens, day.tokens]).filter(Boolean)
    const heights = await chart
      .locator('.bar')
      .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().height))
    const scale = Math.max(...heights) / Math.max(...values)
    expect(values.length).toBeGreaterThan(2)
    // To half a pixel. A bar is never thinner than two.
    expect(heights).toEqual(values.map((value) => expect.closeTo(Math.max(value * scale, 2), 0)))

    await button(page, 'Show as table').click()
    const lines = days.toReversed().map(({ day, turns, tokens, savedTokens }) => {
      const priced = (n: number) => n && `${n.toLocaleString('en')} · $${(n / 4000).toFixed(2)}`
      const figures = [turns, priced(tokens), priced(savedTokens)]
      return [Number(day.slice(8)), ...figures].join('\t')
    })
    const shown = async () => rowsOf(page, 'Tokens by day').allInnerTexts()
    await eventually(async () => (await shown()).map((line) => line.slice(4))).toEqual(lines)

    await rowsOf(page, 'Loops').getByRole('link', { name: 'watch' }).click()
    const ticks = rowsOf(page, 'History')
    await eventually(() => ticks.count()).toBe(25)
    await textOf(ticks).toContain('Unchanged')
    await button(page, 'Older').click()
    await textOf(ticks.last()).toMatch(/#1\b.*All is well\..*\$0\.25/s)
    expect(await ticks.count()).toBe(5)
  })
})
