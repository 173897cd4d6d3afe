import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { openWorkspaces } from '@loopgate/sources'
import { describe, expect, onTestFinished, test } from 'vitest'
import type { ModelReply } from '../../fakes/model.ts'
import { makeRepository, writeFiles } from '../../support/repository.ts'
import { lacksSandbox } from '../../support/sandbox.ts'
import { temporaryFolder } from '../../support/temporary.ts'
import { startStage } from './stage.ts'

const call = (tool: string, input: object): ModelReply => ({ calls: [{ tool, input }] })
const DONE = { text: 'All done.' }

async function start(script: ModelReply[], sandbox = true) {
  const { folder, git } = makeRepository({
    'sum.txt': 'a\r\nwrong\r\na\r\n',
    'test.sh': 'grep -q right sum.txt',
  })
  const results: string[] = []
  const stage = await startStage(
    ({ last }) => {
      if (last.role === 'tool') results.push(last.text)
      return script.shift() ?? DONE
    },
    {
      workspaces: await openWorkspaces({ shop: folder }, { sandbox }),
      database: join(temporaryFolder(), 'loops.db'),
    },
  )
  onTestFinished(stage.close)
  const text = (name: string) => readFileSync(join(folder, name), 'utf8')
  const say = (sessionId: string, text: string) => stage.engine().receive({ sessionId, text })
  return { ...stage, folder, git, results, text, say }
}

describe.skipIf(lacksSandbox)('--in', { timeout: 60_000 }, () => {
  test('a goal edits unasked, asks only to go outside, and lists what it changed', async () => {
    const { send, approvals, notices, restart, results, text, git } = await start([
      call('search_files', { pattern: 'wr\\w+', path: '*.txt' }),
      call('edit_file', { path: 'sum.txt', old: 'a', new: 'b' }),
      call('edit_file', { path: 'sum.txt', old: 'absent', new: 'b' }),
      call('edit_file', { path: 'sum.txt', old: 'wrong\na', new: 'right $&\na' }),
      call('write_file', { path: 'docs/new.md', content: 'New\n' }),
      call('read_file', { path: 'docs/new.md' }),
      call('shell', { command: 'git commit -qam Fix' }),
      call('shell', { command: 'touch ../pushed', outside: true }),
      call('shell', { command: 'touch ../pushed', outside: true }),
    ])
    const started = await send('/outerloop until it is right --in Shop --check "sh test.sh"')
    expect(started).toContain('Workspace: shop')
    expect(results).toEqual([
      expect.stringContaining('sum.txt:2:wrong'),
      expect.stringContaining('more than once'),
      expect.stringContaining('not in the file'),
      'Edited.',
      'Written.',
      expect.stringContaining('New'),
      'Exit code 0',
    ])
    expect(text('sum.txt')).toBe('a\r\nright $&\r\na\r\n')
    await restart()
    expect(await send(`/approve ${(await approvals())[0]?.id} always`)).toContain('counts once')
    expect(text('../pushed')).toBe('')
    await send(`/approve ${(await approvals())[0]?.id}`)
    expect((await notices()).find((each) => each.includes('Goal met'))).toContain(
      'Changed in shop: 2 files, +2 −1\n  docs/new.md +1 −0\n  sum.txt +1 −1',
    )
    expect(await send('/outerloop diff')).toContain('+right $&')
    expect(git('status', '--short')).toBe('?? docs/\n')
  })

  test('a long patch comes as a file, and send_file stays in the workspace', async () => {
    const { send, git, engine, model } = await start([
      call('shell', { command: 'seq 5000 >long; echo right >sum.txt' }),
      call('send_file', { path: 'sum.txt' }),
      call('send_file', { path: '../sum.txt' }),
    ])
    expect(await send('/outerloop diff')).toContain('No goal')
    await send('/outerloop until it is right --in shop --check "sh test.sh"')
    const words = (await send('/outerloop diff')).split('\n').at(-1)?.split(' ') ?? []
    expect(git(...words.slice(1))).toContain('+5000')
    const sessionId = (await engine().sessions.list()).sessions[0]?.sessionId ?? ''
    const files = (await engine().records.messages(sessionId)).messages.flatMap(
      ({ files = [] }) => files,
    )
    expect(files.map(({ name }) => name)).toEqual(['sum.txt', 'shop.patch'])
    expect(String(await engine().sessions.readFile(sessionId, files[1]?.id ?? ''))).toContain(
      '+5000',
    )
    expect(model.requests.map(({ last }) => last.text).join()).toContain(
      'give a path in the workspace',
    )
  })

  test('has one goal and one turn at a time, and /stop lists the changes', async () => {
    const wait = 'touch busy; while :; do sleep 0.05; done'
    const { say, idle, folder, notices, engine, model } = await start([
      call('shell', { command: wait }),
    ])
    const goal = '/outerloop until it is right --in shop'
    await say('chat', goal)
    await expect.poll(() => existsSync(join(folder, 'busy')), { timeout: 30_000 }).toBe(true)
    expect(await say('b', goal)).toMatchObject({
      reply: expect.stringContaining('"shop" already has a goal'),
    })
    await say('b', '/loop 1h --now --in shop tidy up')
    await engine().monitor.settled()
    // Had the tick begun, its request would come before this one.
    await say('c', 'hello')
    await expect.poll(() => model.requests.at(-1)?.user).toContain('Workspaces: shop')
    expect(model.requests).toHaveLength(2)
    await say('chat', '/stop')
    await idle()
    expect(model.requests.at(-1)?.tools).toContain('edit_file')
    expect((await notices()).join('\n')).toContain('busy +0 −0')
  })

  test('a goal that ends with a restart still lists what its last turn changed', async () => {
    const { say, folder, notices, restart, advance } = await start([
      call('shell', { command: 'touch busy; sleep 600' }),
    ])
    await say('chat', '/outerloop until it is right --in shop --max 1')
    await expect.poll(() => existsSync(join(folder, 'busy')), { timeout: 30_000 }).toBe(true)
    await restart()
    await advance(30_000)
    await expect
      .poll(async () => (await notices()).slice(1), { timeout: 30_000 })
      .toEqual([expect.stringMatching(/^Goal stopped/), expect.stringContaining('busy +0 −0')])
    expect((await notices()).join()).not.toContain('No file changed')
  })

  test('of two goals that start together, one stops before it does anything', async () => {
    const { say, idle, engine, model } = await start([{ text: 'Shall I go on?' }])
    await Promise.all(['a', 'b'].map((id) => say(id, '/outerloop until it is right --in shop')))
    await idle()
    const chats = await Promise.all(['a', 'b'].map((id) => engine().records.messages(id, {})))
    expect(JSON.stringify(chats)).toContain('already has a goal')
    expect(model.requests).toHaveLength(1)
  })

  test("is refused for an unknown name and behind /v1, and the model's own asks", async () => {
    const { send, sendAsClient, approvals } = await start([
      call('loop_command', { command: '/loop 1h --in shop tidy up' }),
    ])
    await send('tidy up hourly')
    expect(await approvals()).toHaveLength(1)
    for (const command of ['/loop 1h --in NAME tidy up', '/outerloop until it works --in NAME']) {
      expect(await send(command.replace('NAME', 'shp'))).toContain('Choose one of: shop')
      const reply = await sendAsClient(command.replace('NAME', 'shop'))
      expect(JSON.stringify(reply)).toContain('--in changes files')
    }
  })

  test.each(['the API', 'the model'])('a goal that %s starts works there', async (starter) => {
    const command = '/outerloop until it is right --in shop --check "sh test.sh"'
    const edit = call('write_file', { path: 'sum.txt', content: 'right\n' })
    const { send, engine, idle, approvals, notices } = await start(
      starter === 'the API' ? [edit] : [call('loop_command', { command }), DONE, edit],
    )
    if (starter === 'the API') {
      await engine().goals.start('chat', { condition: 'right', in: 'shop', check: 'sh test.sh' })
      await idle()
    } else {
      await send('make it right')
      await send(`/approve ${(await approvals())[0]?.id}`)
    }
    expect((await notices()).at(-1)).toMatch(/^Goal met.*Changed in shop: 1 file/s)
  })

  test('runs a watched command inside', async () => {
    const { send, folder, model } = await start([])
    writeFiles(folder, { '../private': 'not-for-the-model' })
    await send('/loop 1h --now --in shop --watch "cat sum.txt ../private" report')
    expect(model.requests[0]?.user).toContain('wrong')
    expect(model.requests[0]?.user).not.toContain('not-for-the-model')
  })

  test('with the sandbox off, every command asks, and so does the check', async () => {
    const { say, approvals, notices } = await start(
      [call('shell', { command: 'echo right >sum.txt' })],
      false,
    )
    await say('chat', '/outerloop until it is right --in shop --check "sh test.sh"')
    for (const command of ['echo right', 'sh test.sh']) {
      await expect
        .poll(async () => JSON.stringify(await approvals()), { timeout: 30_000 })
        .toContain(command)
      await say('chat', `/approve ${(await approvals())[0]?.id}`)
    }
    await expect
      .poll(async () => (await notices()).join(), { timeout: 30_000 })
      .toContain('Goal met')
  })
})
