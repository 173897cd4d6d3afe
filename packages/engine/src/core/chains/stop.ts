import type { Button } from '../../ports/channel.ts'
import { MINUTE } from '../../ports/clock.ts'
import type { ChainLog, RunOutcome } from '../../ports/events.ts'
import { paragraphs } from '../../text/strings.ts'
import { abandonApprovals } from '../approvals/requests.ts'
import type { Job, TurnReport } from '../jobs/types.ts'
import { enqueueMessage } from '../outbox/outbox.ts'
import { abortTurn, placeInChain } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { logOf } from './chain.ts'
import { changesOf, changesText, measureDueAt, receiptOfChanges } from './changes.ts'
import { endIteration, endOfReply, unfinishedIteration } from './record.ts'
import type { Chain, Changes, StopReason } from './types.ts'
import { stopNotice } from './wording.ts'

/** The rule behind each reason, where the caller knows no finer one. */
const USUAL_RULES: Record<string, string> = {
  no_progress: 'repeated-step',
  max_continuations_reached: 'max',
  disabled: 'switched-off',
  stale_expired: 'waited-too-long',
  wait_expired: 'still-waiting',
}

interface StopDetails {
  because?: string
  error?: string
}

/** Ends the chain, if there is one. A continuation that is already running finishes; a check does not. */
export function stopChain(tx: SessionTx, stopReason: StopReason, details: StopDetails = {}): void {
  const { session } = tx
  const { chain, running, changes } = session
  if (!chain) return
  if (running?.job.kind === 'check') abortTurn(tx)
  session.chain = session.noChainBecause = undefined
  const { error, because = USUAL_RULES[stopReason] ?? stopReason.split(':').at(-1) } = details
  const log = logOf(tx, chain, { stopReason, because, errors: error ? [error] : [] })
  if (changes?.chainId === chain.id && changes.isPending)
    changes.owed = { route: chain.route, retryAt: 0 }
  const text = paragraphs(stopNotice(tx, chain, log), receiptOfChanges(session, chain))
  if (text) notifyOfChain(tx, chain, text)
  publishLog(tx, log)
  tx.log('info', 'chain stopped', { chainId: chain.id, reason: stopReason, turns: log.totalTurns })
}

/** Also drops its turn that waits for an approval. */
export function dropChain(tx: SessionTx, reason: StopReason, details?: StopDetails): void {
  abandonApprovals(tx, ({ kind }) => kind === 'step')
  stopChain(tx, reason, details)
}

/** Ends that chain and its turns, and nothing else. False if it has ended already. */
export function stopChainById(tx: SessionTx, chainId: string): boolean {
  const { chain, running } = tx.session
  if (chain?.id !== chainId) return false
  const isItsOwn = (job: Job): boolean => placeInChain(job)?.chainId === chainId
  if (running && isItsOwn(running.job)) abortTurn(tx)
  abandonApprovals(tx, isItsOwn)
  notifyOfChain(tx, chain, `The operator stopped the ${chain.goal ? 'goal' : 'unfinished work'}.`)
  stopChain(tx, 'interrupted_by_user', { because: 'operator' })
  return true
}

/** Completes the log of a chain that was stopped while this job's turn ran. */
export function completeLog(
  tx: SessionTx,
  job: Job,
  report: TurnReport,
  outcome: RunOutcome,
): void {
  const log = tx.session.lastChain
  const iteration = unfinishedIteration(tx.session, job)
  if (!log || !iteration) return
  const { ending } = report
  endIteration(iteration, report, tx.now)
  iteration.result = outcome
  if (outcome === 'ok' && ending.outcome === 'replied') iteration.reply = endOfReply(ending.text)
  publishLog(tx, log)
}

export function notifyOfChain(
  tx: SessionTx,
  { route }: Pick<Chain, 'route'>,
  text: string,
  buttons?: Button[],
): void {
  enqueueMessage(tx, { role: 'notice', origin: 'continuation', route, text, buttons })
}

export function claimMeasuring({ session, now, effects, context }: SessionTx): void {
  const { changes } = session
  if (!changes?.owed || !context.isStarted || (measureDueAt(session) ?? Infinity) > now) return
  changes.owed.retryAt = now + MINUTE / 2
  effects.push({ type: 'measure', changes })
}

/** Stores what was measured, and lists it if the goal's receipt could not. */
export function noteChanges(tx: SessionTx, measured: Changes): void {
  const { session } = tx
  const { chainId, isPending, owed } = session.changes ?? {}
  if (chainId !== measured.chainId || !isPending) return
  session.changes = { ...measured, isPending: undefined, owed: undefined }
  const text = changesText(session, chainId)
  if (owed && text) notifyOfChain(tx, owed, text)
  const log = session.lastChain
  if (log?.chainId !== chainId) return
  log.changes = changesOf(session, chainId)
  // Otherwise the end of that turn stores the log.
  if (log.iterations.every(({ result }) => result !== 'running')) publishLog(tx, log)
}

/** Stores the log, and owes its file until `logsWritten`. */
function publishLog(tx: SessionTx, log: ChainLog): void {
  const { session } = tx
  const others = session.unwrittenLogs?.logs.filter(({ chainId }) => chainId !== log.chainId) ?? []
  session.lastChain = log
  session.unwrittenLogs = { logs: [...others, log], retryAt: 0 }
  tx.record({ type: 'chain', data: log })
}

export function claimLogs(tx: SessionTx): void {
  const { unwrittenLogs } = tx.session
  if (!unwrittenLogs || unwrittenLogs.retryAt > tx.now) return
  unwrittenLogs.retryAt = tx.now + MINUTE / 2
  tx.effects.push({ type: 'write-logs', logs: unwrittenLogs.logs })
}

export function logsWritten({ session }: SessionTx, written: ChainLog[]): void {
  const done = new Set(written.map((log) => JSON.stringify(log)))
  const { unwrittenLogs } = session
  if (!unwrittenLogs) return
  unwrittenLogs.logs = unwrittenLogs.logs.filter((log) => !done.has(JSON.stringify(log)))
  if (unwrittenLogs.logs.length === 0) session.unwrittenLogs = undefined
}
