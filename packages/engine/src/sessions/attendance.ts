import type { Approval } from '../approvals/approval.ts'
import { abandonApprovals, lapseRequests } from '../approvals/waiting.ts'
import { stopChain } from '../chains/stop.ts'
import type { Route } from '../delivery/channel.ts'
import { releaseMessages, transcribe } from '../delivery/outbox.ts'
import { resumeLoop } from '../loops/lifecycle.ts'
import { hostsIn } from './named-hosts.ts'
import type { Step } from './step.ts'

const MOST_HOSTS = 200

/** A user is there, be it with a message, a command or a button. */
export function attend(step: Step, route?: Route): void {
  const { session } = step
  session.attendedAt = step.now
  session.route = route ?? session.route
  for (const loop of session.loops) loop.unattended = 0
  releaseMessages(session)
}

/** Only a user's own words get here: a host that a page or the model names is not one that they named. */
export function noteHosts({ session }: Step, text: string): void {
  const named = hostsIn(text)
  if (named.length === 0) return
  const older = session.namedHosts?.filter((host) => !named.includes(host)) ?? []
  session.namedHosts = [...older, ...named].slice(-MOST_HOSTS)
}

/** A real message, not a command. Returns the requests of the user's own turns that it made lapse. */
export function userWrote(step: Step, text: string): Approval[] {
  const { session } = step
  transcribe(step, { role: 'user', origin: 'user', text })
  noteHosts(step, text)
  // A turn of theirs that they have answered already still goes on.
  const lapsed = lapseRequests(step, ({ origin }) => origin === 'user')
  abandonApprovals(step, ({ origin }) => origin === 'continuation')
  stopChain(step, 'interrupted_by_user')
  session.compacted = undefined
  for (const loop of session.loops) {
    if (loop.halt?.reason === 'waiting_for_user') resumeLoop(step, loop)
  }
  return lapsed
}
