import type { Setting } from '../../apps/cli/src/settings/setting.ts'
import { SECTIONS } from '../../apps/cli/src/settings/table.ts'
import { generatedFrom, page, plainText, table } from './markdown.ts'

export function settingsReference(): string {
  const sections = SECTIONS.flatMap(({ title, intro = [], settings }) => [
    `## ${title}`,
    intro,
    table(['Variable', 'Default', 'Meaning'], Object.entries(settings).map(rowOf)),
  ])
  const blocks = [
    generatedFrom('apps/cli/src/settings/table.ts'),
    '# Settings reference',
    'Every setting is optional. [Settings](../operating.md#settings) says where to put them and how to write a value.\n' +
      'A setting marked "secret" is [kept from logs, replies and commands](../sandbox.md#secrets).',
    ...sections.flat(),
  ]
  return page(blocks)
}

function rowOf([name, setting]: [string, Setting]): string[] {
  return [
    `\`${name}\`${setting.secret ? ' (secret)' : ''}`,
    setting.default ? `\`${setting.default}\`` : (setting.unset ?? 'none'),
    setting.about,
  ]
}

export function envExample(): string {
  const opening = [
    '# "loopgate init" (in a clone: npm run init) writes a .env for you. Or copy this file to .env,',
    '# here or in ~/.loopgate, and uncomment what you need. An empty value means unset.',
    '# "npm run docs" writes this file, and docs/reference/settings.md with it.',
  ]
  const sections = SECTIONS.flatMap(({ title, settings }) => [
    '',
    `# --- ${title} ---`,
    ...Object.entries(settings).flatMap(([name, setting]) => [
      `# ${plainText(setting.about)}`,
      `#${name}=${setting.default ?? setting.example ?? ''}`,
    ]),
  ])
  return `${[...opening, ...sections].join('\n')}\n`
}
