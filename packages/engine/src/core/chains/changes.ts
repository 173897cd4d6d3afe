import type { ChangesView } from '../../ports/events.ts'
import type { ChangedFile } from '../../ports/workspace.ts'
import { clean, clip, count } from '../../text/strings.ts'
import { placeInChain } from '../session/session.ts'
import type { Session } from '../session/types.ts'
import type { Chain, Changes } from './types.ts'

const FILES_LISTED = 20
const LONGEST_PATH = 120

export function summaryOf(files: ChangedFile[]): Pick<Changes, 'files' | 'total'> {
  const sum = (of: 'added' | 'removed'): number =>
    files.reduce((lines, file) => lines + (file[of] ?? 0), 0)
  // The agent chose the names, and one must not pass for another line of the receipt.
  const shown = (path: string): string =>
    clean(clip(path.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, '?'), LONGEST_PATH))
  return {
    files: files.slice(0, FILES_LISTED).map((file) => ({ ...file, path: shown(file.path) })),
    total: { files: files.length, added: sum('added'), removed: sum('removed') },
  }
}

/** When the changes of an ended goal must be measured. A turn that still works there does that itself. */
export function measureDueAt({ changes, running }: Session): number | undefined {
  return workedOn(running) === changes?.chainId ? undefined : changes?.owed?.retryAt
}

/** What the receipt of a goal that ends now can say. A turn that has not begun has changed nothing. */
export function receiptOfChanges(session: Session, { id, goal }: Chain): string | undefined {
  const { changes, running } = session
  if (changes?.chainId === id) return changes.isPending ? undefined : changesText(session, id)
  return goal?.workspace && workedOn(running) !== id ? unchanged(goal.workspace) : undefined
}

function workedOn(turn: Session['running']): string | undefined {
  return turn && placeInChain(turn.job)?.chainId
}

const unchanged = (workspace: string): string => `No file changed in ${workspace}.`

export function changesOf({ changes }: Session, chainId: string): ChangesView | undefined {
  if (changes?.chainId !== chainId) return undefined
  const { from, to, files, total, isPending, problem } = changes
  return { from, to, files, total, isPending, problem }
}

/** The part of that goal's receipt that lists the changed files. */
export function changesText({ changes }: Session, chainId: string): string | undefined {
  if (changes?.chainId !== chainId) return undefined
  const { workspace, files, total, problem } = changes
  if (problem) return `The changes in ${workspace} cannot be listed: ${problem}.`
  if (total.files === 0) return unchanged(workspace)
  return [
    `Changed in ${workspace}: ${count(total.files, 'file')}, +${total.added} −${total.removed}`,
    ...files.map(
      ({ path, added, removed }) =>
        `  ${path} ${added === null ? '(binary)' : `+${added} −${removed}`}`,
    ),
    total.files > files.length && `  and ${total.files - files.length} more`,
    'See the patch with /outerloop diff',
  ]
    .filter(Boolean)
    .join('\n')
}
