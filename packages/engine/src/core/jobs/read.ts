// A watch reads outside the turn. The commit that records one read also claims the next, so an
// unchanged slot costs one commit. Only a read with something for the model queues a tick.

import { randomUUID } from 'node:crypto'
import { firstLine } from '../../text/strings.ts'
import { isCreatorAllowed } from '../loops/lifecycle.ts'
import { isActive, liveLoop, notifyChat } from '../loops/loop.ts'
import { adaptGap } from '../loops/timing.ts'
import { dueSlot, readDueAt, takeTick } from '../loops/trigger.ts'
import type { Loop, Slot } from '../loops/types.ts'
import { valueKey } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { acceptRead, countSaving, recordRead } from '../watches/advance.ts'
import { failureOfSource, retryTime } from '../watches/health.ts'
import { noticeFor } from '../watches/message.ts'
import { nameOf } from '../watches/sources.ts'
import type { ClaimedRead, Read, ReadPlan, Watch } from '../watches/types.ts'
import { cancelRead, dropClaim, planRead, wakes } from '../watches/watch.ts'
import { recordRun } from './reply.ts'
import { noteOutcome } from './tick.ts'
import type { RunResult } from './types.ts'

/** Keeps the claim on the loop's next read in step with when that read is due. */
export function claimRead(tx: SessionTx, loop: Loop, watch: Watch): void {
  if (loop.queued && !isActive(loop) && !loop.runNow) cancelRead(tx, loop)
  const dueAt = readDueAt(tx.session, loop)
  if (dueAt === watch.claim?.dueAt) return
  dropClaim(tx, watch)
  if (dueAt === undefined || !tx.context.isStarted) return
  const id = randomUUID()
  watch.claim = { id, worker: tx.context.workerId, dueAt }
  tx.effects.push({ type: 'read', read: { id, sessionId: tx.id, loopId: loop.id, dueAt } })
}

/** Changes nothing, so `tx` may hold a copy of the session. Undefined if the read must not be made. */
export function prepareRead(tx: SessionTx, claimed: ClaimedRead): ReadPlan | undefined {
  const loop = liveLoop(tx.session, claimed.loopId)
  if (loop?.watch?.claim?.id !== claimed.id || !isCreatorAllowed(tx, loop)) return undefined
  return planRead(tx, loop, loop.watch, claimed)
}

/** Frees the claim, and applies what was read. A read whose claim was lost changes nothing. */
export function settleRead(
  tx: SessionTx,
  claimed: ClaimedRead,
  done?: { read: Read; startedAt: number },
): void {
  const loop = liveLoop(tx.session, claimed.loopId)
  if (loop?.watch?.claim?.id !== claimed.id) return
  const { watch } = loop
  watch.claim = undefined
  // A command earlier in this commit may have paused the loop.
  if (!done || readDueAt(tx.session, loop) !== claimed.dueAt) return
  const { read, startedAt } = done
  const slot = dueSlot(loop, tx.now)
  recordRead(tx, loop, watch, read)
  if (wakes(read) && !tx.context.agent.remindersOnly) {
    loop.queued = { kind: 'change', slot }
    tx.write(valueKey.read(loop.id), read)
    return
  }
  const job = takeTick(tx, loop)
  const result = settleWithoutModel(tx, loop, watch, read)
  retrySlot(tx, loop, slot, read)
  noteOutcome(loop, result.outcome)
  const free = { tokens: 0, cost: loop.cost === undefined ? undefined : 0 }
  recordRun(tx, { id: claimed.id, job, startedAt }, { ...free, read }, result)
}

function settleWithoutModel(tx: SessionTx, loop: Loop, watch: Watch, read: Read): RunResult {
  // With no model, the chat gets the change itself.
  const change = wakes(read) ? noticeFor(read) : ''
  if (change) notifyChat(tx, loop, change)
  acceptRead(tx, loop, watch, read)
  adaptGap(loop, change !== '', tx.now)
  const unread = read.findings.find(({ text }) => text === undefined)?.watched
  if (unread && !read.findings.some(({ difference }) => difference))
    return { outcome: 'unreadable', summary: `${nameOf(unread)}: ${failureOfSource(unread)}` }
  if (wakes(read)) return { outcome: change ? 'ok' : 'silent', summary: firstLine(change) }
  countSaving(tx, watch)
  return { outcome: 'unchanged', summary: '' }
}

/** A read that is tried again has not used up its slot, nor a tick of `--times`. */
function retrySlot(tx: SessionTx, loop: Loop, slot: Slot, { findings }: Read): void {
  const retryAt = retryTime(findings, loop.nextRunAt, tx.now)
  if (retryAt === undefined || !isActive(loop)) return
  const { retries, dueAt } = slot.kind === 'time' ? slot : { retries: 0, dueAt: tx.now }
  loop.phase = { kind: 'retrying', count: retries, dueAt }
  loop.nextRunAt = retryAt
  loop.excusedTicks = (loop.excusedTicks ?? 0) + 1
}
