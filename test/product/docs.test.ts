import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { PAGES } from '../../scripts/docs/pages.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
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
  const broken = ['README.md', 'CHANGELOG.md', ...pages].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const path = file ? join(dirname(page), file) : page
        return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor))
      })
      .map(([link]) => `${page}: ${link}`),
  )
  expect(broken).toEqual([])
})
