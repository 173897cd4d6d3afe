import type { ReadyCommand } from '../../core/commands/apply.ts'
import { retryDraft, takeDraft, tellSender } from '../../core/commands/drafts.ts'
import { UNREADABLE } from '../../core/commands/message.ts'
import { enqueue, replyToTyped } from '../../core/commands/receive.ts'
import { replyKeys } from '../../core/commands/reply-target.ts'
import type { Draft, FileContents } from '../../core/commands/types.ts'
import { recordMessage } from '../../core/outbox/outbox.ts'
import { authorOf, rightsOf } from '../../core/session/team.ts'
import type { SessionTx } from '../../core/session/tx.ts'
import { LoopgateError, messageOf } from '../../ports/errors.ts'
import { clip } from '../../text/strings.ts'
import { readCommand } from '../commands.ts'
import { withDeadline } from '../deadline.ts'
import type { Runtime } from '../runtime.ts'
import { readContents } from './contents.ts'
import { FILE_DEADLINE } from './incoming.ts'

const LONGEST_SHOWN_TRANSCRIPT = 3000

/** Reads a claimed draft's files, and then takes it as a command or as a message for the model. */
export async function finishDraft(
  runtime: Runtime,
  sessionId: string,
  draft: Draft,
): Promise<void> {
  const { scheduler, stopped } = runtime
  const { message } = draft
  let timeLimit: AbortSignal | undefined
  const apply = await (async () => {
    const command = message.forwarded
      ? undefined
      : await readCommand(runtime, sessionId, message.text)
    if (command) return (tx: SessionTx) => finish(tx, draft, { command })
    const contents = await withDeadline(runtime, FILE_DEADLINE, (signal) => {
      timeLimit = signal
      return readContents(runtime, draft, signal)
    })
    return (tx: SessionTx) => finish(tx, draft, { contents })
  })().catch(
    (error) => (tx: SessionTx) =>
      retryDraft(tx, draft, runtime.sanitize(messageOf(error)), timeLimit?.aborted ?? false),
  )
  if (!stopped.aborted) await scheduler.persist({ sessionId, reads: replyKeys(message), apply })
}

function finish(
  tx: SessionTx,
  claim: Draft,
  read: { command: ReadyCommand } | { contents: FileContents },
): void {
  const draft = takeDraft(tx, claim)
  if (!draft) return
  // Its sender has had a receipt already, so a command's reply must go through the channel.
  const message = { ...draft.message, deliverReply: true }
  try {
    if ('command' in read) {
      replyToTyped(tx, message, read.command, { rights: rightsOf(tx, message) })
      if (draft.files[0] ?? draft.problems[0])
        tellSender(tx, 'A command takes no files, so none was read.')
      return
    }
    const { contents } = read
    const { spoken, texts, shown, problems, files } = contents
    if (message.text.trim() || spoken || texts[0] || shown[0])
      enqueue(tx, { ...message, contents }, undefined)
    else if (files[0])
      recordMessage(tx, {
        role: 'user',
        origin: 'user',
        text: '',
        files,
        author: authorOf(message.from),
      })
    else if (!problems[0]) tellSender(tx, UNREADABLE)
    if (spoken) tellSender(tx, `Heard: ${clip(spoken, LONGEST_SHOWN_TRANSCRIPT)}`)
    if (problems[0]) tellSender(tx, problems.join('\n'))
  } catch (error) {
    if (!(error instanceof LoopgateError)) throw error
    tellSender(tx, `Error: ${error.message}`)
  }
}
