// The words: what users type and listen for, and what the model reads and replies.
import { DELAY, DESTINATIONS, FORWARDER, PERIOD, type Request, type Turn, WAIT } from './history.ts'
import { WORKSPACE } from './project.ts'

interface Script {
  /** `topic` names the subject and its session, and so tells the model what a turn is for. */
  text(topic: string, subject: string, page: string): string
  answer(subject: string): RegExp
  /** How the answer must begin. */
  confirmation: string
  /** Any message that ends a job, well or badly. */
  ending?(subject: string): RegExp
}

export const NO_REPLY = 'Your message got no reply'
/** After a note that it is late, or the name of whom it notifies. */
export const RING = /^(?!Loop started)(?:.*\s)?ring (\S+) in \S+$/s
export const LIST_OF_CHANGES = /^(Changed in|No file changed in|The changes in) /m
export const FAILED_FILE = /^(\S+) (?:could not be downloaded|was not read)/gm

/** A kill during such a goal's turn ends the goal. */
export const hasOneTurn = (subject: string): boolean => /[02468]$/.test(subject)

const every = `/loop ${PERIOD / 1000}s --forever`
const soon = `/loop in ${DELAY / 1000}s`
const loop = {
  answer: (subject: string) => new RegExp(`^Loop started.* ${subject} `),
  confirmation: 'Loop started',
}
const message = {
  answer: (subject: string) =>
    new RegExp(`about ${subject}\\.|^${NO_REPLY}|^Your message has to wait`),
  confirmation: '',
}
const goal = {
  answer: (subject: string) => new RegExp(`^Goal started.* ${subject} `),
  confirmation: 'Goal started',
  ending: (subject: string) => new RegExp(`^Goal met.* ${subject} |^Goal (stopped|on hold)`),
}

export const SCRIPTS: Record<Request['kind'], Script> = {
  start: {
    ...loop,
    text: (topic, name) =>
      `${every} --name ${name} ${name === FORWARDER ? `--to ${Object.keys(DESTINATIONS)} ` : ''}watch ${topic}`,
  },
  name: {
    text: (_, name) => `/loop here as ${name}`,
    answer: () => /^This chat is now/,
    confirmation: 'This chat is now',
  },
  cancel: {
    text: (_, name) => `/loop cancel ${name}`,
    answer: () => /^Loop canceled|^No active loop/,
    confirmation: 'Loop canceled.',
  },
  message: { ...message, text: (topic) => `tell me ${topic}` },
  picture: { ...message, text: (topic) => `tell me ${topic}` },
  watch: {
    ...loop,
    text: (topic, name, page) => `${every} --name ${name} --watch ${page} watch ${topic}`,
  },
  'outer loop': {
    text: () => '/outerloop on',
    answer: () => /^Outer loop/,
    confirmation: 'Outer loop on',
  },
  'one-shot': {
    ...loop,
    text: (topic, name) => `${soon} --name ${name} tell me ${topic}`,
    ending: (subject) => new RegExp(`about ${subject}\\.|${subject}.* missed a run`),
  },
  reminder: {
    ...loop,
    text: (topic, name) => `${soon} --name ${name} --say ring ${topic}`,
    ending: (subject) => new RegExp(`^(?!Loop started).*ring ${subject} `, 's'),
  },
  wait: {
    ...message,
    text: (topic) => `build ${topic}`,
    ending: (subject) => new RegExp(`about ${subject}\\.$|^Outer loop stopped|^${NO_REPLY}`),
  },
  goal: { ...goal, text: (topic) => `/outerloop until we have built ${topic}` },
  workspace: {
    ...goal,
    text: (topic, name) =>
      `/outerloop until we have changed ${topic} --in ${WORKSPACE} --check "grep -qx ${name} work/done"${hasOneTurn(name) ? ' --max 1' : ''}`,
  },
}

const TAG = /^\[(?:loop:tick|outer-loop:continuation) \S+ n=(\d+)\]\n/
const TOPIC =
  /^(?:Next action: |> we have )?(watch|tell me|ring|build|built|changed|inspect) (\S+) in (\S+)/m
/** A line of a first read or a new one, and not one that stands beside it. */
const CHANGE = /^\|(?:\+ ?)?change (\d+)$/gm

/** Undefined for a request to sum up a history. */
export function readPrompt(
  text: string,
  earlier: Turn[],
): Pick<Turn, 'subject' | 'session' | 'n' | 'verdict' | 'shown' | 'waits' | 'quiet'> | undefined {
  const n = TAG.exec(text)?.[1]
  const isCheck = text.startsWith('Condition:')
  const match = TOPIC.exec(text)
  const [, verb, subject, session] = match ?? []
  if (!subject || !session || !(n || isCheck || match?.index === 0)) return undefined
  if (isCheck) {
    const isFirst = !earlier.some((turn) => turn.subject === subject && turn.verdict)
    return { subject, session, verdict: isFirst ? 'NOT MET' : 'MET' }
  }
  const shown = [...text.matchAll(CHANGE)].map(([, change]) => Number(change))
  return {
    subject,
    session,
    n: n === undefined ? undefined : Number(n),
    shown: shown.length > 0 ? shown : undefined,
    // After a compaction, a continuation repeats the user's request. That is no new order.
    waits: (verb === 'build' && !n) || (verb === 'built' && n === '1') || undefined,
    quiet: /^(goal|workspace)/.test(subject) && session.startsWith('telegram:') ? {} : undefined,
  }
}

export function replyTo({ id, subject, session, verdict, waits }: Turn): string {
  if (verdict) return `${verdict}\nThe results say so.`
  if (subject.startsWith('workspace')) return `reply ${id} about ${subject}.\nNext action: none`
  const next = waits ? `\nNext action in ${WAIT / 1000}s: inspect ${subject} in ${session}` : ''
  return `reply ${id} about ${subject}.${next}`
}
