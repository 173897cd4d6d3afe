import { CLOSING_SENTENCES, findObjections, NEAR_SENTENCES } from './objections.ts'
import { STATE, STEP, STOP } from './phrases/index.ts'
import { readSentences, type Sentence } from './sentences.ts'
import { findLabelled, findStated, findUnfinished, isLabelled, type Step } from './steps.ts'
import { readClosing, type StopRule, WHY_STOP } from './stop-rules.ts'
import { awaitedBy } from './waits.ts'

const MAX_ACTION_CHARS = 500

export const WHY_CONTINUE = {
  label: 'the reply labels a next step',
  timed: 'the reply labels a next step and its time',
  'machine-wait': 'the next step waits for a machine',
  intent: 'the reply says what it will do next',
  'under-way': 'the reply has begun a step',
  colon: 'the reply breaks off at a colon',
}

type GoRule = keyof typeof WHY_CONTINUE

/** The rules that leave the work open until someone answers or acts. */
const NEEDS_PERSON: StopRule[] = ['question', 'permission', 'blocked', 'waiting']

export interface NextAction {
  /** A step that the agent can take alone. */
  action?: string
  /** With `action`: the milliseconds to wait first. */
  delay?: number
  /** In place of `action`: a step that waits for a machine, for a time that nobody knows. */
  pending?: string
  /** With neither: the reply asks or is held up, as opposed to having finished. */
  needsPerson?: true
  rule: GoRule | StopRule
  why: string
}

/** Whether a reply states a next step that the agent can take alone. When in doubt, it does not. */
export function readNextAction(text: string): NextAction {
  const sentences = readSentences(text)
  let stop: StopRule | undefined
  for (const step of candidates(sentences)) {
    const objections = findObjections(step, sentences)
    const onlyWaits = objections.every((rule) => rule === 'waiting')
    const reading = onlyWaits ? readStep(step, sentences, objections.length > 0) : undefined
    if (reading) return reading
    const [objection = 'waiting'] = objections
    stop ??= objection
    // What holds back a labelled step is not undone by a later "I'll…".
    if (step.form === 'own-label' && objection !== 'answered') break
    if (objection === 'permission' || objection === 'blocked') break
  }
  const closing = readClosing(sentences)
  const rule =
    stop && (NEEDS_PERSON.includes(stop) || !NEEDS_PERSON.includes(closing)) ? stop : closing
  return { rule, why: WHY_STOP[rule], needsPerson: NEEDS_PERSON.includes(rule) || undefined }
}

/** A step that nothing but a wait holds back. Undefined if the wait is not one to sit out. */
function readStep(step: Step, sentences: Sentence[], waits: boolean): NextAction | undefined {
  const action = wording(step, sentences)
  const { delay, aside, parts } = step
  const [first = ''] = parts
  if (!waits && delay === undefined) return { action, ...going(ruleOf(step)) }
  if (!isLabelled(step) || STOP.none.test(first)) return undefined
  const before = sentences.slice(0, step.start).slice(-NEAR_SENTENCES)
  const awaited = awaitedBy(first, [...before, ...sentences.slice(step.end)])
  if (awaited === 'person' && (waits || STATE.recheck.test(first))) return undefined
  if (delay !== undefined) return { action, delay, ...going('timed') }
  const isPutOff = STOP.deferred.test(aside) || STOP.deferred.test(first)
  if (awaited !== 'machine' || isPutOff) return undefined
  return { pending: action, ...going('machine-wait') }
}

function ruleOf(step: Step): GoRule {
  if (isLabelled(step)) return 'label'
  return step.form === 'under-way' || step.form === 'colon' ? step.form : 'intent'
}

function going(rule: GoRule): Pick<NextAction, 'rule' | 'why'> {
  return { rule, why: WHY_CONTINUE[rule] }
}

/** The step's words. A label's value runs on to the end of its line, pleasantries aside. */
function wording(step: Step, sentences: Sentence[]): string {
  const line = sentences[step.end - 1]?.line
  const more = sentences
    .slice(step.end)
    .filter((next) => isLabelled(step) && next.line === line && !STEP.pleasantry.test(next.plain))
  const words = [step.action, ...more.map(({ text }) => text)].join(' ')
  return words.slice(0, MAX_ACTION_CHARS).replace(/[\uD800-\uDBFF]$/, '')
}

function* candidates(sentences: Sentence[]): Generator<Step> {
  const labelled = findLabelled(sentences)
  if (labelled) yield labelled
  const from = Math.max(sentences.length - CLOSING_SENTENCES, labelled?.end ?? 0)
  for (let index = from; index < sentences.length; index++) {
    const stated = findStated(sentences, index)
    if (stated) yield stated
  }
  const unfinished = findUnfinished(sentences)
  if (unfinished) yield unfinished
}
