import { noWorkspace, workspaceNamed } from '../../core/session/workspace.ts'
import { MINUTE } from '../../ports/clock.ts'
import { LoopgateError, messageOf } from '../../ports/errors.ts'
import type { GoalDiff } from '../../ports/events.ts'
import type { FileRef } from '../../ports/files.ts'
import type { Workspace } from '../../ports/workspace.ts'
import { readChain } from '../chain-logs.ts'
import { withDeadline } from '../deadline.ts'
import { saveFile } from '../files/storage.ts'
import type { Runtime } from '../runtime.ts'
import { loadSnapshot } from '../snapshots.ts'

export const GIT_DEADLINE = { ms: 2 * MINUTE, reason: 'git did not finish in time' }
const PATCH_CHARACTERS = 3500
const FILE_CHARACTERS = 2_000_000
/** So that a secret is whole when it is removed, and cut only afterwards. */
const MARGIN = 5000

interface Diff {
  text: string
  /** The whole of a patch that is too long for a message. */
  file?: FileRef
}

/** The reply to `/outerloop diff`: what the session's running or last goal in a workspace changed. */
export async function readDiff(runtime: Runtime, sessionId: string): Promise<Diff> {
  const { changes, chain } = (await loadSnapshot(runtime, sessionId))?.session ?? {}
  if (!changes) {
    return {
      text: 'No goal has worked in a workspace here. Start one with /outerloop until <condition> --in <workspace>',
    }
  }
  const { from, workspace: name } = changes
  const workspace = workspaceNamed(runtime, name)
  if (!workspace) return { text: noWorkspace(runtime, name) }
  if (!from) return { text: cannotShow(name, changes.problem) }
  const isCurrent = chain?.id !== changes.chainId && !changes.problem && !changes.isPending
  return readPatch(runtime, workspace, from, isCurrent ? (changes.to ?? from) : undefined)
    .then((diff) => replyWith(runtime, sessionId, workspace, diff))
    .catch((error) => ({ text: cannotShow(name, runtime.sanitize(messageOf(error))) }))
}

/** What one goal changed. While it runs, that is up to this moment. */
export async function readGoalDiff(
  runtime: Runtime,
  sessionId: string,
  chainId: string,
): Promise<GoalDiff> {
  const { goal, changes, stopReason } = await readChain(runtime, sessionId, chainId)
  const name = goal?.workspace
  if (!name || !changes)
    throw new LoopgateError('not_found', 'No changes in a workspace are recorded for this chain.')
  const refuse = (message: string): never => {
    throw new LoopgateError('invalid_request', message)
  }
  const workspace = workspaceNamed(runtime, name) ?? refuse(noWorkspace(runtime, name))
  const isRunning = stopReason === 'running' || changes.isPending
  const { from, to, problem } = changes
  if (!from || (problem && !isRunning)) return refuse(cannotShow(name, problem))
  return readPatch(runtime, workspace, from, isRunning ? undefined : (to ?? from)).catch((error) =>
    refuse(cannotShow(name, runtime.sanitize(messageOf(error)))),
  )
}

function cannotShow(workspace: string, why: string | undefined): string {
  return `The changes in ${workspace} cannot be shown: ${why}.`
}

/** Without `until`, it compares with the files as they are. */
function readPatch(
  runtime: Runtime,
  workspace: Workspace,
  from: string,
  until: string | undefined,
): Promise<GoalDiff> {
  return withDeadline(runtime, GIT_DEADLINE, async (signal) => {
    const to = until ?? (await workspace.snapshot(signal)) ?? from
    const read = await workspace.patch(from, to, FILE_CHARACTERS + MARGIN, signal)
    const whole = runtime.sanitize(read)
    // Git's output is cut by bytes, and the margin may end in half a secret.
    const isCut = Buffer.byteLength(read) >= FILE_CHARACTERS + MARGIN
    const patch = isCut ? whole.slice(0, -MARGIN).toWellFormed() : whole
    return { patch, isCut, command: `git diff ${from.slice(0, 12)} ${to.slice(0, 12)}` }
  })
}

async function replyWith(
  runtime: Runtime,
  sessionId: string,
  { name, folder }: Workspace,
  { patch, isCut, command }: GoalDiff,
): Promise<Diff> {
  if (patch === '') return { text: `No file changed in ${name}.` }
  if (isCut) {
    const start = patch.slice(0, patch.lastIndexOf('\n', PATCH_CHARACTERS))
    return {
      text: `${start}\n\nThe patch is cut here. To see it all, run this in ${folder}:\n${command}`,
    }
  }
  if (patch.length <= PATCH_CHARACTERS) return { text: patch.trimEnd() }
  return {
    text: `The patch is long, so it comes as a file. To see it in ${folder}, run:\n${command}`,
    file: await saveFile(runtime, sessionId, `${name}.patch`, Buffer.from(patch)),
  }
}
