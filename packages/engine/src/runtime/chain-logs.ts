import { runningLog } from '../core/chains/chain.ts'
import { goalProgress } from '../core/progress/status.ts'
import type { SessionSnapshot } from '../core/session/types.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { ChainLog } from '../ports/events.ts'
import { findChain } from './journal.ts'
import type { Runtime } from './runtime.ts'
import { loadSnapshot } from './snapshots.ts'

/** The session's chain so far, if it has one. */
export function liveLog(snapshot: SessionSnapshot | undefined): ChainLog | null {
  const chain = snapshot?.session.chain
  return chain ? { ...runningLog(snapshot, chain), progress: goalProgress(snapshot) } : null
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
