import { loopOptions } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import { button, gatewayWith, inChromium, openDashboard, rowsOf, textOf } from './stage.ts'

const LOOP = '/api/loops/s'

/** On the page of the session's loop, which follows its name. */
async function openLoop(gateway, words: string) {
  await gateway.say('s', `/loop ${words}`)
  const { page, requests } = await openDashboard(gateway)
  await page.goto(`${gateway.url}/#/loop?session=s&id=default`)
  const form = page.getByRole('dialog')
  const field = (label: string) => form.getByLabel(label, { exact: true })
  const edit = () => button(page, 'Edit').click()
  /** Gives what was sent. */
  async function save() {
    await button(form, 'Save changes').click()
    await form.waitFor({ state: 'detached' })
    return requests.findLast((request) => request.method() === 'PATCH')?.postDataJSON()
  }
  return { page, form, field, edit, save }
}

inChromium('the loop form', () => {
  test('an edit changes only the part that was changed, and can remove a limit', async () => {
    const gateway = await gatewayWith(() => 'Fine.')
    const { page, form, field, edit, save } = await openLoop(
      gateway,
      'weekdays 9am --budget 200k --times 50 read the news',
    )
    await edit()
    await field('Days').fill('sun')
    await field('End after ticks').fill('3')
    await button(form, 'Close').click()
    await edit()
    expect(await field('Days').inputValue()).toBe('mon-fri')
    await gateway.say('s', '/loop edit default 10am --times 70')
    await field('Prompt').fill('read the papers')
    expect(await save()).toEqual({ prompt: 'read the papers' })

    await page.reload()
    await edit()
    await field('Days').fill('mon-sat')
    await field('Budget').fill('')
    await form.getByText('Limits and options').click()
    await textOf(form).toContain('Changed: Days · Budget')
    await save()
    const { cron, options } = await gateway.json(LOOP)
    expect([cron, options]).toEqual(['0 10 * * 1-6', { times: 70 }])
  })

  test('a reminder shows its date, and keeps it when its time changes', async () => {
    const gateway = await startGateway()
    const words = '2035-01-15 09:00 --name default --tz Asia/Tokyo --say pay'
    const { field, edit, save } = await openLoop(gateway, words)
    await edit()
    expect(await field('Schedule').inputValue()).toBe('2035-01-15 09:00')
    await field('Schedule').fill('10:30')
    await save()
    expect((await gateway.json(LOOP)).nextRunAt).toBe('2035-01-15T01:30:00.000Z')
  })

  test('every option of /loop has a field of its type, and a hook needs no schedule', async () => {
    const gateway = await gatewayWith(() => 'Fine.')
    const { page, form, field, edit } = await openLoop(gateway, '1h --on-change look')
    await edit()
    const controls = { switch: '[type=checkbox]', count: '[type=number]', list: 'textarea' }
    for (const { key, type } of loopOptions) {
      const control = form.locator(`${controls[type] ?? '[type=text]'}[name=${key}]`)
      expect(await control.count(), key).toBe(1)
    }

    await page.goto(`${gateway.url}/#/`)
    await button(page, 'New loop').click()
    await field('Prompt').fill('say what failed')
    await form.getByText('Webhooks and events').click()
    await form.getByLabel('Tick when something posts').check()
    await field('Event filter').fill('$.action=completed\n$.ok!=true')
    await button(form, 'Start loop').click()
    await form.waitFor({ state: 'detached' })
    expect(await gateway.json('/api/loops/dashboard')).toMatchObject({
      schedule: 'when an event comes',
      options: { hook: true, if: ['$.action=completed', '$.ok!=true'] },
    })
  })

  test('a lost answer starts one loop, across a reload and a restart', async () => {
    const first = await startGateway()
    const { page } = await openDashboard(first)
    const form = page.getByRole('dialog')
    await page.route('**/api/loops', async (route) => {
      await route.fetch()
      await route.abort()
    })
    await button(page, 'New loop').click()
    await form.getByLabel('Prompt').fill('call the bank')
    await form.getByLabel('Schedule').fill('in 2h')
    await button(form, 'Start loop').click()
    await textOf(form.getByRole('alert')).toContain('does not answer')
    await page.unrouteAll()

    await first.stop('SIGKILL')
    const env = { LOOPGATE_PORT: new URL(first.url).port }
    const second = await startGateway({ home: first.home, env })
    await page.reload()
    await button(page, 'New loop').click()
    await button(form, 'Start loop').click()
    await form.waitFor({ state: 'detached' })
    await textOf(rowsOf(page, 'Loops')).toContain('call the bank')
    expect((await second.json('/api/loops')).loops).toHaveLength(1)
  })

  test('a stale page does nothing to the loop that replaced its own', async () => {
    const gateway = await startGateway()
    await gateway.say('s', '/loop 1h the old one')
    const { page } = await openDashboard(gateway)
    await textOf(rowsOf(page, 'Loops')).toContain('the old one')
    await button(page, 'Cancel').click()
    // The page learns nothing more.
    await page.route('**/api/loops?*', () => {})
    await gateway.say('s', '/loop 1h the new one')
    await button(page, 'Cancel loop').click()
    await textOf(page.locator('body')).toContain('has ended or was replaced')
    expect(await gateway.json(LOOP)).toMatchObject({ prompt: 'the new one', state: 'scheduled' })
  })
})
