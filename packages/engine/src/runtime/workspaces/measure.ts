import { summaryOf } from '../../core/chains/changes.ts'
import { noteChanges } from '../../core/chains/stop.ts'
import type { Changes } from '../../core/chains/types.ts'
import { noWorkspace, workspaceNamed } from '../../core/session/workspace.ts'
import { messageOf } from '../../ports/errors.ts'
import { withDeadline } from '../deadline.ts'
import type { Runtime } from '../runtime.ts'
import { GIT_DEADLINE } from './diff.ts'

/** Compares the workspace with the goal's start, and stores the result. Never rejects. */
export async function recordChanges(
  runtime: Runtime,
  sessionId: string,
  before: Changes,
): Promise<void> {
  const changes = await measure(runtime, before).catch((error) => ({
    ...before,
    ...problemOf(runtime, error),
  }))
  if (runtime.stopped.aborted) return
  await runtime.scheduler.persist({ sessionId, apply: (tx) => noteChanges(tx, changes) })
}

async function measure(runtime: Runtime, before: Changes): Promise<Changes> {
  const { from } = before
  if (!from) return before
  const workspace = workspaceNamed(runtime, before.workspace)
  if (!workspace) throw new Error(noWorkspace(runtime, before.workspace))
  return withDeadline(runtime, GIT_DEADLINE, async (signal) => {
    const to = (await workspace.snapshot(signal)) ?? from
    if (to === before.to) return { ...before, problem: undefined }
    const files = await workspace.changes(from, to, signal)
    const named = files.map((file) => ({ ...file, path: runtime.sanitize(file.path) }))
    return { ...before, ...summaryOf(named), to, problem: undefined }
  })
}

export function problemOf({ sanitize }: Runtime, error: unknown): { problem: string } {
  return { problem: sanitize(messageOf(error)).replace(/\.$/, '') }
}
