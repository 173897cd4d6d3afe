import type { Button } from '../../ports/channel.ts'
import { LoopgateError } from '../../ports/errors.ts'
import type { Rights } from '../../ports/rights.ts'
import { UNNAMED } from '../../text/commands/name.ts'
import { shortId } from '../../text/strings.ts'
import { updateHook } from '../hooks/hook.ts'
import { button } from '../outbox/outbox.ts'
import type { SessionTx } from '../session/tx.ts'
import { updateSources } from '../watches/watch.ts'
import { emitLoopEvent, mayEdit, refusalOf } from './lifecycle.ts'
import { freeName } from './loop.ts'
import { firstSlot, NEVER } from './timing.ts'
import type { Loop } from './types.ts'

export function keepBothButton(replaced: Loop): Button {
  return button('Keep both', 'keep', replaced.id)
}

/**
 * Starts a replaced loop again under a free name, with its rhythm and what is left of its limits.
 * It gets a new id, so that a late result of the old one cannot touch it. Throws before it changes anything.
 */
export function restoreReplaced(tx: SessionTx, id: string, rights: Rights): Loop {
  const { session, now } = tx
  const old = session.ended.find((loop) => loop.id === id)
  if (old?.phase.kind !== 'ended' || old.phase.reason !== 'replaced' || !mayEdit(rights, old)) {
    const gone = 'That loop is already back, or can no longer be restored. See /loop list'
    throw new LoopgateError('not_found', gone)
  }
  const refusal = refusalOf(tx, old, session.loops.length)
  if (refusal) throw new LoopgateError('invalid_request', refusal)
  const loop: Loop = {
    ...structuredClone(old),
    id: shortId(),
    historyById: true,
    name: freeName(session, old.name === UNNAMED ? 'loop' : old.name),
    phase: old.phase.pause ?? { kind: 'scheduled' },
    nextRunAt: old.nextRunAt === NEVER ? NEVER : firstSlot(old, now),
    agentState: undefined,
    applied: undefined,
  }
  if (loop.watch) Object.assign(loop.watch, { sources: [], savesNothing: undefined })
  if (loop.onChange) updateSources(tx, loop)
  session.ended = session.ended.filter((other) => other !== old)
  session.loops.push(loop)
  updateHook(tx, loop)
  emitLoopEvent(tx, loop, 'loop started')
  return loop
}
