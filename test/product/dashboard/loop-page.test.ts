import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { type Gateway, startGateway } from '../../support/gateway.ts'
import { hookIn } from '../../support/hooks.ts'
import {
  button,
  gatewayWith,
  inChromium,
  openDashboard,
  panel,
  rowsOf,
  settingsWith,
  textOf,
} from './stage.ts'

const pageOf = (gateway: Gateway, id: string) => `${gateway.url}/#/loop?session=s&id=${id}`

async function startSite() {
  const site = { url: '', status: 200, text: 'Sold out' }
  const server = createServer((_, response) => response.writeHead(site.status).end(site.text))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}/item` })
}

inChromium("a loop's page", () => {
  test('a hook: its secret URL, its counts, and its events as plain text', async () => {
    const gateway = await gatewayWith(() => 'The build failed.')
    const path = hookIn(await gateway.say('s', `/loop --hook --if '$.action=done' look into it`))
    const url = new URL(path, gateway.url).href
    const { page } = await openDashboard(gateway, {
      permissions: ['clipboard-read', 'clipboard-write'],
    })
    await textOf(rowsOf(page, 'Loops')).toMatch(/Listening.*On an event/s)
    await page.goto(pageOf(gateway, 'default'))
    await button(page, 'Copy URL').click()
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(url)
    expect(await page.content()).not.toContain(url.slice(-40))
    await button(page, 'Show URL').click()
    await textOf(panel(page, 'Hook')).toContain(url)

    await button(page, 'Pause').click()
    await button(page, 'Resume').waitFor()
    const event = JSON.stringify({ action: 'done', log: '<b>**a**</b> __init__.py' })
    for (const body of [event, '{"action":"begun"}']) await fetch(url, { method: 'POST', body })
    await textOf(panel(page, 'Hook')).toMatch(/Received\s+2.*filter\s+1.*Waiting\s+1.*action=done/s)
    await textOf(panel(page, 'Waiting events')).toContain(event)

    await button(page, 'Run now').click()
    await panel(page, 'History').getByText('1 event').click()
    await textOf(rowsOf(page, 'History')).toContain(event)
    await panel(page, 'Waiting events').waitFor({ state: 'detached' })
  })

  test('a watch: a failing source, and then the change that ends it', async () => {
    const site = await startSite()
    const env = await settingsWith(({ user }) =>
      user.includes('+ In stock') ? 'It is **back**.\nLOOP_TERMINATE' : 'NO_REPLY',
    )
    const allowed = { LOOPGATE_FETCH_ALLOW: new URL(site.url).host }
    const gateway = await startGateway({ env: { ...env, ...allowed } })
    await gateway.say('s', `/loop 1h --now --until "it can be bought" --watch ${site.url} tell me`)
    const { id } = await gateway.json('/api/loops/s')
    const { page } = await openDashboard(gateway)
    await page.goto(pageOf(gateway, id))
    await textOf(rowsOf(page, 'History')).toContain('Silent')

    site.status = 404
    await button(page, 'Run now').click()
    await textOf(panel(page, 'Watch')).toMatch(/item\s+Unreadable since \d.*HTTP 404.*Nothing yet/s)
    await textOf(panel(page, 'Summary')).toContain('Unreadable')
    await textOf(rowsOf(page, 'History').first()).toMatch(/Unreadable.*Could not read.*404/s)

    Object.assign(site, { status: 200, text: 'In stock' })
    await button(page, 'Run now').click()
    await textOf(panel(page, 'Summary')).toContain('Ended')
    await gateway.say('s', '/loop 1h another')
    await page.reload()
    await textOf(panel(page, 'Watch')).toMatch(/Last change.*\+ In stock/s)
    await textOf(rowsOf(page, 'History').locator('strong')).toBe('back')
    expect(await panel(page, 'History').innerText()).not.toContain('NO_REPLY')
    await page.getByText('The change', { exact: true }).click()
    await textOf(rowsOf(page, 'History').first()).toContain('+ In stock')
  })

  test('an alarm and a reminder say what they are', async () => {
    const gateway = await startGateway()
    await gateway.say('team', '/loop here as team')
    await gateway.say('s', '/loop 2s --expect --name backup the backup did not run')
    await gateway.say('s', '/loop 1h --say --name tea --to team drink some tea')
    const { page } = await openDashboard(gateway)
    await textOf(rowsOf(page, 'Loops')).toMatch(/expects an event every 2 seconds.*Alarm raised/s)
    await page.goto(pageOf(gateway, 'backup'))
    await textOf(panel(page, 'Summary')).toMatch(/Next alarm.*if no event comes/s)
    await textOf(panel(page, 'Hook')).toContain('The alarm is raised')
    await textOf(rowsOf(page, 'History')).toContain('Alarm: no event has come since')
    await page.goto(pageOf(gateway, 'tea'))
    await textOf(panel(page, 'Summary')).toContain('Next reminder')
    await textOf(panel(page, 'Settings')).toMatch(/Owner\s+The operator.*Delivers to\s+team/s)
  })
})
