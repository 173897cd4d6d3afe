import type { AttentionItem } from '../../ports/events.ts'
import type { AttentionList } from '../../ports/store.ts'
import { iso } from '../../text/strings.ts'
import { HOLDS } from '../chains/goal-wording.ts'
import type { Loop, PauseReason } from '../loops/types.ts'
import { viewOf } from '../loops/view.ts'
import type { Session, SessionSnapshot } from '../session/types.ts'
import { failureOfSource } from '../watches/health.ts'
import { nameOf } from '../watches/sources.ts'

// What waits for a person, besides approvals. What ends by itself, such as a daily limit, does not.

/** The most urgent first, so that loops which were paused on purpose bury nothing. */
export const ATTENTION_LISTS: readonly AttentionList[] = ['held', 'failing', 'set-aside']

const ON_REQUEST: PauseReason[] = ['paused_by_user', 'stopped']

type Problem = Pick<AttentionItem, 'kind' | 'reason'> & { at?: number }

export function isOnList(session: Session, list: AttentionList): boolean {
  if (list === 'held') return session.chain?.phase.kind === 'onHold'
  return session.loops.some((loop) => listOf(loop) === list)
}

/** Each with a key that orders it within its session. */
export function itemsOnList(
  snapshot: SessionSnapshot,
  list: AttentionList,
): [key: string, item: AttentionItem][] {
  const { id: sessionId, session } = snapshot
  if (list === 'held') return heldGoal(snapshot).map((item) => ['', item])
  return session.loops
    .filter((loop) => listOf(loop) === list)
    .flatMap((loop) =>
      problemsOf(loop).map(({ kind, reason, at }): [string, AttentionItem] => {
        const since = at === undefined ? null : iso(at)
        const item = { kind, sessionId, reason, since, loop: viewOf(snapshot, loop), goal: null }
        return [`${loop.name} ${kind}`, item]
      }),
    )
}

function heldGoal({ id: sessionId, session: { chain } }: SessionSnapshot): AttentionItem[] {
  if (chain?.phase.kind !== 'onHold') return []
  const reason = HOLDS[chain.phase.rule] ?? 'it waits for you'
  const goal = { chainId: chain.id, condition: chain.goal?.condition ?? chain.request }
  return [{ kind: 'hold', sessionId, reason, since: null, loop: null, goal }]
}

function listOf(loop: Loop): AttentionList | undefined {
  const { phase, watch, events } = loop
  if (phase.kind === 'paused') return ON_REQUEST.includes(phase.reason) ? 'set-aside' : 'failing'
  return (watch || events) && problemsOf(loop).length > 0 ? 'failing' : undefined
}

function problemsOf({ phase, watch, events }: Loop): Problem[] {
  // A paused loop reads nothing, so its other problems may be over.
  if (phase.kind === 'paused') return [{ kind: 'pause', reason: phase.detail, at: phase.at }]
  const problems: Problem[] = []
  const failures = (watch?.sources ?? [])
    .filter(failureOfSource)
    .map((source) => `${nameOf(source)}: ${failureOfSource(source)}`)
  if (failures.length > 0) problems.push({ kind: 'source', reason: failures.join('\n') })
  if (events?.topic?.failure)
    problems.push({
      kind: 'ntfy',
      reason: `its ntfy topic cannot be read: ${events.topic.failure}`,
    })
  if (events?.alarmedAt !== undefined)
    problems.push({
      kind: 'alarm',
      reason: 'no event has come',
      at: events.lastAt ?? events.openedAt,
    })
  return problems
}
