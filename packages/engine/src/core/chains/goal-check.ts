import type { ObservedCall } from '../../ports/agent.ts'
import type { ChainIteration } from '../../ports/events.ts'
import { failingLines, lastLines } from '../../text/failing-lines.ts'
import { clean, clip, digestOf } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import type { TurnReport } from '../jobs/types.ts'
import type { SessionTx } from '../session/tx.ts'
import { putOnHold, yieldsToUser } from './goal.ts'
import { STEPS } from './goal-prompt.ts'
import { goOn } from './next.ts'
import { endOfReply } from './record.ts'
import { stopChain } from './stop.ts'
import type { Chain, Goal, Verdict } from './types.ts'

const SAME_FAILURES = 3
/** In characters. The evidence and a reason each fit a context of 4,096 tokens. */
const KEPT = { evidence: 6000, result: 2400, input: 300, reason: 3000, logged: 1200, passed: 300 }
/** Durations and times of day, which differ between two runs of the same failure. */
const TIMES = /(?<![\d.])\d+(?:\.\d+|(?:[:_]\d\d){2}(?:[._]\d+)?| ?(?:m?s|sec|seconds?)\b)/g

function headAndTail(text: string, length: number): string {
  if (text.length <= length) return clean(text)
  return clean(`${text.slice(0, length / 3)}\n[… cut …]\n${text.slice((-2 * length) / 3)}`)
}

/** Keeps of a reply what the chain's log and its goal's check need. Returns the part for the log. */
export function noteReply(chain: Chain, text: string, { span, ending }: TurnReport): string {
  chain.cause = span
  chain.lastReply = endOfReply(text)
  if (chain.goal) keepEvidence(chain, chain.goal, 'calls' in ending ? ending.calls : [])
  return chain.lastReply
}

function keepEvidence(chain: Chain, goal: Goal, calls: ObservedCall[] = []): void {
  if (calls.length > 0 && chain.iterations.at(-1)?.kind !== 'verify') goal.acted = true
  if (goal.checkedBy !== 'model') return
  const results = calls.map(({ tool, input, output = '(the call failed)' }) => {
    const call = clip(`${tool} ${JSON.stringify(input)}`, KEPT.input)
    return `${call}\n${headAndTail(output, KEPT.result)}`
  })
  const all = [...(goal.evidence ?? []), ...results]
  let size = 0
  const newestDropped = all.findLastIndex(({ length }) => {
    size += length
    return size > KEPT.evidence
  })
  goal.evidence = all.slice(newestDropped + 1)
}

function excerptOf({ check }: Goal, { met, reason }: Verdict, length: number): string {
  if (!check) return headAndTail(reason, length)
  return met ? lastLines(reason, KEPT.passed) : failingLines(reason, length)
}

/** `checked` is the turn whose claim it was. */
export function applyVerdict(
  tx: SessionTx,
  chain: Chain,
  goal: Goal,
  checked: ChainIteration | undefined,
  verdict: Verdict,
): void {
  const { met } = verdict
  const whole = verdict.reason.trim()
  const kept = (text: string, length: number): string =>
    excerptOf(goal, { met, reason: text }, length)
  const reason = whole.length <= KEPT.reason ? clean(whole) : kept(whole, KEPT.reason)
  // Before the cut, which could part a URL's key from its name.
  if (checked) checked.check = { met, reason: kept(maskUrls(whole), KEPT.logged), endedAt: tx.now }
  chain.retries = undefined
  if (met) {
    stopChain(tx, 'goal_met', { because: `checked-by-${goal.checkedBy}` })
    return
  }
  // With nothing done, a model that words its reason anew has still found the same.
  const digest = goal.check ? digestOf(reason.replace(TIMES, '')) : ''
  const earlier = !goal.acted && goal.failure?.digest === digest ? goal.failure.times : 0
  goal.failure = { reason, digest, times: earlier + 1 }
  const isIdle = !goal.acted
  goal.acted = undefined
  tx.session.hasOutsideText = true
  if (yieldsToUser(tx, chain)) return
  const { unclear = 0 } = goal
  if (unclear > 1 && isIdle) putOnHold(tx, chain, 'unclear')
  else if (goal.failure.times >= SAME_FAILURES)
    stopChain(tx, 'no_progress', { because: 'same-failure' })
  else goOn(tx, chain, { action: unclear ? STEPS.declare : STEPS.fix })
}
