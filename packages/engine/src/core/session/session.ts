import type { Origin } from '../../ports/agent.ts'
import type { ChainIteration } from '../../ports/events.ts'
import type { Rights } from '../../ports/rights.ts'
import { digestOf, shortId } from '../../text/strings.ts'
import type { Approval, Proposal, WaitingCommand } from '../approvals/types.ts'
import type { Chain } from '../chains/types.ts'
import type { Job } from '../jobs/types.ts'
import type { LoopRef } from '../loops/types.ts'
import type { SessionTx } from './tx.ts'
import type { Client, Session } from './types.ts'

export function newSession(id: string, now: number): Session {
  return {
    format: 3,
    agentId: id,
    historyId: shortId(),
    createdAt: now,
    attendedAt: now,
    seenAt: now,
    loops: [],
    ended: [],
    queue: [],
    approvals: [],
    outbox: [],
  }
}

/** Clients have a conversation of their own, apart from the work begun elsewhere. */
export function historyOwner(session: Session, rights: Rights): Session | Client {
  return (rights.kind === 'client' && session.client) || session
}

/** The hosts that users wrote, and for a client's work also those that clients did. */
export function namedHostsOf(session: Session, rights: Rights): string[] {
  const owner = historyOwner(session, rights)
  return [...(session.namedHosts ?? []), ...((owner !== session && owner.namedHosts) || [])]
}

export function originOf({ kind }: Job): Origin {
  return kind === 'user' ? 'user' : kind === 'tick' ? 'loop' : 'continuation'
}

export function loopOf(job: Job | undefined): LoopRef | undefined {
  return job?.kind === 'tick' ? job.loop : undefined
}

export function chainIdOf(job: Job | undefined): string | undefined {
  return job?.kind === 'step' || job?.kind === 'check' ? job.chainId : undefined
}

/** The chain that a job belongs to, unless it has stopped. */
export function chainOfJob({ chain }: Session, job: Job): Chain | undefined {
  return chain && chain.id === chainIdOf(job) ? chain : undefined
}

/** Where a job stands in a chain's log. Unlike `chainIdOf`, it covers a user's turn that steers a goal. */
export function placeInChain(job: Job): { chainId: string; n?: number } | undefined {
  if (job.kind === 'tick') return undefined
  return job.kind === 'user' ? job.steers : job
}

/** The job's entry in the running chain. A check shares that of the turn before it. */
export function iterationOf({ chain }: Session, job: Job): ChainIteration | undefined {
  const place = placeInChain(job)
  if (!chain || chain.id !== place?.chainId) return undefined
  return chain.iterations.findLast(({ n }) => n === place.n)
}

/** The jobs that run, wait in the queue or wait for an approval. */
export function openJobs({ running, queue, approvals }: Session): Job[] {
  return [...(running ? [running] : []), ...queue, ...approvals].map(({ job }) => job)
}

export function waitingFor<For extends WaitingCommand['for']>(
  { waitingCommands = [] }: Session,
  what: For,
): Extract<WaitingCommand, { for: For }>[] {
  return waitingCommands.filter(
    (one): one is Extract<WaitingCommand, { for: For }> => one.for === what,
  )
}

/** All that `/approve` can answer. */
export function requestsOf(session: Session): (Approval | Proposal)[] {
  return [...session.approvals, ...waitingFor(session, 'approval')]
}

/** The turn keeps the session until its agent returns, so that two never overlap. */
export function abortTurn(tx: SessionTx): void {
  const { running } = tx.session
  if (!running || running.aborted) return
  running.aborted = true
  tx.effects.push({ type: 'abort', turnId: running.id })
}

/** Undefined for a stored value that is missing or unreadable. */
export function parseValue<T>(stored: string | null | undefined): T | undefined {
  try {
    return stored == null ? undefined : JSON.parse(stored)
  } catch {
    return undefined
  }
}

export const valueKey = {
  history: (historyId: string): string => `history:${historyId}`,
  /** A waiting message's text, or a parked turn's state. */
  turn: (turnId: string): string => `turn:${turnId}`,
  baseline: (loopId: string, target: string): string => `baseline:${loopId}:${target}`,
  /** A large text of a session's document. */
  text: (sessionId: string, id: string): string => `text:${sessionId}:${id}`,
  /** A copy of the loops of a session that has many. */
  archive: (sessionId: string, id: string): string => `archive:${sessionId}:${id}`,
  /** The digest of a file's loop that ran to its end. It outlasts the session's list of ended loops. */
  finished: (sessionId: string, name: string): string => `finished:${sessionId}:${name}`,
  /** A loop's last reports, while they are not in the history. */
  reports: (loopId: string): string => `reports:${loopId}`,
  /** What a watch found, while its tick waits. Format 2 named the key. */
  read: (loopId: string): string => `look:${loopId}`,
  /** Digests of the URLs that a session has fetched, and of those that their pages link to. */
  urls: (sessionId: string): string => `urls:${sessionId}`,
  outerLoop: (agentId: string): string => `outer-loop:${agentId}`,
  receipt: (sessionId: string, key: string): string =>
    `receipt:${JSON.stringify([sessionId, key])}`,
  /** The loop or goal that an idempotency key started. */
  created: (sessionId: string, key: string): string =>
    `created:${JSON.stringify([sessionId, key])}`,
  /** The id of the loop that a message on a platform came from. */
  sent: (sessionId: string, messageId: string): string =>
    `sent:${JSON.stringify([sessionId, messageId])}`,
  /** The session that keeps a file which `--to` brought to this one. */
  fileOwner: (sessionId: string, fileId: string): string =>
    `file-owner:${JSON.stringify([sessionId, fileId])}`,
  /** `name` is a session's id or a value's key. */
  unreadable: (name: string, at: number): string => `unreadable:${at}:${name}`,
  /** The session whose goal last worked there. */
  workspaceGoal: (name: string): string => `workspace-goal:${name}`,
  /** The session that has this name. */
  chatName: (name: string): string => `chat-name:${name}`,
  workspaceSharing: 'workspace-sharing',
  rateLimit: (origin: string): string => `rate-limit:${origin}`,
  hook: (hookId: string): string => `hook:${digestOf(hookId)}`,
  event: (loopId: string, n: number): string => `event:${loopId}:${n}`,
  wholeEvent: (loopId: string, n: number): string => `event:${loopId}:${n}:whole`,
  /** Says that the loop has had a delivery with this id or signature. */
  delivery: (loopId: string, id: string): string => `delivery:${loopId}:${digestOf(id)}`,
  /** The session of a request that was sent to the admins' own chats. */
  forwarded: (requestId: string): string => `forwarded:${requestId}`,
  /** The zone in which spending was last counted. */
  calendar: 'calendar',
  uptime: 'uptime',
  probe: 'probe',
  latestTime: 'latest-time',
  subscriptionCursor: (name: string): string => `copy-cursor:${name}`,
}
