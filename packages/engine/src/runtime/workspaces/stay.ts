import { summaryOf } from '../../core/chains/changes.ts'
import type { Changes } from '../../core/chains/types.ts'
import { notifyDuringTurn } from '../../core/jobs/history.ts'
import type { TurnPlan } from '../../core/jobs/types.ts'
import { valueKey } from '../../core/session/session.ts'
import { noWorkspace, workspaceNamed } from '../../core/session/workspace.ts'
import { SECOND } from '../../ports/clock.ts'
import type { Lock } from '../../ports/store.ts'
import type { Workspace } from '../../ports/workspace.ts'
import { withDeadline } from '../deadline.ts'
import type { Runtime } from '../runtime.ts'
import type { Watchdog } from '../turns/watchdog.ts'
import { GIT_DEADLINE } from './diff.ts'
import { lock } from './locks.ts'
import { problemOf, recordChanges } from './measure.ts'
import { whyTaken } from './one-goal.ts'

const QUIET_WAIT = 15 * SECOND

/** A turn's time in its workspace: it is alone there, and a goal's changes are recorded around it. */
export class Stay {
  readonly workspace: Workspace | undefined
  readonly #runtime: Runtime
  readonly #plan: TurnPlan
  readonly #name: string
  #lock: Lock | undefined
  #changes: Changes | undefined
  #onLost = (): void => {}

  constructor(runtime: Runtime, plan: TurnPlan, name: string) {
    this.#runtime = runtime
    this.#plan = plan
    this.#name = name
    this.workspace = workspaceNamed(runtime, name)
  }

  /** The wait does not count towards the turn's timeout. */
  async enter(watchdog: Watchdog): Promise<void> {
    const { workspace } = this
    const { goal } = this.#plan
    if (!workspace) throw new Error(noWorkspace(this.#runtime, this.#name))
    watchdog.disarm()
    const cancelNotice = this.#runtime.clock.after(QUIET_WAIT, () => this.#tellOfWait())
    const held = await lock(
      this.#runtime.store,
      `workspace:${this.#name}`,
      watchdog.signal,
    ).finally(cancelNotice)
    if (watchdog.isOver) await held.release()
    else this.#lock = held
    this.#onLost = () => watchdog.abort('interrupted')
    held.lost.addEventListener('abort', this.#onLost)
    watchdog.signal.throwIfAborted()
    const taken = goal && (await whyTaken(this.#runtime, this.#plan.sessionId, this.#name))
    if (taken) throw new Error(taken)
    if (goal) await this.#begin(goal.changes ?? (await this.#snapshot(workspace, goal.chainId)))
    watchdog.arm()
    watchdog.signal.throwIfAborted()
  }

  /** Never rejects. */
  async leave(): Promise<void> {
    const [held, before] = [this.#lock, this.#changes]
    if (!held) return
    held.lost.removeEventListener('abort', this.#onLost)
    if (before && !this.#runtime.stopped.aborted)
      await recordChanges(this.#runtime, this.#plan.sessionId, before)
    await held.release().catch(() => {})
  }

  async #snapshot(workspace: Workspace, chainId: string): Promise<Changes> {
    const start = await withDeadline(this.#runtime, GIT_DEADLINE, (signal) =>
      workspace.snapshot(signal),
    ).then(
      (from) => (from ? { from, to: from } : { problem: 'it is not in a git repository' }),
      (error) => problemOf(this.#runtime, error),
    )
    return { chainId, workspace: workspace.name, ...summaryOf([]), ...start }
  }

  /** Stored before the agent runs, so that a crash cannot move the start. */
  async #begin(changes: Changes): Promise<void> {
    this.#changes = changes
    await this.#runtime.scheduler.persist({
      sessionId: this.#plan.sessionId,
      apply: (tx) => {
        if (tx.session.chain?.id !== changes.chainId) return
        tx.session.changes = { ...changes, isPending: true }
        tx.write(valueKey.workspaceGoal(this.#name), tx.id)
      },
    })
  }

  #tellOfWait(): void {
    const { sessionId, turn } = this.#plan
    if (turn.job.kind === 'tick') return
    const text = `Delayed: another turn is working in the workspace "${this.#name}". This goes on when it ends.`
    const { scheduler } = this.#runtime
    void scheduler.persist({ sessionId, apply: (tx) => notifyDuringTurn(tx, turn.id, text) })
  }
}
