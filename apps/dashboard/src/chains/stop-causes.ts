import type { ChainLog } from '@loopgate/middleware/responses'

/** By `stopReason`, for a log that names no finer rule. */
const REASONS: Record<string, string> = {
  running: 'The chain is still under way.',
  goal_met: 'The check found that the condition holds.',
  no_next_action: 'The last reply stated no next step that the agent could take alone.',
  no_progress: 'The same next step came twice in a row.',
  budget_exhausted: 'A spending limit allowed no further turn.',
  interrupted_by_user: 'A user interrupted it.',
  run_failed: 'A turn failed.',
  enqueue_failed: 'The host refused the next turn.',
  disabled: 'A user sent /outerloop off.',
  stale_expired: 'Its next step waited for over 10 minutes.',
  wait_expired: 'What it waited for did not come.',
}

/** By `because`: the rule that stopped a chain, or that holds a goal. */
const RULES: Record<string, string> = {
  finished: 'The agent says that it is done.',
  'label-none': 'The agent says that it is done.',
  blocked: 'The last reply reports a blocker.',
  question: 'The last reply asks a question.',
  permission: 'The last reply asks for permission.',
  waiting: 'The last reply waits for someone or something.',
  'user-step': 'The next step is yours.',
  undeclared: 'The agent named no next step after your message.',
  'user-stop': 'A user told it to stop.',
  'same-failure': 'The check failed in the same way three times, with nothing done between.',
  'daily-limit': 'The daily limit on spending was reached.',
  'goal-budget': 'The goal’s budget was used up.',
  'no-price': 'The model has no price, so a budget in dollars could not be enforced.',
  'user-message': 'A user wrote a message.',
  'stop-command': 'A user sent /stop.',
  'stop-button': 'A user pressed Stop in the chat.',
  'new-command': 'A user sent /new.',
  'new-goal': 'A new goal replaced it.',
  operator: 'The operator stopped it.',
  outage: 'The model did not answer.',
  timeout: 'A turn ran out of time.',
  interrupted: 'A restart cut off a turn.',
  aborted: 'A turn was stopped.',
  empty: 'The model gave an empty reply.',
  'check-failed': 'The check could not run.',
  'approval-lapsed': 'Nobody answered a request for approval within 24 hours.',
  chat_gone: 'Its chat could no longer be reached.',
  not_allowed: 'Its owner is no longer an allowed user.',
}

const WAITS = {
  time: 'The agent chose when its next step starts.',
  machine: 'It looks again at what it waits for, less often each time.',
  model: 'The model does not answer, so the turn is tried again.',
  user: 'It waits for the reply to your message.',
}

/** The one cause of a chain's stop or wait. */
export function whyOf({ stopReason, because = '', waiting, goal }: ChainLog): string | undefined {
  if (waiting?.until === null) {
    const why = RULES[because] ?? 'The agent does not say how the goal stands.'
    return `${why} The goal is on hold until you write in its session.`
  }
  if (waiting) return WAITS[waiting.for]
  if (stopReason === 'max_continuations_reached')
    return `Work remained after the last allowed turn. ${goal ? '--max' : '/outerloop max'} raises the limit.`
  return RULES[because] ?? REASONS[stopReason.split(':', 1)[0] ?? '']
}
