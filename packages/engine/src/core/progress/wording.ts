import type { PlanEntry } from '../../ports/agent.ts'
import { SECOND } from '../../ports/clock.ts'
import type { Progress } from '../../ports/events.ts'
import { formatDuration } from '../../text/schedule/index.ts'
import { clip, count } from '../../text/strings.ts'
import { describeSpent } from '../spending/wording.ts'

/** Discord takes 2,000 characters, and escaping can double a text. */
const LONGEST_STATUS = 990
const SHOWN_ENTRIES = 5
const LONGEST_ENTRY = 60
const MARKS: Record<PlanEntry['status'], string> = {
  completed: '✓',
  in_progress: '→',
  pending: '○',
}

export function statusText(progress: Progress, now: number, reply?: string): string {
  const { state, goal, activity, plan, waitingMessages, waitingApprovals } = progress
  const isEnded = state === 'ended'
  const waiting = [
    waitingMessages > 0 && count(waitingMessages, 'message'),
    waitingApprovals > 0 && count(waitingApprovals, 'approval'),
  ].filter(Boolean)
  const lines = [
    goal && `${isEnded ? 'Ended goal' : 'Goal'}: ${goal.condition}`,
    summaryOf(progress, now),
    !isEnded && goal?.action && `Step: ${goal.action}`,
    !isEnded && goal?.failure && `Last check failed: ${goal.failure}`,
    state === 'working' ? `Now: ${activity}` : activity,
    waiting.length > 0 && `Waiting: ${waiting.join(', ')}`,
    ...planLines(plan),
    reply && `\nLast reply: ${reply}`,
  ]
  return clip(lines.filter(Boolean).join('\n'), LONGEST_STATUS)
}

function summaryOf(progress: Progress, now: number): string {
  const { goal, startedAt, tokens } = progress
  const seconds = Math.max(1, Math.floor((now - Date.parse(startedAt)) / SECOND))
  const elapsed = seconds < 60 ? seconds : seconds - (seconds % 60)
  return [
    goal ? `Turn ${goal.step} of ${goal.max}` : 'Working',
    formatDuration(elapsed * SECOND),
    tokens > 0 && describeSpent(progress),
  ]
    .filter(Boolean)
    .join(' · ')
}

/** A long plan is shown from just before its first open entry. */
function planLines(plan: PlanEntry[]): string[] {
  if (plan.length === 0) return []
  const done = plan.filter(({ status }) => status === 'completed').length
  const open = plan.findIndex(({ status }) => status !== 'completed')
  const from = Math.max(0, Math.min(open < 0 ? Infinity : open - 1, plan.length - SHOWN_ENTRIES))
  const entries = plan.slice(from, from + SHOWN_ENTRIES)
  return [
    `Plan: ${done} of ${plan.length} done`,
    ...entries.map(({ text, status }) => `${MARKS[status]} ${clip(text, LONGEST_ENTRY)}`),
  ]
}
