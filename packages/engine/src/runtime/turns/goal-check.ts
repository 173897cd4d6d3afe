import { VERDICT_REMINDER } from '../../core/chains/goal-prompt.ts'
import type { GoalCheck } from '../../core/chains/types.ts'
import type { TurnEnding } from '../../core/jobs/types.ts'
import type { Turn } from '../../ports/agent.ts'
import type { CommandResult } from '../../ports/sources.ts'
import { plainOutput } from '../../text/failing-lines.ts'
import { withoutReasoning } from '../../text/markers.ts'
import { readVerdict } from '../../text/verdict.ts'
import type { Runtime } from '../runtime.ts'

/** Checks the agent's claim, in place of a turn. The way to check may have gone with a restart. */
export async function checkGoal(
  runtime: Runtime,
  check: GoalCheck,
  turn: Turn,
): Promise<TurnEnding> {
  const { agent, sanitize } = runtime
  if ('command' in check) {
    const { exitCode, ending, output } = await runCheck(runtime, check.command, turn)
    // In this order, since a colour code could hide a secret from the search.
    const reason = sanitize(`${ending}\n${plainOutput(output)}`)
    return { outcome: 'checked', met: exitCode === 0, reason }
  }
  if (!agent.complete) throw new Error('this agent cannot make the model call')
  let answer = await agent.complete(check, turn)
  if (answer.outcome === 'replied' && readVerdict(answer.text) === undefined) {
    answer = await agent.complete({ ...check, text: `${check.text} ${VERDICT_REMINDER}` }, turn)
  }
  if (answer.outcome === 'failed') return { ...answer, message: sanitize(answer.message) }
  return {
    outcome: 'checked',
    met: readVerdict(answer.text) === true,
    reason: sanitize(withoutReasoning(answer.text)),
  }
}

async function runCheck(
  { sources, agent }: Runtime,
  command: string,
  { workspace, signal, ask }: Turn,
): Promise<CommandResult> {
  if (workspace) {
    // The agent has edited, unasked, the code that this runs.
    if (!workspace.isConfined && !(await ask({ tool: 'shell', input: { command } })))
      throw new Error('it was not approved')
    return workspace.run(command, signal)
  }
  if (!sources?.run) throw new Error('the shell is off')
  return sources.run(command, { signal, purpose: 'check', cwd: agent.folder })
}
