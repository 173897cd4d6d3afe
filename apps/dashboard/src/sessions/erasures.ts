import { useLayoutEffect, useState } from 'preact/hooks'
import { type Api, json } from '../gateway/api.ts'
import { type Gateway, useGateway } from '../gateway/context.ts'
import { draftNames } from '../shell/storage.ts'
import { readDraft, writeDraft } from '../ui/drafts.ts'
import { closeOutboxes, MESSAGE_DRAFT, type MessageDraft } from './outbox.ts'

export async function uidOf(api: Api, sessionId: string): Promise<string | null> {
  return (await json(api.sessions[':sessionId'].uid.$get({ param: { sessionId } }))).uid
}

/** Drops what this browser keeps of an erased session, whichever view is open. */
export function useDraftErasure(gateway: Gateway): void {
  useLayoutEffect(() => {
    const subscriptions = [
      gateway.feed.onErased(dropSessionDrafts),
      // The next connection tries again.
      gateway.feed.onOpen(() => findErased(gateway).catch(() => {})),
    ]
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe()
      closeOutboxes()
    }
  }, [gateway])
}

/** Changes when the session is erased. As a key, it makes a component forget what it holds. */
export function useErasureCount(sessionId: string): number {
  const { feed } = useGateway()
  const [count, setCount] = useState(0)
  useLayoutEffect(
    () => feed.onErased((id) => id === sessionId && setCount((n) => n + 1)),
    [sessionId],
  )
  return count
}

function dropSessionDrafts(sessionId: string, uid?: string): void {
  closeOutboxes(sessionId)
  const stored = readDraft<MessageDraft>(MESSAGE_DRAFT + sessionId)
  // Another tab has begun a draft since.
  if (uid && stored && stored.uid !== uid) return
  for (const kind of [MESSAGE_DRAFT, 'new-loop.', 'attempt.new-loop.'])
    writeDraft(kind + sessionId, undefined)
}

/** The gateway keeps no record of an erasure, so each draft's session is looked up. */
async function findErased({ api, feed }: Gateway): Promise<void> {
  for (const name of draftNames().filter((each) => each.startsWith(MESSAGE_DRAFT))) {
    const sessionId = name.slice(MESSAGE_DRAFT.length)
    const { uid } = readDraft<MessageDraft>(name) ?? {}
    const isErased = uid && uid !== (await uidOf(api, sessionId))
    if (isErased && readDraft<MessageDraft>(name)?.uid === uid) feed.reportErased(sessionId, uid)
  }
}
