import { runningLog } from '../core/chains/chain.ts'
import type { Chain } from '../core/chains/types.ts'
import { goalProgress } from '../core/progress/status.ts'
import { progressOf, statusLine } from '../core/progress/view.ts'
import type { SessionSnapshot } from '../core/session/types.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { ChainLog, Page, RunningChain } from '../ports/events.ts'
import { findChain } from './journal.ts'
import { relistOldSessions } from './relist.ts'
import type { Runtime } from './runtime.ts'
import { listAcross, loadSnapshot } from './snapshots.ts'

const LONGEST_TITLE = 300

/** The session's chain so far, if it has one. */
export function liveLog(snapshot: SessionSnapshot | undefined): ChainLog | null {
  const chain = snapshot?.session.chain
  return chain ? { ...runningLog(snapshot, chain), progress: goalProgress(snapshot) } : null
}

/** Those of all sessions, by session id. */
export async function listRunningChains(
  runtime: Runtime,
  { cursor, limit }: Page,
): Promise<{ chains: RunningChain[]; next: string | null }> {
  await relistOldSessions(runtime)
  const { items, next } = await listAcross(
    runtime,
    { list: 'chains', cursor, limit },
    (snapshot) => {
      const { chain } = snapshot.session
      return chain ? [['', summaryOf(snapshot, chain)]] : []
    },
  )
  return { chains: items, next }
}

function summaryOf(snapshot: SessionSnapshot, chain: Chain): RunningChain {
  const { chainId, totalTurns, owner, waiting } = runningLog(snapshot, chain)
  const title = chain.goal?.condition ?? chain.iterations[0]?.action ?? chain.request
  return {
    chainId,
    sessionId: snapshot.id,
    title: statusLine(title, LONGEST_TITLE),
    totalTurns,
    owner,
    waiting,
    progress: goalProgress(snapshot) ?? progressOf(snapshot, chainId, chain),
  }
}

/** A running or ended chain. */
export async function readChain(
  runtime: Runtime,
  sessionId: string,
  chainId: string,
): Promise<ChainLog> {
  const running = liveLog(await loadSnapshot(runtime, sessionId))
  const log =
    running?.chainId === chainId ? running : await findChain(runtime.store, sessionId, chainId)
  if (log) return log
  throw new LoopgateError('not_found', 'This session has no such chain. Its log may have expired.')
}
