import type { ChainLog } from '@loopgate/middleware/responses'
import type { Standing } from '../ui/badge.tsx'
import { sentence } from '../ui/format.ts'

const STOPS: Record<string, Standing> = {
  running: { label: 'Running', tone: 'busy' },
  no_next_action: { label: 'No next step', tone: 'calm' },
  no_progress: { label: 'No progress', tone: 'warn' },
  budget_exhausted: { label: 'Out of budget', tone: 'warn' },
  max_continuations_reached: { label: 'Limit reached', tone: 'warn' },
  interrupted_by_user: { label: 'Interrupted', tone: 'calm' },
  run_failed: { label: 'Failed', tone: 'bad' },
  enqueue_failed: { label: 'Refused', tone: 'bad' },
  disabled: { label: 'Switched off', tone: 'calm' },
  stale_expired: { label: 'Expired', tone: 'warn' },
  wait_expired: { label: 'Gave up waiting', tone: 'warn' },
  goal_met: { label: 'Goal met', tone: 'good' },
}

const FINISHED: Standing = { label: 'Finished', tone: 'good' }
const NEEDS_YOU: Standing = { label: 'Needs you', tone: 'warn' }

/** By the rule that read the last reply, where that gave no next step. */
const ENDINGS: Record<string, Standing> = {
  finished: FINISHED,
  'label-none': FINISHED,
  blocked: { label: 'Blocked', tone: 'warn' },
  question: NEEDS_YOU,
  permission: NEEDS_YOU,
  waiting: NEEDS_YOU,
  'user-step': NEEDS_YOU,
}

export function stopOf({ stopReason, because = '', waiting }: ChainLog): Standing {
  const ending = ENDINGS[because]
  if (waiting?.until === null) return { label: 'On hold', tone: 'warn' }
  if (waiting) return { label: 'Waiting', tone: 'calm' }
  if (ending && stopReason === 'no_next_action') return ending
  const [code = ''] = stopReason.split(':', 1)
  return STOPS[code] ?? { label: sentence(code), tone: 'calm' }
}
