import { expect, test } from 'vitest'
import { gatewayWith, inChromium, openDashboard, panel, textOf } from './stage.ts'

inChromium('work in progress', () => {
  test('shows live on the overview and the Chains page, until it ends', async () => {
    let reply = 'Next action in 30m: look at the build'
    const gateway = await gatewayWith(() => reply)
    await gateway.say('goal', '/outerloop until the <b>shop</b> is deployed')
    const { page } = await openDashboard(gateway)
    const running = panel(page, 'In progress')
    await textOf(running).toMatch(/Goal: the <b>shop<\/b> is.*Waiting until.*Turn 1 of 20/s)

    await gateway.say('chain', '/outerloop on')
    await gateway.say('chain', 'build it')
    await textOf(running).toMatch(/look at the build.*0 continuations.*Goal: /s)

    await page.getByRole('link', { name: 'Chains', exact: true }).click()
    await textOf(page.getByRole('heading', { level: 2 })).toBe('In progress\nEnded chains')
    reply = 'Waiting for you: which port?'
    await gateway.say('goal', 'use the new server')
    await textOf(running).toContain('On hold')
    await running.getByRole('link', { name: /^Goal: / }).click()
    await textOf(panel(page, 'Summary')).toMatch(/State\s+On hold/)
    expect(await page.getByRole('main').innerText()).not.toContain('Needs you')

    await page.goBack()
    await running.waitFor()
    for (const session of ['goal', 'chain']) await gateway.say(session, '/stop')
    await running.waitFor({ state: 'detached' })
  })

  test('a goal says how many of its messages it no longer shows', async () => {
    let turns = 0
    const gateway = await gatewayWith(() => `Waiting for you: is it port ${++turns}?`)
    for (let n = 1; n <= 24; n++) {
      await gateway.say('g', n === 1 ? '/outerloop until it is deployed' : 'no')
      await gateway.waitForMessage('g', new RegExp(`port ${n}\\?`))
    }
    const { page } = await openDashboard(gateway)
    await panel(page, 'In progress')
      .getByRole('link', { name: /^Goal: / })
      .click()
    await textOf(panel(page, 'Timeline')).toContain('Not shown: 3 older messages')
  })
})
