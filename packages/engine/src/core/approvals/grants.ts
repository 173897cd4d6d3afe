import type { Agent, ToolCall } from '../../ports/agent.ts'
import type { GrantView } from '../../ports/events.ts'
import { may } from '../../ports/rights.ts'
import type { Sources } from '../../ports/sources.ts'
import { clip, digestOf } from '../../text/strings.ts'
import type { Job } from '../jobs/types.ts'
import { loopOfJob, loopsNamed } from '../loops/loop.ts'
import { chainOfJob } from '../session/session.ts'
import type { Session } from '../session/types.ts'
import { callOnOneLine } from './show-call.ts'
import type { Grant } from './types.ts'

const MOST_GRANTS = 100
const LONGEST_SHOWN = 200
const UNKNOWN_CALL = 'a call whose text was not stored'

/** A loop, or the chain, which has no name. */
export interface GrantHolder {
  id: string
  name?: string
  grants?: Grant[]
}

/** Names a call whatever the order of its keys. */
function digestOfCall({ tool, input }: ToolCall): string {
  const sorted = (_key: string, value: unknown): unknown =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  return digestOf(JSON.stringify([tool, input], sorted))
}

/** The host of a fetch. "Always" covers all of it, since the next URL is seldom the same. */
export function grantedHostOf({ tool, input }: ToolCall): string | undefined {
  const { url } = Object(input)
  return tool === 'web_fetch' && URL.canParse(url) ? new URL(url).host || undefined : undefined
}

type HostHeaders = Pick<Sources, 'sendsHeaders'>

/** By either scheme, since "Always" covers both. */
export function hasCredentials(sources: HostHeaders | undefined, host: string): boolean {
  return ['https', 'http'].some((scheme) => sources?.sendsHeaders?.(`${scheme}://${host}/`))
}

function grantOf(call: ToolCall): Grant & object {
  const host = grantedHostOf(call)
  if (!host) return { digest: digestOfCall(call), call: callOnOneLine(call) }
  return { digest: digestOf(`host ${host}`), call: `web_fetch of any page on ${host}` }
}

export function isGranted(
  digests: string[],
  call: ToolCall,
  agent: Pick<Agent, 'whyNoGrant'>,
): boolean {
  if (agent.whyNoGrant?.(call.tool)) return false
  return digests.includes(grantOf(call).digest) || digests.includes(digestOfCall(call))
}

/** The loop or chain that a turn belongs to. A user's own turn has neither. */
function holderOf(session: Session, job: Job): GrantHolder | undefined {
  if (!may(job.rights, 'ask')) return undefined
  return loopOfJob(session, job) ?? chainOfJob(session, job)
}

export function addGrant(session: Session, job: Job, call: ToolCall, plainHost?: string): void {
  const holder = holderOf(session, job)
  if (!holder) return
  holder.grants = [...(holder.grants ?? []), { ...grantOf(call), plainHost }].slice(-MOST_GRANTS)
}

/** The digests of the calls that a turn may make unasked. */
export function grantsOf(session: Session, job: Job, sources?: HostHeaders): string[] {
  return grantDigests(holderOf(session, job) ?? {}, sources)
}

export function grantDigests(
  { grants = [] }: { grants?: Grant[] },
  sources?: HostHeaders,
): string[] {
  return grants.flatMap((grant) => {
    if (typeof grant === 'string') return grant
    return grant.plainHost && hasCredentials(sources, grant.plainHost) ? [] : grant.digest
  })
}

/** The id differs between two loops that were granted the same call. */
function viewOf({ id: holderId, name }: GrantHolder, grant: Grant): GrantView {
  const { digest, call } = typeof grant === 'string' ? { digest: grant, call: UNKNOWN_CALL } : grant
  // In hex, since commands are read in lower case.
  const id = Buffer.from(digestOf(holderId + digest), 'base64url').toString('hex', 0, 4)
  return { id, loop: name ?? null, call }
}

export function grantViews(holder: GrantHolder): GrantView[] {
  return holder.grants?.map((grant) => viewOf(holder, grant)) ?? []
}

/** The start of each call, for a view that is listed and stored often. */
export function describeGrants({ grants = [] }: { grants?: Grant[] }): string[] {
  return grants.map((grant) =>
    typeof grant === 'string' ? UNKNOWN_CALL : clip(grant.call, LONGEST_SHOWN),
  )
}

/** The named loop, or all loops and the chain. */
export function grantHolders(session: Session, name?: string): GrantHolder[] {
  const chains = name === undefined && session.chain ? [session.chain] : []
  return [...loopsNamed(session, name), ...chains]
}

/** Takes back the named loop's grants, or all of the session's, and returns what they were. */
export function revokeGrants(session: Session, name: string | undefined): string[] {
  const holders = grantHolders(session, name)
  const revoked = holders.flatMap(grantViews).map(({ call }) => call)
  for (const holder of holders) holder.grants = undefined
  return revoked
}

/** Takes back one grant, and returns its call. Undefined if the session has none with that id. */
export function revokeGrant(session: Session, id: string): string | undefined {
  for (const holder of grantHolders(session)) {
    const revoked = grantViews(holder).find((view) => view.id === id)
    if (!revoked) continue
    const kept = holder.grants?.filter((grant) => viewOf(holder, grant).id !== id)
    holder.grants = kept?.length ? kept : undefined
    return revoked.call
  }
  return undefined
}
