import { type LoopOption, loopOptions } from '../../packages/engine/src/text/options/rows.ts'
import { generatedFrom, page, table } from './markdown.ts'

const TYPES: Record<LoopOption['type'], string> = {
  switch: '`true`',
  count: 'a number',
  text: 'a string',
  amount: 'a number or a string',
  list: 'a list of strings',
}

export function optionsReference(): string {
  const groups = [...new Set(loopOptions.map(({ group }) => group))]
  const blocks = [
    generatedFrom('packages/engine/src/text/options/table.ts'),
    '# Options of `/loop`',
    'Options follow the schedule, as `--times 3` or `--times=3`. In the [API](../http-api.md) each is a field.\n' +
      'To remove one, put `no-` before its name in an [edit](../managing-loops.md#editing): `/loop edit ci --no-budget`.',
    ...groups.flatMap((group) => [
      `## ${group}`,
      table(
        ['Option', 'API field', 'Meaning'],
        loopOptions.filter((row) => row.group === group).map(rowOf),
      ),
    ]),
  ]
  return page(blocks)
}

function flags(keys: readonly string[] = [], joint: string): string {
  const rows = loopOptions.filter(({ key }) => keys.includes(key))
  return rows.map(({ name }) => `\`--${name}\``).join(joint)
}

function rowOf(row: LoopOption): string[] {
  const sentences = [
    row.about.replace(/[*$]/g, '\\$&'),
    row.details,
    row.type === 'list' && 'It can be repeated',
    row.implies && `It turns on ${flags(row.implies, ' and ')}`,
    row.excludes && `Not with ${flags(row.excludes, ' or ')}`,
    row.editOnly && 'Only in an edit',
  ]
  return [
    `\`${row.usage}\``,
    `\`${row.key}\`: ${TYPES[row.type]}`,
    `${sentences.filter(Boolean).join('. ')}.`,
  ]
}
