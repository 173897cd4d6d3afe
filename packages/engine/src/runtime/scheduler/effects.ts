import { logsWritten } from '../../core/chains/stop.ts'
import { valueKey } from '../../core/session/session.ts'
import type { Effect, SessionTx } from '../../core/session/tx.ts'
import { messageOf } from '../../ports/errors.ts'
import type { ChainLog, Run } from '../../ports/events.ts'
import type { ChainLogFiles } from '../chain-log-files.ts'
import { deliver } from '../delivery/deliver.ts'
import { advanceForwards } from '../delivery/forward.ts'
import { removeButtons } from '../delivery/remove-buttons.ts'
import { updateStatusMessage } from '../delivery/status-message.ts'
import { finishDraft } from '../files/finish-draft.ts'
import type { Listeners } from '../hooks/listeners.ts'
import type { Runtime } from '../runtime.ts'
import type { Runner } from '../turns/runner.ts'
import type { Reader } from '../watches/reader.ts'
import { recordChanges } from '../workspaces/measure.ts'

/** Does what the rules asked for, once their commit is made. */
export class Effects {
  readonly #runtime: Runtime
  readonly #runner: Runner
  readonly #reader: Reader
  readonly #listeners: Listeners
  readonly #logFiles: ChainLogFiles
  readonly #runListeners = new Set<(run: Run) => void>()

  constructor(
    runtime: Runtime,
    runner: Runner,
    reader: Reader,
    listeners: Listeners,
    logFiles: ChainLogFiles,
  ) {
    this.#runtime = runtime
    this.#runner = runner
    this.#reader = reader
    this.#listeners = listeners
    this.#logFiles = logFiles
  }

  onRun(listener: (run: Run) => void): () => void {
    this.#runListeners.add(listener)
    return () => void this.#runListeners.delete(listener)
  }

  /** `changed` names the sessions whose state was written. */
  begin(txs: SessionTx[], changed: Set<string>): void {
    const { notifier, logger } = this.#runtime
    for (const tx of txs) {
      for (const effect of tx.effects) {
        try {
          this.#begin(tx.id, effect)
        } catch (error) {
          logger.error({ cause: messageOf(error) }, 'a listener failed')
        }
      }
      // An agent's settings bear on all of its sessions.
      if (tx.writes.some(({ key }) => key === valueKey.outerLoop(tx.session.agentId)))
        notifier.notify()
      if (tx.journal.length > 0 || changed.has(tx.id)) notifier.notify(tx.id)
    }
  }

  #begin(sessionId: string, effect: Effect): void {
    const runtime = this.#runtime
    switch (effect.type) {
      case 'run':
        void this.#runner.run(runtime, effect.plan)
        break
      case 'read':
        this.#reader.add(effect.read)
        break
      case 'finish-draft':
        if (!runtime.stopped.aborted) void finishDraft(runtime, sessionId, effect.draft)
        break
      case 'deliver':
        if (!runtime.stopped.aborted) void deliver(runtime, effect.job)
        break
      case 'forward':
        if (!runtime.stopped.aborted) advanceForwards(runtime, sessionId, effect).catch(() => {})
        break
      case 'remove-buttons':
        removeButtons(runtime, effect.message).catch(() => {})
        break
      case 'abort':
        runtime.claims.get(effect.turnId)?.abort('aborted')
        break
      case 'begin':
        runtime.claims.get(effect.turnId)?.begin?.()
        break
      case 'steer':
        runtime.claims.get(effect.turnId)?.steer?.()
        break
      case 'update':
        if (!runtime.stopped.aborted) void updateStatusMessage(runtime, sessionId, effect.job)
        break
      case 'write-logs':
        this.#writeLogs(sessionId, effect.logs)
        break
      case 'measure':
        if (!runtime.stopped.aborted) void recordChanges(runtime, sessionId, effect.changes)
        break
      case 'hooks-changed':
        this.#listeners.refresh()
        break
      case 'ran':
        for (const listener of this.#runListeners) listener(effect.run)
        break
      case 'log':
        runtime.logger[effect.level](effect.fields, effect.message)
    }
  }

  #writeLogs(sessionId: string, logs: ChainLog[]): void {
    const { scheduler, logger } = this.#runtime
    this.#logFiles.write(logs).then(
      () => scheduler.persist({ sessionId, routine: true, apply: (tx) => logsWritten(tx, logs) }),
      (error) =>
        logger.warn({ cause: messageOf(error) }, 'a chain log could not be written; trying again'),
    )
  }
}
