import { DAY, MINUTE } from '../../ports/clock.ts'
import type { ChainIteration } from '../../ports/events.ts'
import { readNextAction } from '../../text/replies/index.ts'
import type { Decision, TurnEnding } from '../jobs/types.ts'
import { limitedUntil, nextTry, SHORT_PATIENCE } from '../session/retry.ts'
import type { SessionTx } from '../session/tx.ts'
import { NOT_RUN, spendingObstacle, stepsRun } from './chain.ts'
import { notifyOfChain, stopChain } from './stop.ts'
import type { Chain, WaitReason } from './types.ts'
import { waitNotice } from './wording.ts'

const LONGEST_RECHECK = 15 * MINUTE
const MOST_RECHECKS = 12
const GOAL_PATIENCE = DAY

/** A line with one of the labels that the agent is taught, and what follows the label. */
const DECLARATION = /^[ \t*_#`-]{0,8}(next action|waiting for you)\b[^:：\n]{0,20}[:：](.*)/gim
const NOTHING = /^[\s*_`]{0,8}(?:none|nothing|n\/a)[\s*_`.]{0,8}$/i
/** The rules that read a declared step or end. The others infer it from prose. */
const DECLARED = ['label', 'timed', 'machine-wait', 'label-none']
const CLOSING_CHARACTERS = 2000

export type Next = Pick<ChainIteration, 'action' | 'kind' | 'waitMs'>

/** How a chain stands, by the words of a reply. */
export function readDecision(text: string): Decision {
  const [, label = '', rest = ''] =
    [...text.slice(-CLOSING_CHARACTERS).matchAll(DECLARATION)].at(-1) ?? []
  if (/^w/i.test(label) && !NOTHING.test(rest)) return { kind: 'ask', rule: 'waiting' }
  const { action, delay: ms, pending, needsPerson, rule } = readNextAction(text)
  if (action !== undefined)
    return ms ? { kind: 'wait', step: action, ms, rule } : { kind: 'continue', step: action, rule }
  if (pending !== undefined) return { kind: 'wait', step: pending, rule }
  if (needsPerson) return { kind: 'ask', rule }
  return { kind: rule === 'finished' || rule === 'label-none' ? 'done' : 'unknown', rule }
}

export function isDeclared({ rule }: Decision): boolean {
  return DECLARED.includes(rule)
}

/** The step that a decision asks for, if any. */
export function nextOf(decision: Decision, earlier: ChainIteration[] = []): Next | undefined {
  if (decision.kind === 'continue') return { action: decision.step }
  if (decision.kind !== 'wait') return undefined
  if (decision.ms !== undefined) return { action: decision.step, waitMs: decision.ms }
  const inARow = earlier.length - 1 - earlier.findLastIndex(({ kind }) => kind !== 'recheck')
  const waitMs = Math.min(MINUTE * 2 ** inARow, LONGEST_RECHECK)
  return { action: decision.step, kind: 'recheck', waitMs }
}

/** Stops the chain if a bound forbids that continuation, and says whether it did. */
export function stopAtBound(tx: SessionTx, chain: Chain, { kind }: Pick<Next, 'kind'>): boolean {
  const obstacle = spendingObstacle(tx, chain)
  const rechecks = chain.iterations.filter((one) => one.kind === kind && one.result !== NOT_RUN)
  if (obstacle) stopChain(tx, 'budget_exhausted', { because: obstacle.rule })
  else if (kind === 'recheck' && rechecks.length >= MOST_RECHECKS) stopChain(tx, 'wait_expired')
  else if (!kind && stepsRun(chain) >= (chain.goal?.max ?? tx.outerLoop.maxContinuations))
    stopChain(tx, 'max_continuations_reached')
  return tx.session.chain !== chain
}

/** Queues the continuation, at once or after its wait, unless a bound stops the chain. */
export function goOn(tx: SessionTx, chain: Chain, next: Next): void {
  if (stopAtBound(tx, chain, next)) return
  addIteration(tx, chain, next)
  if (next.waitMs) delay(tx, chain, 'step', next.kind ? 'machine' : 'time', next.waitMs)
  else makeDue(tx, chain, 'step')
  if (!next.waitMs) chain.toldOfWait = undefined
}

export function addIteration({ now }: SessionTx, chain: Chain, next: Next): void {
  const { iterations } = chain
  chain.outage = undefined
  const n = iterations.length + (chain.omitted?.turns ?? 0) + 1
  iterations.push({ n, ...next, enqueuedAt: now, result: NOT_RUN })
}

export function makeDue({ now }: SessionTx, chain: Chain, next: 'step' | 'check'): void {
  chain.phase = { kind: 'due', since: now, next }
}

/** Puts off the chain's next turn. Of waits that follow each other, the chat is told once. */
function delay(
  tx: SessionTx,
  chain: Chain,
  next: 'step' | 'check',
  reason: WaitReason,
  ms: number,
): void {
  chain.phase = { kind: 'waiting', for: reason, until: tx.now + ms, next }
  // A goal's status message shows a wait that the agent chose.
  const isShown =
    chain.goal && reason !== 'model' && tx.context.editWindow(chain.route) !== undefined
  if (chain.toldOfWait || isShown) return
  chain.toldOfWait = true
  notifyOfChain(tx, chain, waitNotice(tx, chain))
}

/** Waits for the model to come back. False once the outage has lasted too long. */
export function retryLater(
  tx: SessionTx,
  chain: Chain,
  next: 'step' | 'check',
  ending: TurnEnding,
): boolean {
  const earlier = chain.outage?.of === next ? chain.outage : undefined
  const retry = nextTry(ending, tx.now, earlier, chain.goal ? GOAL_PATIENCE : SHORT_PATIENCE)
  if (!retry) return false
  chain.outage = { ...retry.outage, of: next }
  delay(tx, chain, next, 'model', retry.at - tx.now)
  return true
}

/** Puts off a due turn that would only meet a usage limit that is known. */
export function waitForReset(tx: SessionTx, chain: Chain): void {
  const { phase, goal } = chain
  const ms = limitedUntil(tx.session) - tx.now
  if (phase.kind !== 'due' || ms <= 0) return
  if (phase.next === 'step' || goal?.checkedBy !== 'command')
    delay(tx, chain, phase.next, 'model', ms)
}
