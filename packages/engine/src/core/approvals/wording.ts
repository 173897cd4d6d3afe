import type { HistoryEntry } from '../../ports/agent.ts'
import type { Button } from '../../ports/channel.ts'
import { UNNAMED } from '../../text/commands/name.ts'
import { clip, count } from '../../text/strings.ts'
import { maskUrls } from '../../text/url-secrets.ts'
import { visible } from '../../text/visible.ts'
import type { Job } from '../jobs/types.ts'
import { button } from '../outbox/outbox.ts'
import { loopOf } from '../session/session.ts'
import type { SessionTx } from '../session/tx.ts'
import { type GrantHolder, grantedHostOf, grantViews } from './grants.ts'
import { showArguments } from './show-call.ts'
import type { Approval, ApprovalAnswer, Approver, WaitingCommand } from './types.ts'

const LONGEST_REMEMBERED = 2000
const LONGEST_REASON = 300

/** What `always` would cover. A user's own turn has no later call. */
function scopeOf({ kind }: Job): 'loop' | 'chain' | undefined {
  return kind === 'user' ? undefined : kind === 'tick' ? 'loop' : 'chain'
}

export const APPROVAL_BUTTONS = { approve: 'Approve', always: 'Always', deny: 'Deny' }

export function approvalButtons({ id, job, whyNoGrant }: Approval): Button[] {
  const scope = scopeOf(job)
  return Object.entries({ ...APPROVAL_BUTTONS, always: `Always for this ${scope}` })
    .filter(([answer]) => answer !== 'always' || (scope && !whyNoGrant))
    .map(([answer, label]) => button(label, answer, id))
}

export function requestText(request: Approval): string {
  const { id, call, job, whyNoGrant, proposal, reason, typedBy, privileges } = request
  const loop = loopOf(job)
  const who = !loop ? 'the agent' : loop.name === UNNAMED ? 'the loop' : `the loop "${loop.name}"`
  const scope = scopeOf(job)
  const host = grantedHostOf(call)
  const covered = host ? `any page on ${host}` : 'this same call'
  const always =
    scope && !whyNoGrant ? ` · /approve ${id} always (${covered}, in this ${scope})` : ''
  return [
    `Approval needed (${id}): ${typedBy ?? who} wants to ${proposal ?? `run ${visible(call.tool)} with\n${showArguments(call.input)}`}`,
    ...(privileges ? [`It needs an admin, because it ${privileges}.`] : []),
    ...(reason ? [`Its reason: "${visible(reason)}"`] : []),
    `/approve ${id}${always} · /deny ${id}`,
    ...(scope && whyNoGrant ? [`"Always" is not available. ${whyNoGrant}`] : []),
  ].join('\n')
}

/** What the history keeps of a user's turn whose request lapsed, since the next message is often about it. */
export function lapsedExchange({ call, job }: Approval): HistoryEntry {
  const input = clip(JSON.stringify(call.input), LONGEST_REMEMBERED)
  const note = `[I asked for approval to run ${call.tool} with ${input}. The user wrote again instead, so that call was not run.]`
  return {
    messages: [
      { role: 'user', content: (job.kind === 'user' && job.request) || '' },
      { role: 'assistant', content: note },
    ],
  }
}

export function waitingText(approvals: Approval[]): string {
  return approvals.map(requestText).join('\n\n') || 'No approval is waiting in this session.'
}

export function describeApprover({ user, channel }: Approver): string {
  const who = user?.name
    ? `${visible(user.name)} (${user.id})`
    : user
      ? `user ${user.id}`
      : 'the operator'
  return `${who} through ${channel ?? 'the API'}`
}

export function answeredText(
  tx: SessionTx,
  approval: Approval,
  answer: ApprovalAnswer,
  by: Approver,
): string {
  return `${outcomeText(tx, approval, answer)}\nAnswered by ${describeApprover(by)}.`
}

function outcomeText(tx: SessionTx, approval: Approval, answer: ApprovalAnswer): string {
  const { id, call, job } = approval
  if (approval.proposal && answer === 'deny')
    return `Denied (${id}): nothing was started or changed.`
  if (approval.proposal) return `Approved (${id}).`
  if (answer === 'deny') return `Denied (${id}): ${visible(call.tool)} will not run.`
  const scope = scopeOf(job)
  const host = grantedHostOf(call)
  const covered = host ? `fetch any page on ${host}` : 'repeat the same call'
  const later =
    scope && !approval.whyNoGrant
      ? ` This ${scope} may ${covered} without asking; /deny always takes that back.`
      : scope
        ? ` This counts once. ${approval.whyNoGrant}`
        : ' It is not in a loop or chain, so this counts once.'
  return `Approved (${id}): ${visible(call.tool)} ${whenItRuns(tx, approval)}.${answer === 'always' ? later : ''}`
}

function whenItRuns(
  { session, context }: SessionTx,
  { turnId, inTurn, call, job }: Approval,
): string {
  if (inTurn) return 'runs now'
  const { agent } = context
  const problem = agent.remindersOnly
    ? 'no model is set'
    : (agent.unavailable?.() ?? agent.whyToolIsGone?.(call.tool, job.workspace))
  if (problem) return `cannot run: ${problem.replace(/\.$/, '')}`
  const ahead = session.queue.filter(({ id }) => id !== turnId).length + (session.running ? 1 : 0)
  return ahead > 0 ? `runs after ${count(ahead, 'earlier turn')} in this chat` : 'runs now'
}

export const APPROVED_BUT_DROPPED =
  'The call that you approved was not run: its work was stopped or changed while it waited its turn.'

/** For the status of a loop or chain. */
export function grantsText(holder: GrantHolder): string | undefined {
  const calls = grantViews(holder).map(({ id, call }) => `${id}: ${call}`)
  if (calls.length === 0) return undefined
  const all = holder.name === undefined ? '/deny always' : `/deny always ${holder.name}`
  return listed(`Runs without asking (/deny always <id> revokes one, ${all} all):`, calls)
}

export const NO_SUCH_GRANT = 'Nothing runs unasked under that id here. It may be revoked already.'

export function revokedText({ session }: SessionTx, calls: string[]): string {
  if (calls.length === 0) return 'Nothing to revoke: no call there was approved with "always".'
  const running = session.running ? ', once the running turn has ended (/stop ends it now)' : ''
  return listed(`Revoked. These ask again${running}:`, calls)
}

function listed(heading: string, calls: string[]): string {
  return [heading, ...calls.map((call) => `- ${call}`)].join('\n')
}

export function lapsedText({ id, call }: Approval, why: string): string {
  return `The request (${id}) expired because ${why}: ${visible(call.tool)} was not run.`
}

export function lapsedCommandText(waiting: WaitingCommand, why: string): string {
  const [what, text] =
    waiting.for === 'approval'
      ? [`The request (${waiting.id})`, String(Object(waiting.call.input).command)]
      : ['The command that waited for your time zone', waiting.text]
  return `${what} expired because ${why}. Nothing was run: ${visible(oneLine(maskUrls(text), 200))}`
}

export function oneLine(text: string, length: number): string {
  return clip(text.trim().replace(/\s+/g, ' '), length).toWellFormed()
}

/** The model's reason, as a request keeps it. */
export function shortReason(reason: unknown): string | undefined {
  return (typeof reason === 'string' && oneLine(reason, LONGEST_REASON)) || undefined
}

export const NOT_WAITING =
  'No approval with that id is waiting in this session: it was answered, or it expired. /approve lists the open requests.'
