// Every later release must pass this on the files in v3/, which never change once it is released.
import { fileURLToPath } from 'node:url'
import { MINUTE } from '@loopgate/engine'
import { describe, expect, onTestFinished } from 'vitest'
import { PNG } from '../support/files.ts'
import { temporaryFolder } from '../support/temporary.ts'
import { fromEachSample } from './samples.ts'
import { ADMIN, LARGE_FILE, LONG_EVENT, MANY, MEMBER, openStageV3 } from './scene-v3.ts'

type Stage = Awaited<ReturnType<typeof openStageV3>>

const requestsWith = ({ model }: Stage, text: string) =>
  model.requests.filter(({ user }) => user.includes(text))

async function expectShown({ engine, say }: Stage) {
  const loopOf = (address: string) => engine.loops.get(`telegram:${address}`)
  expect(await loopOf('events')).toMatchObject({
    reason: 'paused_by_user',
    hook: { received: 3, dropped: 1, waiting: 2 },
  })
  expect(await say('unreadable', '/loop status')).toContain('HTTP 500')
  expect(await say('memory', '/loop memory')).toContain('Zoë drinks coffee.')
  expect(await say('quiet', '/loop quiet')).toMatch(/08:00.*09:00/)

  const { messages } = await engine.records.messages('telegram:files')
  const files = messages.flatMap(({ files = [] }) => files)
  expect(files.map(({ name }) => name)).toEqual(['lamp.png', 'app.log', 'core.bin'])
  for (const [index, bytes] of [PNG, Buffer.from('Zoë 🦉'), LARGE_FILE].entries()) {
    const stored = await engine.sessions.readFile('telegram:files', files[index]?.id ?? '')
    expect(bytes.equals(stored ?? Buffer.of())).toBe(true)
  }

  const { cost, tokens } = (await loopOf('owner')) ?? {}
  expect(cost).toBeGreaterThan(0)
  expect(await engine.records.usageByUser(1)).toMatchObject([
    { user: `telegram:${ADMIN}` },
    { user: `telegram:${MEMBER}`, turns: 1, tokens, cost },
  ])

  const { loops } = await engine.loops.list({ sessionId: 'telegram:many', state: 'all' })
  const stateOf = (name: string) => loops.find((loop) => loop.name === name)?.state
  expect(loops).toHaveLength(MANY)
  expect(['n1', 'n2', 'n3'].map(stateOf)).toEqual(['scheduled', 'paused', 'terminated'])
  expect(await engine.definitions.apply([], { dryRun: true, prune: true })).toMatchObject({
    steps: [{ sessionId: 'applied', name: 'brief', action: 'end' }],
  })
}

async function expectWaitingWorkToRun(stage: Stage) {
  const { clock, settle, heard, hears, chat, updates } = stage
  const sentTo = (address: string) => chat.sent.filter((sent) => sent.address === address)
  await clock.advance(19 * MINUTE, settle)

  await hears('workspace', 'Goal met')
  expect(heard('workspace').at(-1)).toMatch(/price\.txt \+1 −1\n +tag \+1 −0/)
  expect(updates).toContainEqual(
    expect.objectContaining({ address: 'workspace', kind: 'edit', messageId: 'the status' }),
  )
  await hears('voice', 'Answer to:')
  expect(requestsWith(stage, 'buy milk')).toHaveLength(1)
  await hears('outage', 'Answer to: are you there')
  expect(heard('burst')).toEqual([expect.stringContaining('deploy 812 is live')])
  expect(requestsWith(stage, 'find the backup')).toHaveLength(1)
  expect(heard('nag')).toEqual([expect.stringContaining('take the pills')])
  expect(heard('snooze')).toEqual([expect.stringContaining('stretch')])
  expect(heard('many')).toEqual(['ring 1', 'ring 4', 'ring 5'])
  expect(sentTo('quiet').map(({ silent }) => silent)).toEqual([true])
  expect(requestsWith(stage, 'mind the price').map(({ user }) => user)).toEqual([
    expect.stringMatching(/- Price 349.*\+ Price 299/s),
  ])
  expect(heard('team').filter((text) => text.includes('[loop:tick'))).toHaveLength(1)
  expect(sentTo('team').flatMap(({ file }) => (file ? `${Buffer.from(file.bytes)}` : []))).toEqual([
    'lamp,349\n',
  ])
  expect(heard('forward')).toEqual([])
}

async function expectToBeAnswered(stage: Stage) {
  const { engine, clock, settle, say, post, press, hears } = stage
  expect(await post('events', 'first', { status: 'failed' })).toBe('duplicate')
  expect(await post('events', 'fourth', { status: 'failed' }, 'a guess')).toBe(401)
  expect(await post('events', 'fourth', { status: 'ok' })).toBe('filtered')
  await say('events', '/loop resume')
  await clock.advance(MINUTE, settle)
  const [tick] = requestsWith(stage, 'name the cause')
  expect(tick?.user).toContain('no space left')
  expect(tick?.user).toContain(LONG_EVENT.log.slice(0, 200))

  await say('files', 'and the picture?')
  expect(requestsWith(stage, 'and the picture?')[0]?.raw).toContain(PNG.toString('base64'))
  await say('memory', 'what do I drink?')
  expect(requestsWith(stage, 'what do I drink?')[0]?.system).toContain('Zoë drinks coffee.')
  expect(await press('memory', 'Undo')).toContain('Zoë drinks tea.')
  expect(await say('nag', '/loop done')).toMatch(/^Done/)
  expect(await say('workspace', '/outerloop diff')).toContain('-349\n+299')
  expect(await say('quiet', '/loop stop', MEMBER)).not.toMatch(/^Loop canceled/)
  expect(await say('owner', '/loop stop', MEMBER)).toMatch(/^Loop canceled/)
  expect(await say('owner', '/loop 1h --to team report')).toMatch(/^Loop started/)

  // The admin answers a member's request in their own chat.
  for (const [address, answeredIn, prompt] of [
    ['member', ADMIN, 'sweep the floor'],
    ['proposal', 'proposal', 'check CI'],
  ] as const) {
    const sessionId = `telegram:${address}`
    const [request] = (await engine.approvals.list({ sessionId })).approvals
    await say(answeredIn, `/approve ${request?.id}`)
    await expect.poll(() => engine.loops.get(sessionId)).toMatchObject({ prompt })
  }
  await stage.sayOnDiscord('/loop timezone Berlin')
  expect(await engine.loops.get('discord:zone')).toMatchObject({
    nextRunAt: '2030-01-07T17:00:00.000Z',
  })
  await press('unclear', 'Ask the agent')
  await hears('unclear', 'Answer to:')
  expect(requestsWith(stage, 'after payday')).toHaveLength(1)
}

describe('version 3 opens whole and goes on', () =>
  fromEachSample(fileURLToPath(new URL('v3', import.meta.url)), async (url) => {
    const stage = await openStageV3(url, temporaryFolder(), { isDown: false, price: 299 })
    onTestFinished(stage.close)
    await stage.clock.advance(MINUTE, stage.settle)
    // As the goal left the folder.
    await stage.shop.write('price.txt', '299\n')
    await expectShown(stage)
    await stage.engine.start()
    await expectWaitingWorkToRun(stage)
    await expectToBeAnswered(stage)
    expect([stage.problems, stage.model.violations]).toEqual([[], []])
  }))
