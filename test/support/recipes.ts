import { readFileSync } from 'node:fs'
import { test } from 'vitest'

export const docsPage = (name: string) =>
  readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8')

/** The first code block of that kind. */
export const codeBlock = (text: string, kind: string) =>
  text.split(`\`\`\`${kind}\n`)[1]?.split('\n```')[0] ?? ''

export const recipes = docsPage('recipes.md')
  .split('\n## ')
  .slice(1)
  .map((text) => ({
    title: text.slice(0, text.indexOf('\n')),
    command: codeBlock(text, 'text'),
    /** The lines for `.env`. */
    settings: codeBlock(text, 'ini'),
  }))

export type Recipe = (typeof recipes)[number]

/** Tests the recipe with this heading. Another test checks that each heading has such a call. */
export function testRecipe(title: string, body: (recipe: Recipe) => Promise<void>): void {
  test(`recipe: ${title}`, () => {
    const recipe = recipes.find((each) => each.title === title)
    if (!recipe) throw new Error(`The docs have no recipe "${title}".`)
    return body(recipe)
  })
}
