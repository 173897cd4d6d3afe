import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readMcpConfig } from '@loopgate/agent'
import { HOUR, MINUTE } from '@loopgate/engine'
import { expect, onTestFinished, test } from 'vitest'
import type { Script } from '../../fakes/model.ts'
import { ROOT } from '../../support/gateway.ts'
import { codeBlock, docsPage, type Recipe, recipes, testRecipe } from '../../support/recipes.ts'
import { startStage } from './stage.ts'
import { scratchFolder, shell, site } from './turns.ts'

/** Reports the news that a watch shows it, or runs the prompt's command and reports what came back. */
const obedient: Script = ({ last, user }) => {
  if (last.role === 'tool' && last.text.includes('workflow_runs'))
    return last.text.includes('in_progress') ? 'NO_REPLY' : 'It passed.\n\nLOOP_TERMINATE'
  if (last.role === 'tool') return last.text
  if (user.includes('Source 1')) {
    const news = user.match(/^\|[+~].*|is down|is back/gm)?.join('\n') ?? 'NO_REPLY'
    return news.includes('completed')
      ? { calls: [{ tool: 'loop_read', input: { part: 'content' } }] }
      : news
  }
  return { calls: [{ tool: 'shell', input: { command: /`(.+)`/.exec(user)?.[1] } }] }
}

/** Starts a recipe with its own settings, and with `from` replaced by what the test provides. */
async function follow(recipe: Recipe, from: string, to: string, listed: string[] = []) {
  const settings = parseEnv(recipe.settings.replaceAll(from, to))
  const stage = await startStage(obedient, {
    shell: settings.LOOPGATE_SHELL === 'on' ? shell : undefined,
    fetchAllow: settings.LOOPGATE_FETCH_ALLOW?.split(',') ?? listed,
    resolve: async () => ['127.0.0.1'],
  })
  onTestFinished(stage.close)
  expect(await stage.send(recipe.command.replaceAll(from, to))).toMatch(/^Loop started/)
  return {
    ...stage,
    texts: async () => (await stage.replies()).map(({ text }) => text),
    approveAlways: async () => stage.send(`/approve ${(await stage.approvals())[0]?.id} always`),
  }
}

test('every recipe has a test', () => {
  // test/real holds installed programs, with tests of their own.
  const tested = readdirSync(join(ROOT, 'test'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== 'real')
    .flatMap(({ name }) => testFilesIn(join(ROOT, 'test', name)))
    .flatMap((file) => [
      ...readFileSync(file, 'utf8').matchAll(/^ *testRecipe\(\s*(['"])(.+?)\1/gm),
    ])
    .map(([, , title]) => title)
  expect([...new Set(tested)].sort()).toEqual(recipes.map(({ title }) => title).sort())
})

function testFilesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => join(folder, name))
}

testRecipe('Watch CI until it finishes', async (recipe) => {
  const runs = [{ id: 1, head_sha: 'BEFORE', status: 'completed' }]
  const api = await site((request, response) => {
    const sha = new URL(request.url ?? '', api.url).searchParams.get('head_sha')
    const listed = runs.filter((run) => !sha || run.head_sha === sha)
    response.end(JSON.stringify({ total_count: listed.length, workflow_runs: listed }))
  })
  const stage = await follow(recipe, 'https://api.github.com', `http://api.test:${api.port}`, [
    api.host,
  ])
  const lint = { id: 2, head_sha: 'COMMIT', status: 'in_progress' }
  const tests = { ...lint, id: 3 }
  runs.push(lint, tests)
  for (const run of [lint, tests]) {
    await stage.advance(10 * MINUTE)
    expect(await stage.loop()).toMatchObject({ state: 'scheduled' })
    run.status = 'completed'
  }
  await stage.advance(5 * MINUTE)
  expect(await stage.loop()).toMatchObject({ reason: 'completed', savedTicks: 2 })
})

testRecipe('Watch a price', async (recipe) => {
  let price = 349
  const shop = await site((_request, response) =>
    response.end(`Price ${price}\n${shop.hits.length} people are looking`),
  )
  const stage = await follow(recipe, 'https://shop.example.com', shop.url, [shop.host])
  for (price of [349, 299]) await stage.advance(HOUR)
  expect(await stage.texts()).toEqual(['|+ Price 299'])
  expect(stage.model.requests).toHaveLength(2)
})

testRecipe('Follow a feed', async (recipe) => {
  const posts = ['Old']
  const blog = await site((_request, response) => {
    const items = posts.map((title) => `<item><guid>${title}</guid><title>${title}</title></item>`)
    response.writeHead(200, { 'content-type': 'application/rss+xml' })
    response.end(`<rss version="2.0"><channel><title>Blog</title>${items.join('')}</channel></rss>`)
  })
  const stage = await follow(recipe, 'https://blog.example.com', blog.url, [blog.host])
  posts.unshift('Fresh')
  await stage.advance(2 * HOUR)
  expect(await stage.texts()).toEqual([expect.stringMatching(/^\|\+ .*"Fresh"}$/)])
})

testRecipe('Watch a log', async (recipe) => {
  const log = join(scratchFolder(), 'app.log')
  writeFileSync(log, 'INFO up\nERROR disk full\n')
  const stage = await follow(recipe, '/var/log/myapp.log', log)
  await stage.advance(20 * MINUTE)
  writeFileSync(log, 'INFO busy\nFATAL gone\n', { flag: 'a' })
  await stage.advance(10 * MINUTE)
  expect(await stage.texts()).toEqual(['|+ FATAL gone'])
  expect(stage.model.requests).toHaveLength(2)
})

testRecipe("Review yesterday's commits", async (recipe) => {
  const repository = scratchFolder()
  writeFileSync(join(repository, 'a.js'), 'risky()\n')
  const git = (line: string) => execFileSync('git', line.split(' '), { cwd: repository, ...shell })
  for (const line of ['init -q', 'add .', '-c user.name=T -c user.email=t@t.test commit -qm a'])
    git(line)
  const stage = await follow(recipe, '/srv/myapp', repository)
  await stage.send('/loop run review')
  await stage.approveAlways()
  await stage.advance(25 * HOUR)
  expect(await stage.texts()).toEqual(Array(2).fill(expect.stringContaining('+risky()')))
})

testRecipe('Check a server', async (recipe) => {
  let status = 200
  const server = await site((_request, response) => response.writeHead(status).end('ok'))
  const stage = await follow(recipe, '3000', `${server.port}`)
  for (status of [200, 503, 200]) await stage.advance(3 * MINUTE)
  expect(await stage.texts()).toEqual(['is down', 'is back'])
  expect(stage.model.requests).toHaveLength(3)
})

test('the mcp.json of the manual is valid', async () => {
  const path = join(scratchFolder(), 'mcp.json')
  writeFileSync(path, codeBlock(docsPage('tools.md'), 'jsonc'))
  expect((await readMcpConfig(path, { CI_TOKEN: 't' })).ci).toMatchObject({
    headers: { Authorization: 'Bearer t' },
    allow: ['rerun_job'],
  })
})
