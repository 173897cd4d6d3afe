import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import { LITERALS } from '../../support/markdown-cases.ts'
import {
  button,
  eventually,
  gatewayWith,
  homeWith,
  inChromium,
  openSession,
  PHONE,
  panel,
  textOf,
  untilLive,
} from './stage.ts'

const shell = (command: string) => ({ calls: [{ tool: 'shell', input: { command } }] })
const drafts = (page) =>
  page.evaluate(() => Object.keys(localStorage).filter((name) => name.includes('draft')))
const written = async (gateway) =>
  (await gateway.messages('s')).filter(({ role }) => role === 'user').map(({ text }) => text)

inChromium("a session's page", () => {
  test('a reply keeps the marks of paths and sums, and its source can be copied', async () => {
    const reply = ['**Done**', ...LITERALS].join('\n\n')
    const gateway = await gatewayWith(() => reply)
    const permissions = ['clipboard-read', 'clipboard-write']
    const { page, log, send } = await openSession(gateway, 's', { permissions })
    await send('go')
    await textOf(log.locator('.prose strong')).toBe('Done')
    expect(await log.locator('.markdown p').allInnerTexts()).toEqual(['Done', ...LITERALS])
    await button(log, 'Show source').click()
    await textOf(log.locator('.source')).toBe(reply)
    await button(log, 'Copy').click()
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(reply)
  })

  test('an erased session goes with its draft, also from a page that was offline', async () => {
    const gateway = await gatewayWith(() => shell('true'))
    const erase = (id: string) => gateway.fetch(`/api/sessions/${id}`, { method: 'DELETE' })
    for (const id of ['s', 'other', 'kept']) await gateway.say(id, '/loop 1h --now build it')
    const { page, box } = await openSession(gateway, 's')
    const main = page.getByRole('main')
    async function typeIn(id: string) {
      await page.goto(`${gateway.url}/#/session?session=${id}`)
      await page.getByRole('heading', { name: id, exact: true }).waitFor()
      await button(page, 'Approve').waitFor()
      await box.fill(`a draft for ${id}`)
      const name = `loopgate.draft.message.${id}`
      await eventually(() => page.evaluate((key) => localStorage[key], name)).toContain('uid')
    }
    await typeIn('s')
    await erase('s')
    await textOf(main).not.toMatch(/Approve|build it/)
    expect([await box.inputValue(), await drafts(page)]).toEqual(['', []])

    await gateway.say('s', '/loop 1h --now build it')
    for (const id of ['kept', 'other', 's']) await typeIn(id)
    await page.context().setOffline(true)
    await textOf(page.getByRole('status')).toBe('Offline')
    for (const id of ['s', 'other']) await erase(id)
    await gateway.say('s', '/loop status')
    await page.context().setOffline(false)
    await untilLive(page)
    await eventually(() => drafts(page)).toEqual(['loopgate.draft.message.kept'])
    await eventually(() => box.inputValue()).toBe('')
    await textOf(main).not.toMatch(/Approve|build it/)
  })

  test('typing under a long approval scrolls nothing', async () => {
    const gateway = await gatewayWith(() => shell('echo line\n'.repeat(80)))
    await gateway.say('s', 'go')
    const { page, box } = await openSession(gateway, 's')
    await button(page, 'Approve').waitFor()
    for (const size of [{ width: 1280, height: 720 }, PHONE.viewport]) {
      await page.setViewportSize(size)
      await box.focus()
      await page.evaluate(() => scrollTo(0, 100))
      await page.keyboard.type('is this safe?')
      expect(await page.evaluate(() => scrollY)).toBe(100)
    }
  })

  test('on a slow link messages go in order, and a failed one loses no text', async () => {
    const gateway = await gatewayWith(() => 'Noted.')
    const { page, box, send } = await openSession(gateway, 's')
    const unsent = page.getByRole('list', { name: 'Messages not yet sent' })
    let release = (_isCut: boolean) => {}
    async function holdNext() {
      const held = new Promise((resolve) => {
        release = resolve
      })
      await page.route(
        (url) => url.pathname.endsWith('/messages') && !url.search,
        async (route) => ((await held) ? route.abort() : route.continue()),
        { times: 1 },
      )
    }
    await holdNext()
    await box.focus()
    await page.keyboard.type('first\n/stop\nthird')
    await textOf(unsent).toMatch(/first.*Sending.*\/stop/s)
    release(false)
    await eventually(() => written(gateway)).toEqual(['first', '/stop'])
    expect(await box.inputValue()).toBe('third')

    await holdNext()
    for (const text of ['one', 'two']) await send(text)
    release(true)
    await button(unsent, 'Send again').waitFor()
    await page.reload()
    await button(unsent, 'Send again').click()
    await eventually(() => written(gateway)).toEqual(['first', '/stop', 'one', 'two'])

    await holdNext()
    for (const text of ['word '.repeat(20_010), '/stop']) await send(text)
    release(false)
    await eventually(async () => (await written(gateway)).slice(4)).toEqual(['/stop'])
    await button(unsent, 'Edit').click()
    expect(await box.inputValue()).toHaveLength(100_050)
  })

  test('a long grant is shown whole, and revoked alone', async () => {
    const commands = [`echo ${'word '.repeat(60)}last`, 'echo short']
    const gateway = await gatewayWith(() => (commands[0] ? shell(commands.shift()) : 'Built.'))
    const { page } = await openSession(gateway, 's')
    await gateway.say('s', '/loop 1h --now build it')
    await panel(page, 'Loops').getByRole('link', { name: 'build it' }).click()
    const grants = panel(page, 'Runs unasked').getByRole('listitem')
    for (const shown of [1, 2]) {
      await button(page, 'Always for this loop').click()
      await eventually(() => grants.count()).toBe(shown)
    }
    await button(grants.filter({ hasText: 'word last"}' }), 'Revoke').click()
    await textOf(grants).toMatch(/^shell \{"command":"echo short"\}\s+Revoke$/)
  })

  test('memory, reminders and authors', async () => {
    const home = await homeWith((engine) =>
      engine.receive({ sessionId: 's', text: '/loop status', from: { id: '7', name: '<b>Ann' } }),
    )
    const gateway = await startGateway({ home })
    const { page, log } = await openSession(gateway, 's')
    await textOf(log).toMatch(/^<b>Ann\s+user 7/)

    const memory = panel(page, 'Memory')
    const stored = async () => (await gateway.json('/api/sessions/s/memory')).text
    await button(memory, 'Edit').click()
    await memory.locator('textarea:focus').fill('mine')
    await gateway.json('/api/sessions/s/memory', { body: { text: 'theirs' } })
    await textOf(memory).toMatch(/theirs.*has changed/s)
    expect(await button(memory, 'Save').isDisabled()).toBe(true)
    await button(memory, 'Replace it').click()
    await textOf(memory.locator('.prose')).toBe('mine')
    await button(memory, 'Clear').click()
    await button(memory, 'Clear memory').click()
    await eventually(stored).toBe('')

    for (const name of ['tea', 'pills'])
      await gateway.say('s', `/loop 1d --now --name ${name} --say take ${name}`)
    const reminders = panel(page, 'Reminders').getByRole('listitem')
    await button(reminders.filter({ hasText: 'pills' }), 'Snooze 1h').click()
    await button(reminders.filter({ hasText: 'tea' }), 'Done').click()
    await textOf(reminders).toMatch(
      /^take pills\s+Comes again at [^\n]+\s+Done[^\n]*(\s+Snooze \w+)+$/,
    )
  })

  test('an image has a preview, and an SVG named like one has none', async () => {
    const gateway = await gatewayWith(() => 'Seen.')
    const { page, log, send } = await openSession(gateway, 's')
    const png = await page.screenshot({ clip: { x: 0, y: 0, width: 40, height: 30 } })
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    await page.locator('input[type=file]').setInputFiles([
      { name: 'shot.png', mimeType: 'image/png', buffer: png },
      { name: 'drawing.png', mimeType: 'image/png', buffer: svg },
    ])
    await send('look')
    await log.getByRole('button', { name: 'Save drawing.png' }).waitFor()
    const sizes = () =>
      log.getByRole('img').evaluateAll((all) => all.map((one) => [one.ariaLabel, one.width]))
    await eventually(sizes).toEqual([['shot.png', 40]])
  })
})
