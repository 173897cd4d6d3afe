import { SECOND } from '../../ports/clock.ts'
import type { RunOutcome } from '../../ports/events.ts'
import { optionName } from '../../ports/option-names.ts'
import { may, type Rights } from '../../ports/rights.ts'
import type { LoopSpec } from '../../text/commands/types.ts'
import { newHookId } from '../../text/events/hook-id.ts'
import { count } from '../../text/strings.ts'
import { notifyChat, titleOf } from '../loops/loop.ts'
import type { Loop } from '../loops/types.ts'
import { valueKey } from '../session/session.ts'
import type { SessionTx, TxContext } from '../session/tx.ts'
import { eventsInTick, removeEvents } from './queue.ts'
import type { HookRecord, TickEvents } from './types.ts'

/** Why this loop cannot have its hook here, if it cannot. */
export function hookRefusal(
  { sources, hookSecret }: TxContext,
  spec: LoopSpec & { rights: Rights },
): string | undefined {
  const { hook, expect, secret, ntfy, schedule } = spec
  if (!hook) {
    return schedule.kind === 'event'
      ? 'Without --hook it would never tick. Give it a schedule too.'
      : undefined
  }
  if (!may(spec.rights, 'useHooks'))
    return '--hook is not available to a chat client. Use another channel, or the REST API.'
  if (expect && (schedule.kind === 'event' || schedule.kind === 'auto'))
    return '--expect needs a schedule that says when the event is due: /loop daily 07:00 --expect <prompt>'
  if (expect && spec.onChange)
    return '--expect ticks on silence, so it cannot be a watch too. Start two loops.'
  if (ntfy && secret)
    return 'ntfy drops signatures, so --secret cannot apply to --ntfy. Leave one of them out.'
  if (ntfy && !sources?.stream)
    return `--ntfy is not available here: the engine has no ${optionName('sources')}.`
  if (secret && !hookSecret(secret))
    return `--secret takes the name of a variable, and that one is not set for hooks. Set it in ${optionName('hookSecrets')} and restart.`
  return undefined
}

/** Opens, changes or closes the hook, as the loop's options now say. */
export function updateHook(tx: SessionTx, loop: Loop): void {
  if (!loop.hook) {
    closeHook(tx, loop)
    loop.events = undefined
    return
  }
  loop.events ??= {
    id: newHookId(),
    openedAt: tx.now,
    received: 0,
    dropped: 0,
    // Not from 0, so that a tick of the loop's earlier hook cannot settle this one's events.
    first: tx.now,
    next: tx.now,
    // With no slot to take the baseline, the first event's change would be missed.
    owesRead: (loop.onChange && loop.schedule.kind === 'event') || undefined,
  }
  const { events, ntfy, secret, say, expect } = loop
  if (events.topic?.url !== ntfy)
    events.topic = ntfy ? { url: ntfy, since: Math.floor(tx.now / SECOND) } : undefined
  if (!expect) events.alarmedAt = undefined
  // A watch's ticks follow only its reads.
  if (loop.onChange) dropEvents(tx, loop)
  // A watch's `--only` is about its sources.
  const only = loop.onChange ? undefined : loop.only
  const record: HookRecord = {
    sessionId: tx.id,
    loopId: loop.id,
    secret,
    if: loop.if,
    only,
    say,
    expect,
  }
  tx.write(valueKey.hook(events.id), record)
  tx.effects.push({ type: 'hooks-changed' })
}

/** The URL stops working, and the waiting events go. */
export function closeHook(tx: SessionTx, loop: Loop): void {
  const { events } = loop
  if (!events) return
  dropEvents(tx, loop)
  tx.write(valueKey.hook(events.id), undefined)
  tx.effects.push({ type: 'hooks-changed' })
}

function dropEvents(tx: SessionTx, loop: Loop): void {
  const { events } = loop
  if (!events) return
  // How many of its own a running tick shows is known only at its end.
  const given = tx.session.running?.aborted ? undefined : eventsInTick(tx.session, loop)
  if (given?.first === events.first) given.wereDropped = true
  tellDropped(tx, loop, events.next - Math.max(events.first, given?.next ?? 0))
  removeEvents(tx, loop, events.next)
}

/** At the end of a tick during which its events were deleted. `total` is how many it was given. */
export function settleDropped(
  tx: SessionTx,
  loop: Loop,
  given: TickEvents,
  total: number,
  outcome: RunOutcome,
): void {
  const hasShown = outcome === 'ok' || outcome === 'silent' || outcome === 'parked'
  const shown = hasShown ? (given.seen ?? total) : 0
  if (hasShown) given.next = given.first + shown
  given.wereDropped = undefined
  tellDropped(tx, loop, total - shown)
}

function tellDropped(tx: SessionTx, loop: Loop, unseen: number): void {
  if (unseen <= 0) return
  const events = count(unseen, 'waiting event')
  notifyChat(tx, loop, `${titleOf(loop)} dropped ${events}, since it has no tick left for them.`)
}

/** Whether a worker must do something for the loop while no request comes. */
export function needsListener({ ntfy, expect }: Loop): boolean {
  return Boolean(ntfy || expect)
}
