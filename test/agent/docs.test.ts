import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readMcpConfig } from '@loopgate/agent'
import { HOUR, MINUTE } from '@loopgate/engine'
import { expect, onTestFinished, test } from 'vitest'
import type { Script } from '../fakes/model.ts'
import { startStage } from './stage.ts'
import { scratchFolder, shell, site } from './turns.ts'

const page = (name: string) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8')
const block = (text: string, kind: string) =>
  text.split(`\`\`\`${kind}\n`)[1]?.split('\n```')[0] ?? ''
const recipes = page('recipes.md').split('\n## ').slice(1)

/** Runs the command or reads the URL that the prompt gives, and reports what came back. */
const obedient: Script = ({ last, user }) => {
  if (last.role === 'tool')
    return last.text.includes('completed') ? 'It passed.\n\nLOOP_TERMINATE' : last.text
  const command = /`(.+)`/.exec(user)?.[1]
  const url = /http\S+/.exec(user)?.[0]
  return {
    calls: [
      command ? { tool: 'shell', input: { command } } : { tool: 'web_fetch', input: { url } },
    ],
  }
}

/** Starts a recipe with its own settings, and with `from` replaced by what the test provides. */
async function follow(title: string, from: string, to: string, listed: string[] = []) {
  const recipe = recipes.find((text) => text.startsWith(title))?.replaceAll(from, to) ?? ''
  const settings = parseEnv(block(recipe, 'ini'))
  const stage = await startStage(obedient, {
    shell: settings.LOOPGATE_SHELL === 'on' ? shell : undefined,
    fetchAllow: settings.LOOPGATE_FETCH_ALLOW?.split(',') ?? listed,
    resolve: async () => ['127.0.0.1'],
  })
  onTestFinished(stage.close)
  expect(await stage.send(block(recipe, 'text'))).toMatch(/^Loop started/)
  return {
    ...stage,
    texts: async () => (await stage.replies()).map(({ text }) => text),
    approveAlways: async () => stage.send(`/approve ${(await stage.approvals())[0]?.id} always`),
  }
}

test('every recipe has a test here', () => {
  expect(recipes).toHaveLength(4)
})

test('watching CI', async () => {
  let status = 'in_progress'
  const api = await site((_request, response) => response.end(JSON.stringify({ status })))
  const stage = await follow('Watch CI', 'https://api.github.com', `http://api.test:${api.port}`, [
    api.host,
  ])
  await stage.advance(15 * MINUTE)
  status = 'completed'
  await stage.advance(5 * MINUTE)
  expect(api.hits[0]).toBe('/repos/OWNER/REPO/actions/runs?branch=main&per_page=1')
  expect(await stage.loop()).toMatchObject({ reason: 'completed', savedTicks: 3 })
})

test('polling a log', async () => {
  const log = join(scratchFolder(), 'app.log')
  writeFileSync(log, 'INFO up\nERROR disk full\n')
  const stage = await follow('Poll a log', '/var/log/myapp.log', log)
  await stage.approveAlways()
  await stage.advance(20 * MINUTE)
  writeFileSync(log, 'FATAL gone\n')
  await stage.advance(10 * MINUTE)
  expect(await stage.texts()).toEqual(['Exit code 0\nERROR disk full', 'Exit code 0\nFATAL gone'])
})

test('a periodic review', async () => {
  const repository = scratchFolder()
  writeFileSync(join(repository, 'a.js'), 'risky()\n')
  const git = (line: string) => execFileSync('git', line.split(' '), { cwd: repository, ...shell })
  for (const line of ['init -q', 'add .', '-c user.name=T -c user.email=t@t.test commit -qm a'])
    git(line)
  const stage = await follow('Review', '/srv/myapp', repository)
  await stage.send('/loop run review')
  await stage.approveAlways()
  await stage.advance(25 * HOUR)
  expect(await stage.texts()).toEqual(Array(2).fill(expect.stringContaining('+risky()')))
})

test('a server check', async () => {
  let status = 200
  const server = await site((_request, response) => response.writeHead(status).end())
  const stage = await follow('Check a server', '3000', `${server.port}`)
  for (status of [200, 503, 200]) await stage.advance(3 * MINUTE)
  expect(await stage.texts()).toEqual(['HTTP 200', 'HTTP 503', 'HTTP 200'])
  expect(stage.model.requests).toHaveLength(6)
})

test('the mcp.json of the tools page is valid', async () => {
  const path = join(scratchFolder(), 'mcp.json')
  writeFileSync(path, block(page('tools.md'), 'jsonc'))
  expect((await readMcpConfig(path, { CI_TOKEN: 't' })).ci).toMatchObject({
    headers: { Authorization: 'Bearer t' },
    allow: ['rerun_job'],
  })
})
