import { expect, test } from 'vitest'
import { startGateway } from '../../support/gateway.ts'
import { makeRepository } from '../../support/repository.ts'
import { lacksSandbox } from '../../support/sandbox.ts'
import {
  button,
  eventually,
  gatewayWith,
  inChromium,
  openDashboard,
  openSession,
  panel,
  settingsWith,
  textOf,
} from './stage.ts'

const CHECK = `#!/bin/sh
for n in $(seq 300); do printf '\\033[32m✓\\033[0m parses date %s\\n' $n; done
grep -q 119 cart.js && exit
printf '\\033[31m× adds tax\\033[0m\\nAssertionError: expected 100 to be 119\\n'
for n in $(seq 300); do echo "✓ parses time $n"; done
exit 1
`
const FIX = `printf 'const total = 119 // <img src=x>\\n' > cart.js; seq 20000 > data.txt`
const shell = (command: string) => ({ calls: [{ tool: 'shell', input: { command } }] })

inChromium("a goal's page", () => {
  test.skipIf(lacksSandbox)('shows its progress, steps, failing lines and diff', async () => {
    const { folder } = makeRepository({ 'check.sh': CHECK, 'cart.js': 'const total = 100\n' })
    const replies = [
      shell('ls missing'),
      'It is **surely** fine:\n\n- one `total`\n- no tax\n\nNext action: none',
      'Waiting for you: which tax rate?',
      shell(FIX),
      'Fixed.\n\nNext action: none',
    ]
    const env = await settingsWith(() => replies.shift())
    const gateway = await startGateway({ env: { ...env, LOOPGATE_WORKSPACES: `shop=${folder}` } })
    const { page, send, requests } = await openSession(gateway, 'g')
    await send('/outerloop until the tests pass --in shop --check ./check.sh')
    await textOf(panel(page, 'Goal progress')).toMatch(/On hold.*Turn 2 of 20.*tokens/s)

    await panel(page, 'Goal progress').getByRole('link').click()
    const timeline = panel(page, 'Timeline')
    await textOf(panel(page, 'Progress')).toMatch(/On hold.*Last check failed: × adds tax/s)
    await textOf(panel(page, 'Summary')).toMatch(/Owner\s+The operator\s+Workspace\s+shop/)
    await textOf(timeline).toMatch(/took.*ls missing\s+Exit code 2.*expected 100 to be 119/s)
    expect(await timeline.innerText()).not.toMatch(/parses|\*\*|queued/)
    await textOf(timeline.locator('strong')).toBe('surely')

    await gateway.say('g', 'Use 19%')
    await textOf(timeline).toMatch(/Check failed.*Use 19%.*seq 20000.*Check passed.*Goal met/s)
    const changes = panel(page, 'Changed files')
    await textOf(changes).toMatch(/2 files in shop.*cart\.js\s+\+1 −1.*data\.txt\s+\+20,000/s)
    expect(requests.filter((request) => request.url().includes('/diff'))).toEqual([])

    // A later goal in the same place does not change what this one did.
    replies.push(shell('echo later > cart.js'), 'Waiting for you: more?')
    await gateway.say('g', '/outerloop until later --in shop')
    await gateway.waitForMessage('g', /more\?/)
    await button(changes, 'Show diff').click()
    await changes.locator('summary', { hasText: 'cart.js' }).click()
    await textOf(changes.locator('.added')).toBe('+const total = 119 // <img src=x>')
    await changes.locator('summary', { hasText: 'data.txt' }).click()
    const lines = changes.locator('details').last().locator('pre > div')
    await eventually(() => lines.count()).toBe(500)
    await changes.getByRole('button', { name: /^Show more lines/ }).click()
    await eventually(() => lines.count()).toBe(1000)
  })

  test('stops only its own goal, even when it is stale, and gives the one cause', async () => {
    const gateway = await gatewayWith(() => 'Next action in 30m: look at the build')
    const start = (condition: string) =>
      gateway.json('/api/chains', { body: { sessionId: 'g', condition } })
    const running = async () => (await gateway.json('/api/chains?sessionId=g')).running
    const first = await start('CI is green')
    const { page } = await openDashboard(gateway)
    await page.goto(`${gateway.url}/#/chain?session=g&id=${first.chainId}`)
    await textOf(panel(page, 'Timeline')).toMatch(/look at the build\s+Not run\s+queued/)

    await page.route('**/api/chains/*', (route) =>
      route.request().method() === 'GET' ? route.abort() : route.continue(),
    )
    const second = await start('it is deployed')
    await button(page, 'Stop').click()
    await button(page, 'Stop goal').click()
    await textOf(page.locator('body')).toContain('nothing was stopped')
    expect(await running()).toMatchObject({ chainId: second.chainId })
    await page.unrouteAll()
    await textOf(panel(page, 'Timeline')).toContain('A new goal replaced it.')

    await page.goto(`${gateway.url}/#/chain?session=g&id=${second.chainId}`)
    await textOf(panel(page, 'Summary')).toContain('it is deployed')
    await button(page, 'Stop').click()
    await button(page, 'Stop goal').click()
    await textOf(panel(page, 'Timeline')).toContain('The operator stopped it.')
    expect(await running()).toBeNull()
  })
})
