// A night's work through the real gateway, sandbox, git and npm, on Telegram, with a scripted model.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type ChainLog, HOUR, MINUTE } from '@loopgate/engine'
import { parse } from 'dotenv'
import { afterEach, describe, expect, onTestFinished, vi } from 'vitest'
import { type ModelReply, type Script, startFakeModel } from '../../fakes/model.ts'
import { FakeTelegram } from '../../fakes/telegram.ts'
import { bundle, cleanUp, gatewayOf, launch, scratchFolder } from '../../support/gateway.ts'
import { testRecipe } from '../../support/recipes.ts'
import { makeRepository } from '../../support/repository.ts'
import { lacksSandbox } from '../../support/sandbox.ts'

afterEach(cleanUp)

/** The turns in which something happens. Each of the others, and two of these, fix one bug. */
const TURN = { killed: 10, outage: 20, hangs: 25, steered: 30, answers: 31, claims: 35, last: 40 }
const BUGS = Array.from({ length: TURN.last - 1 }, (_, at) => at + 1).filter(
  (n) => n !== TURN.hangs && n !== TURN.steered && n !== TURN.answers,
)
const DOWN: ModelReply = { status: 503, headers: { 'retry-after': '0' } }

const call = (tool: string, input: object): ModelReply => ({ calls: [{ tool, input }] })
const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 120_000, interval: 100 })

describe.skipIf(lacksSandbox)('overnight', { timeout: 300_000 }, () => {
  testRecipe('Fix a failing test suite overnight', async ({ command, settings }) => {
    const { folder, git } = makeRepository({
      'package.json': '{ "scripts": { "test": "node prices.test.js" } }',
      '.npmrc': 'update-notifier=false',
      'prices.js': BUGS.map((n) => `exports.item${n} = -${n};\n`).join(''),
      'prices.test.js':
        "for (const [name, price] of Object.entries(require('./prices.js')))\n" +
        "  require('node:assert').ok(price > 0, name + ' is negative')\n",
    })
    const remote = join(scratchFolder(), 'remote.git')
    git('init', '--quiet', '--bare', remote)
    git('remote', 'add', 'origin', remote)

    const [home, offsetFile] = [scratchFolder(), join(scratchFolder(), 'offset')]
    let offset = 0
    const now = () => Date.now() + offset
    function setClock(time: number) {
      offset = Math.max(offset, Math.ceil(time - Date.now()))
      writeFileSync(`${offsetFile}.new`, String(offset))
      renameSync(`${offsetFile}.new`, offsetFile)
    }
    setClock(0)

    let outage: { end: number; reset: number } | undefined
    const limited = (): ModelReply | undefined => {
      if (!outage || now() < outage.end || now() >= outage.reset) return undefined
      const seconds = Math.ceil((outage.reset - now()) / 1000)
      return { status: 429, headers: { 'retry-after': String(seconds) } }
    }
    let release = () => {}
    const turnOf = (text: string) =>
      Number(/^\[outer-loop:continuation \S+ n=(\d+)\]/.exec(text)?.[1])
    const work: Script = ({ user, last, system }) => {
      const n = turnOf(user)
      const isFirstStep = last.role !== 'tool'
      if (n === TURN.outage && !isFirstStep)
        outage ??= { end: now() + HOUR, reset: now() + 4 * HOUR }
      if (outage && now() < outage.reset) return limited() ?? DOWN
      if (system.startsWith('Summarise')) return 'Prices are being fixed one by one.'
      if (!n) return 'I will push only at the end.\n\nNext action: fix the next price'
      if (n === TURN.hangs || (n === TURN.killed && !isFirstStep)) return { hang: true }
      if (n === TURN.steered) {
        return new Promise((resolve) => {
          release = () => resolve(call('write_file', { path: 'too-late', content: '' }))
        })
      }
      if (n === TURN.last) {
        if (isFirstStep)
          return call('shell', { command: 'npm test && git commit -qam "Fix prices"' })
        if (last.text.includes('prices.test.js'))
          return call('shell', { command: 'git push origin HEAD:refs/heads/fix', outside: true })
        return 'All pass, and it is pushed.\n\nNext action: none'
      }
      if (isFirstStep)
        return call('edit_file', { path: 'prices.js', old: `= -${n};`, new: `= ${n};` })
      return `Fixed item ${n}.\n\nNext action: ${n === TURN.claims ? 'none' : `fix the price after item ${n}`}`
    }
    const main = await startFakeModel(work)
    // It is down all night too, so that the goal has to wait.
    const spare = await startFakeModel(() => limited() ?? DOWN)
    const telegram = await FakeTelegram.start()
    onTestFinished(
      async () => void (await Promise.all([main, spare, telegram].map((each) => each.close()))),
    )

    const env = {
      ...parse(settings.replace('~/code/shop', folder)),
      LOOPGATE_HOME: home,
      LOOPGATE_PORT: '0',
      LOOPGATE_MODEL: 'main',
      LOOPGATE_MODEL_URL: main.url,
      LOOPGATE_FALLBACK_MODEL: 'spare',
      LOOPGATE_FALLBACK_URL: spare.url,
      TELEGRAM_BOT_TOKEN: telegram.token,
      TELEGRAM_ALLOWED_USERS: '111',
      TELEGRAM_API_ROOT: telegram.url,
    }
    const clocks = [
      new URL(
        `../../faults/stepped-clock.js?offset=${encodeURIComponent(offsetFile)}`,
        import.meta.url,
      ),
      new URL('night-clock.js', import.meta.url),
    ].flatMap(({ href }) => ['--import', href])
    const boot = () =>
      gatewayOf(launch(process.execPath, [...clocks, bundle(), 'serve'], { env }), home)
    let gateway = await boot()
    const reaches = (n: number, role = 'user') =>
      main.waitFor(({ user, last }) => turnOf(user) === n && last.role === role)
    const calls = () => main.requests.length + spare.requests.length
    /** When the goal tries the model next. A command makes the gateway look at its clock. */
    const nextTry = (after: number) =>
      eventually(async () => {
        await gateway.say('other', '/loop list')
        const { running } = await gateway.json('/api/chains?sessionId=telegram:111')
        expect(running.waiting).toEqual({
          for: 'model',
          until: expect.toSatisfy((at) => at > after),
        })
        return running.waiting.until as number
      })

    telegram.write(command)
    await reaches(TURN.killed, 'tool')
    await gateway.stop('SIGKILL')
    gateway = await boot()

    await reaches(TURN.outage, 'tool')
    let until = await nextTry(0)
    while (until < (outage?.reset ?? 0)) {
      setClock(until)
      until = await nextTry(until)
    }
    const callsBeforeReset = calls()
    setClock(until - 2 * MINUTE)
    await eventually(async () =>
      expect(await gateway.say('telegram:111', '/outerloop')).toMatch(/tries again in [12]m/),
    )
    expect(calls() - callsBeforeReset, 'model calls while it waits for a known reset').toBe(0)
    setClock(until)
    await eventually(async () => {
      await gateway.say('other', '/loop list')
      expect(calls()).toBeGreaterThan(callsBeforeReset)
    })

    await reaches(TURN.hangs)
    setClock(now() + 11 * MINUTE)

    await reaches(TURN.steered)
    telegram.write('Do not push before the tests pass!')
    await telegram.confirmed()
    release()

    const request = await telegram.until(() =>
      telegram.sent.find(({ text }) => text.includes('git push')),
    )
    expect(git('ls-remote', 'origin')).toBe('')
    telegram.press(request, request.buttons[0]?.data ?? '')
    const receipt = await telegram.until(() =>
      telegram.sent.find(({ text }) => /^Goal (met|stopped)/.test(text)),
    )

    expect(receipt.text).toMatch(
      new RegExp(`^Goal met.*prices.js \\+${BUGS.length} −${BUGS.length}`, 's'),
    )
    expect(git('--git-dir', remote, 'show', 'fix:prices.js')).not.toContain('-')
    const [log]: ChainLog[] = (await gateway.json('/api/chains')).chains
    const odd = log?.iterations.filter(({ result, check }) => result !== 'ok' || check)
    expect(odd?.map(({ n, result, check }) => [n, check?.met ?? result])).toEqual([
      [TURN.killed, 'interrupted'],
      [TURN.outage, 'failed'],
      [TURN.hangs, 'timeout'],
      [TURN.steered, 'aborted'],
      [TURN.claims, false],
      [TURN.last, true],
    ])
    expect(existsSync(join(folder, 'too-late')), 'a tool call after the message').toBe(false)
    expect(telegram.texts(), 'the notifications, with one approval').toEqual([
      expect.stringMatching(/^Goal started/),
      expect.stringMatching(/^Waiting for the model/),
      expect.stringMatching(/^I will push only at the end/),
      request.text,
      receipt.text,
    ])

    // In the morning the main model fails after a tool call, and the fallback is up.
    const note = call('shell', { command: 'echo noted >> notes' })
    main.script = ({ last }) => (last.role === 'tool' ? DOWN : note)
    spare.script = ({ last }) => (last.role === 'tool' ? 'Noted.\n\nNext action: none' : note)
    setClock(now() + HOUR)
    telegram.write('/outerloop until it is noted --in shop --check "test -f notes"')
    await telegram.until(() => telegram.sent.filter(({ text }) => text.startsWith('Goal met'))[1])
    expect(telegram.texts().join()).toContain('spare has taken over from main')
    expect(readFileSync(join(folder, 'notes'), 'utf8'), 'calls repeated by a fallback').toBe(
      'noted\n',
    )
  })
})
