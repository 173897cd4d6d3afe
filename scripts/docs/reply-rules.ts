import { WHY_CONTINUE } from '../../packages/engine/src/text/replies/next-action.ts'
import { WHY_STOP } from '../../packages/engine/src/text/replies/stop-rules.ts'
import { generatedFrom, page, sentences, table } from './markdown.ts'

function ruleTable(rules: Record<string, string>): string {
  const rows = Object.entries(rules).map(([rule, why]) => [`\`${rule}\``, sentences(why)])
  return table(['Rule', 'Meaning'], rows)
}

export function replyRulesReference(): string {
  return page([
    generatedFrom('next-action.ts and stop-rules.ts in packages/engine/src/text/replies'),
    '# Reply rules',
    "One of these rules decides whether a [chain](../goals.md#without-a-goal) goes on. The chain's log names the rule that stopped it in `because`.",
    '## The chain goes on',
    ruleTable(WHY_CONTINUE),
    '## The chain stops',
    ruleTable(WHY_STOP),
  ])
}
