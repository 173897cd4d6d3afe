import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { PAGES } from '../../scripts/docs/pages.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const OTHER_PAGES = ['README.md', 'CHANGELOG.md', 'test/README.md', 'test/cases/README.md']
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8')
const prose = (path: string) => read(path).replace(/^```[\s\S]*?^```/gm, '')

test.each(Object.entries(PAGES))('%s is what "npm run docs" writes', async (path, render) => {
  expect(read(path)).toBe(await render())
})

test('every link in the docs leads to a file and a heading that exist', () => {
  const pages = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name))
  // As GitHub makes them.
  const anchorsOf = (path: string) =>
    [...prose(path).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    )
  const broken = [...OTHER_PAGES, ...pages].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const path = file ? join(dirname(page), file) : page
        return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor))
      })
      .map(([link]) => `${page}: ${link}`),
  )
  expect(broken).toEqual([])
})

test('every page that a message, comment or example names exists', () => {
  const sources = ['apps', 'packages'].flatMap((group) =>
    readdirSync(join(ROOT, group)).map((name) => join(group, name, 'src')),
  )
  const named = [...sources, 'deploy', 'examples', 'test/product/release']
    .filter((folder) => existsSync(join(ROOT, folder)))
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
        .filter((name) => /(?<!\.test)\.(tsx?|service)$/.test(name))
        .flatMap((name) => read(join(folder, name)).match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? []),
    )
  expect(named).toContain('docs/sandbox.md')
  expect(named.filter((page) => !existsSync(join(ROOT, page)))).toEqual([])
})
