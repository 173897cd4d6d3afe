import { join } from 'node:path'
import { createEngine, type Engine, type EngineConfig, openStore } from '@loopgate/engine'
import type { Browser, BrowserContextOptions, Locator, Page, Request } from 'playwright-core'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished } from 'vitest'
import { type Script, startFakeModel } from '../../fakes/model.ts'
import {
  bundle,
  cleanUp,
  type Gateway,
  scratchFolder,
  startGateway,
} from '../../support/gateway.ts'
import { ManualClock } from '../../support/manual-clock.ts'
import { SANDBOX } from '../../support/sandbox.ts'
import { chromiumPath, launchBrowser, NO_CHROMIUM } from './browser.ts'

const PATIENCE_MS = 20_000

let browser: Browser

/** A suite that needs Chromium. In CI nothing is skipped, so a missing browser fails there. */
export function inChromium(name: string, tests: () => void) {
  const isSkipped = !chromiumPath && !process.env.CI
  if (isSkipped) console.warn(`Skipped "${name}". ${NO_CHROMIUM}`)
  describe.skipIf(isSkipped)(name, () => {
    beforeAll(async () => {
      bundle()
      browser = await launchBrowser()
    })
    afterEach(cleanUp)
    afterAll(() => browser?.close())
    tests()
  })
}

/** With the shell tool, and a model that follows the script. */
export async function gatewayWith(script: Script): Promise<Gateway> {
  return startGateway({ env: await settingsWith(script) })
}

export async function settingsWith(script: Script): Promise<Record<string, string>> {
  const model = await startFakeModel(script)
  onTestFinished(model.close)
  return {
    LOOPGATE_MODEL: 'fake-model',
    LOOPGATE_MODEL_URL: model.url,
    LOOPGATE_SHELL: 'on',
    ...SANDBOX,
  }
}

/** A home whose database an engine filled, on a clock that starts `agoMs` in the past. */
export async function homeWith(
  fill: (engine: Engine, advance: (ms: number) => Promise<void>) => Promise<unknown>,
  agoMs = 0,
  rules?: Partial<EngineConfig>,
): Promise<string> {
  const home = scratchFolder()
  const clock = new ManualClock(Date.now() - agoMs)
  const quiet = () => {}
  const engine = createEngine({
    store: await openStore(join(home, 'loopgate.db')),
    clock,
    rules,
    logger: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    agent: {
      async run(turn) {
        turn.spend({ tokens: 1000, cost: 0.25 })
        const calls = [{ tool: 'read', input: {}, readOnly: true, output: 'same' }]
        return { outcome: 'replied', text: 'All is well.', calls }
      },
      reread: async () => ({ text: 'same' }),
    },
  })
  await engine.start()
  await fill(engine, (ms) => clock.advance(ms, () => engine.monitor.settled()))
  await engine.stop()
  return home
}

export interface Tab {
  page: Page
  requests: Request[]
}

/** A new browser profile. The test fails if the page throws. */
export async function newTab(options: BrowserContextOptions = {}): Promise<Tab> {
  const context = await browser.newContext({ locale: 'en-US', ...options })
  context.setDefaultTimeout(PATIENCE_MS)
  const requests: Request[] = []
  const errors: Error[] = []
  context.on('request', (request) => requests.push(request))
  context.on('weberror', (error) => errors.push(error.error()))
  onTestFinished(async () => {
    await context.close()
    expect(errors).toEqual([])
  })
  return { page: await context.newPage(), requests }
}

/** Signed in by the link, and live. */
export async function openDashboard(gateway: Gateway, options?: BrowserContextOptions) {
  const tab = await newTab(options)
  await tab.page.goto(`${gateway.url}/#token=${encodeURIComponent(gateway.token)}`)
  await untilLive(tab.page)
  return tab
}

/** In a session's view. */
export async function openSession(gateway: Gateway, id: string, options?: BrowserContextOptions) {
  const tab = await openDashboard(gateway, options)
  await tab.page.goto(`${gateway.url}/#/session?session=${encodeURIComponent(id)}`)
  const box = tab.page.getByLabel('Message', { exact: true })
  async function send(text: string) {
    await box.fill(text)
    await box.press('Enter')
  }
  return { ...tab, box, send, log: tab.page.getByRole('log') }
}

export const PHONE = { viewport: { width: 360, height: 640 } }

export const untilLive = (page: Page) => textOf(page.getByRole('status')).toBe('Live')

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: PATIENCE_MS })

/** Waits for the text that is rendered, of all matches together. */
export const textOf = (locator: Locator) =>
  eventually(async () => (await locator.allInnerTexts()).join('\n'))

export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true })

export const panel = (page: Page, name: string) => page.getByRole('region', { name, exact: true })

export const rowsOf = (page: Page, name: string) => panel(page, name).locator('tbody tr')
