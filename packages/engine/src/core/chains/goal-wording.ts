import type { ChainLog, GoalView } from '../../ports/events.ts'
import { retypeGoal } from '../../text/commands/goal.ts'
import { failingLines } from '../../text/failing-lines.ts'
import { formatDuration } from '../../text/schedule/index.ts'
import { clip, count, quoted } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import { budgetOf, describeBudget } from '../spending/budget.ts'
import { describeSpent } from '../spending/wording.ts'
import { answersGiven, stepsRun } from './chain.ts'
import type { Goal } from './types.ts'

const SHOWN_CHARACTERS = 300
const SHOWN_OUTPUT = 600

/** Why a goal is on hold, by rule. */
export const HOLDS: Record<string, string> = {
  question: 'the agent asks a question',
  permission: 'the agent asks for permission',
  blocked: 'the agent says that it is blocked',
  waiting: 'the agent waits for someone',
  undeclared: 'the agent named no next step after your message',
  unclear: 'the agent does not say how it stands',
  'user-stop': 'you said to stop',
}

export const RESTARTED = 'A restart interrupted the goal. It continues with a new turn.'

export function holdNotice(rule: string): string {
  return `Goal on hold: ${HOLDS[rule]}. Send a message or /outerloop resume to continue, or end it with /stop`
}

function shown(text: string): string {
  return `"${clip(text.replace(/\s+/g, ' '), SHOWN_CHARACTERS)}"`
}

function checker({ check = '', checkedBy }: GoalView): string {
  return {
    command: `the command ${shown(check)}`,
    model: "a separate model call, which sees the tool results and not the agent's claim",
    agent: 'the agent itself, asked to verify; nothing independent can check it here',
  }[checkedBy]
}

function spentBy({ tokens = 0, estimated, cost = null, costPartial }: ChainLog): string {
  return describeSpent({ tokens, estimated, cost, costPartial })
}

function lastCheck({ goal, iterations }: ChainLog): string | undefined {
  const check = iterations.findLast((one) => one.check)?.check
  if (!check) return undefined
  if (check.met || !goal?.check)
    return `Last check: ${check.met ? 'met' : 'not met'}, ${shown(check.reason)}`
  return `Last check: not met\n${quoted(failingLines(maskUrls(check.reason), SHOWN_OUTPUT))}`
}

export function goalConfirmation(goal: Goal, replaced: Goal | undefined, place?: string): string {
  const budget = budgetOf(goal)
  return [
    `Goal started — until ${shown(goal.condition)}`,
    `Checked by ${checker(goal)}.`,
    place,
    `At most ${count(goal.max, 'turn')}${budget ? ` and ${describeBudget(budget)}` : ''}. Send a message to steer it, or /stop to end it.`,
    replaced && `It replaces the goal ${shown(replaced.condition)}.`,
  ]
    .filter(Boolean)
    .join('\n')
}

export function goalStatus(log: ChainLog): string | undefined {
  const { goal, because = '', waiting } = log
  if (!goal) return undefined
  const budget = budgetOf(goal)
  const answers = answersGiven(log)
  return [
    waiting?.until === null && holdNotice(because),
    `Goal: ${shown(goal.condition)}, checked by ${checker(goal)}.`,
    goal.workspace && `Workspace: ${goal.workspace}. See its changes with /outerloop diff`,
    `Used ${stepsRun(log)} of ${count(goal.max, 'turn')}${answers ? `, ${answers} more to answer you,` : ''} and ${spentBy(log)}${budget ? `; the budget is ${describeBudget(budget)}` : ''}.`,
    lastCheck(log),
  ]
    .filter(Boolean)
    .join('\n')
}

/** The receipt, or `why` it stopped short. */
export function goalStopNotice(goal: Goal, log: ChainLog, why?: string): string | undefined {
  const answers = answersGiven(log)
  const turns = count(stepsRun(log) + answers, 'turn')
  const took = `${turns}${answers ? ` (${answers} to answer you)` : ''}, ${spentBy(log)}, ${formatDuration(log.endedAt - log.startedAt)}`
  if (log.stopReason === 'goal_met') {
    const reason = log.iterations.findLast((one) => one.check)?.check?.reason ?? ''
    const found = goal.check ? ', which exited with 0.' : `. It said: ${shown(reason)}`
    return `Goal met — ${shown(goal.condition)}\nChecked by ${checker(goal)}${found}\nIt took ${took}.`
  }
  if (!why) return undefined
  const cause = log.because === 'check-failed' ? `its check could not run (${log.errors[0]})` : why
  return [
    `Goal stopped (${log.stopReason.split(':', 1)[0]}): ${cause}. It took ${took}.`,
    lastCheck(log),
    `Start it again with ${retypeGoal(goal)}`,
  ]
    .filter(Boolean)
    .join('\n')
}
