import { randomUUID } from 'node:crypto'
import { LoopgateError } from '../../ports/errors.ts'
import { limits } from '../../ports/limits.ts'
import type { Rights } from '../../ports/rights.ts'
import { may } from '../../ports/rights.ts'
import { paragraphs } from '../../text/strings.ts'
import { urlDigestsIn } from '../../text/typed-urls.ts'
import { ownerOfJob } from '../approvals/admins.ts'
import { grantsOf } from '../approvals/grants.ts'
import { joinGoal } from '../chains/messages.ts'
import { OUTER_LOOP_GUIDANCE } from '../chains/prompt.ts'
import { isPausedFor, loopOfJob, zoneOf } from '../loops/loop.ts'
import { tickDueAt } from '../loops/trigger.ts'
import type { Loop } from '../loops/types.ts'

import { memoryFor, memoryNote } from '../session/memory.ts'

import { historyOwner, namedHostsOf, valueKey } from '../session/session.ts'

import type { SessionTx } from '../session/tx.ts'
import type { Session } from '../session/types.ts'
import { prepareCheck } from './check.ts'
import { conversationOf } from './history.ts'
import { prepareStep } from './step.ts'
import { prepareTick } from './tick.ts'
import type { Job, Prepared, RunningTurn, TurnInput, TurnPlan, WaitingTurn } from './types.ts'
import { prepareUser } from './user.ts'

// One column orders all sessions: these offsets put users first, then continuations, then ticks.
const USER_LANE = -2e15
export const CONTINUATION_LANE = -1e15

export function checkRoom(session: Session): void {
  if (session.queue.length + (session.drafts?.length ?? 0) < limits.waitingMessages) return
  throw new LoopgateError(
    'too_many_waiting',
    `${limits.waitingMessages} messages are already waiting in this session. Wait for the replies, then send it again.`,
  )
}

/** When the session's next turn can start; negative for one that goes before ticks. */
export function turnDueAt(session: Session): number | undefined {
  if (session.running) return undefined
  const first = nextWaiting(session)
  if (first) return first.at + USER_LANE
  if (session.chain?.phase.kind === 'due') return session.chain.phase.since + CONTINUATION_LANE
  return earliestTick(session)?.at
}

/** Messages that wait for the model hold up no other work. */
function nextWaiting({ queue, messagesWaitUntil }: Session): WaitingTurn | undefined {
  return queue.find(({ kind }) => kind !== 'message' || messagesWaitUntil === undefined)
}

function earliestTick(session: Session): { loop: Loop; at: number } | undefined {
  let earliest: { loop: Loop; at: number } | undefined
  for (const loop of session.loops) {
    const at = tickDueAt(session, loop)
    if (at === undefined) continue
    // After midnight all are due together: the one that has waited longest goes first.
    const isFirst =
      !earliest ||
      at < earliest.at ||
      (at === earliest.at && loop.nextRunAt < earliest.loop.nextRunAt)
    if (isFirst) earliest = { loop, at }
  }
  return earliest
}

export function queueHostTurn(tx: SessionTx, id: string, rights: Rights): void {
  const job = { kind: 'user', rights } as const
  tx.session.queue.push({ kind: 'hosted', id, at: tx.now, job, worker: tx.context.workerId })
}

/** A host runs its turn itself, so that turn needs no capacity of this worker. */
export function claimHostTurn(tx: SessionTx): void {
  const { session } = tx
  const first = nextWaiting(session)
  if (session.running || first?.kind !== 'hosted') return
  session.queue = session.queue.filter((turn) => turn !== first)
  claim(tx, first.id, first.job, { worker: first.worker, proxied: true })
  tx.effects.push({ type: 'begin', turnId: first.id })
}

/** Starts the next turn that is due, if any: a user's, then a chain's, then a tick. */
export function startTurn(tx: SessionTx): void {
  const { session } = tx
  if ((turnDueAt(session) ?? Infinity) > tx.now) return
  const waiting = nextWaiting(session)
  session.queue = session.queue.filter((turn) => turn !== waiting)
  const prepared = waiting ? prepareWaiting(tx, waiting) : prepareDue(tx)
  if (!prepared) return
  const { job, input } = prepared
  const resumed = input.kind === 'answer' || undefined
  const turn = claim(tx, waiting?.id ?? randomUUID(), job, { resumed })
  if (waiting?.kind === 'message') {
    const { id: _id, at: _at, job: _job, ...message } = waiting
    turn.message = message
  }
  tx.effects.push({ type: 'run', plan: planOf(tx, turn, input) })
}

function prepareWaiting(tx: SessionTx, waiting: WaitingTurn): Prepared | undefined {
  if (waiting.kind === 'message') return prepareUser(tx, waiting)
  if (waiting.kind === 'hosted') return undefined
  return { job: waiting.job, input: { kind: 'answer', approved: waiting.approved } }
}

function prepareDue(tx: SessionTx): Prepared | undefined {
  const { chain } = tx.session
  if (chain?.phase.kind === 'due') {
    const goal = chain.phase.next === 'check' && chain.goal
    chain.phase = { kind: 'working' }
    return goal ? prepareCheck(chain, goal) : prepareStep(tx, chain)
  }
  const due = earliestTick(tx.session)
  return due && prepareTick(tx, due.loop)
}

function claim(tx: SessionTx, id: string, job: Job, more: Partial<RunningTurn>): RunningTurn {
  const { session, context } = tx
  const { historyId } = historyOwner(session, job.rights)
  const owner = ownerOfJob(session, job)
  const user = owner && job.route && `${job.route.channel}:${owner}`
  session.running = {
    id,
    worker: context.workerId,
    job,
    user,
    startedAt: tx.now,
    historyId,
    ...more,
  }
  joinGoal(tx, session.running)
  return session.running
}

function planOf(tx: SessionTx, turn: RunningTurn, input: TurnInput): TurnPlan {
  const { session } = tx
  const { job } = turn
  const loop = loopOfJob(session, job)
  const owner = historyOwner(session, job.rights)
  const namers = owner === session ? [session] : [session, owner]
  // The denials that paused a loop must not be followed by a third request.
  const isDenied = turn.resumed && loop && isPausedFor(loop, 'denied')
  const showsSources =
    input.kind === 'tick' ? job.kind === 'tick' && job.trigger.kind === 'change' : loop?.onChange
  const memory = memoryFor(session, job)
  return {
    sessionId: tx.id,
    agentId: session.agentId,
    turn,
    input,
    prompt: loop?.prompt,
    model: loop?.model,
    fresh: loop?.fresh,
    historyById: loop?.historyById,
    reportsKey: loop?.reportsAside === turn.historyId ? valueKey.reports(loop.id) : undefined,
    timezone: zoneOf(tx, loop),
    // Ticks get it too, so that a session's system prompt stays the same and can be cached.
    guidance: paragraphs(tx.outerLoop.enabled && OUTER_LOOP_GUIDANCE, memory && memoryNote(memory)),
    clientHistoryId: owner === session ? session.client?.historyId : undefined,
    canAsk: may(job.rights, 'ask') && !isDenied,
    namedHosts: namedHostsOf(session, job.rights),
    typedUrls: session.typedUrls,
    namedUrls: () => [
      ...namers.flatMap((by) => by.typedUrls ?? []),
      ...urlDigestsIn([loop?.prompt, loop?.until, ...(loop?.sources ?? [])].join('\n')),
    ],
    hasOutsideText: Boolean(showsSources || loop?.note || loop?.hook || memory?.mayBeSteered),
    grants: grantsOf(session, job, tx.context.sources),
    conversation: conversationOf(session, turn),
    goal: goalOf(session, job),
  }
}

function goalOf({ chain, changes }: Session, { kind, workspace }: Job): TurnPlan['goal'] {
  if (!workspace || kind === 'tick' || chain?.goal?.workspace !== workspace) return undefined
  return { chainId: chain.id, changes: changes?.chainId === chain.id ? changes : undefined }
}
