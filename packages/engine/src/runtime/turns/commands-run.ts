import type { TurnEnding } from '../../core/jobs/types.ts'
import type { CommandRun } from '../../ports/events.ts'
import type { Redact } from '../../ports/redact.ts'
import { clean, clip } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'

const LONGEST_COMMAND = 300
/** The `ending` of a `CommandResult`, with which the built-in shell's output opens. */
const ENDING = /^(?:Exit code \d{1,3}|Killed (?:after|by) [\w ]{1,30})$/

/** The commands among a turn's tool calls, without their secrets. */
export function commandsRun(ending: TurnEnding, sanitize: Redact): CommandRun[] {
  const calls = ('calls' in ending && ending.calls) || []
  return calls.flatMap(({ input, output }) => {
    // A coding agent may give a command as its words.
    const text = [Object(input).command].flat().filter((word) => typeof word === 'string')
    if (text.length === 0) return []
    const command = clean(clip(maskUrls(sanitize(text.join(' '))), LONGEST_COMMAND))
    const [first = ''] = output?.split('\n', 1) ?? []
    return { command, ending: output === undefined ? 'Failed' : ENDING.exec(first)?.[0] }
  })
}
