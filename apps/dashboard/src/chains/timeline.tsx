import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { renderMarkdown } from '../sessions/markdown.tsx'
import { Badge, outcomeOf } from '../ui/badge.tsx'
import { count, duration } from '../ui/format.ts'
import { Problem } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { Visible } from '../ui/visible.tsx'
import { whyOf } from './stop-causes.ts'
import { stopOf } from './stop-reasons.ts'

type Iteration = ChainLog['iterations'][number]

const MET = { label: 'Check passed', tone: 'good' } as const
const NOT_MET = { label: 'Check failed', tone: 'warn' } as const

export function Timeline({ chain }: { chain: ChainLog }): VNode {
  const stop = stopOf(chain)
  // In a log of an earlier release, a reply to the user belongs to no step.
  const replies = [chain.firstReply, ...chain.iterations.map(({ reply }) => reply)]
  return (
    <ol class="timeline">
      {chain.firstReply && (
        <li>
          <span class="marker calm" />
          <div>
            <p class="title">The reply to the request</p>
            <Words text={chain.firstReply} />
          </div>
        </li>
      )}
      {chain.omitted && (
        <li>
          <span class="marker calm" />
          <p class="muted">
            Not shown: {count(chain.omitted.messages, 'older message')} to the goal. See its
            session.
          </p>
        </li>
      )}
      {chain.iterations.map((step) => (
        <Step key={step.n} step={step} command={chain.goal?.check} />
      ))}
      <li>
        <span class={`marker end ${stop.tone}`} />
        <div>
          <p class="title">{stop.label}</p>
          <p>{whyOf(chain)}</p>
          {!replies.includes(chain.lastReply) && <Words text={chain.lastReply} />}
          <Problem text={chain.errors.join('\n')} />
          {chain.stopReason !== 'running' && (
            <p class="meta">
              <code>{chain.stopReason}</code>
              <Time at={chain.endedAt} />
            </p>
          )}
        </div>
      </li>
    </ol>
  )
}

/** What a model wrote. */
function Words({ text, kind = 'excerpt' }: { text?: string; kind?: string }): VNode | null {
  const formatted = useMemo(() => (text ? renderMarkdown(text) : undefined), [text])
  if (!text) return null
  return (
    <div class={`${kind} prose${formatted ? ' markdown' : ''}`} dir="auto">
      {formatted ?? text}
    </div>
  )
}

/** `command` is the one that checks the goal. */
function Step({ step, command }: { step: Iteration; command?: string }): VNode {
  const { n, action, kind, message, result, waitMs, reply, check } = step
  return (
    <li>
      <span class={`marker ${outcomeOf(result).tone}`}>{n}</span>
      <div>
        <Words kind="title" text={kind === 'message' ? 'A message to the goal' : action} />
        <p class="meta">
          <Badge {...outcomeOf(result)} />
          <Times step={step} />
          {waitMs !== undefined && <span>put off by {duration(waitMs)}</span>}
        </p>
        {message && (
          <p class="user-message prose" dir="auto">
            {message}
          </p>
        )}
        <Commands step={step} />
        <Words text={reply} />
        {check && <Check check={check} command={command} />}
      </div>
    </li>
  )
}

function Times({ step: { enqueuedAt, startedAt, endedAt } }: { step: Iteration }): VNode {
  if (startedAt === undefined) {
    return (
      <span>
        queued <Time at={enqueuedAt} />
      </span>
    )
  }
  return (
    <>
      <Time at={startedAt} />
      {endedAt !== undefined && <span>took {duration(Math.max(0, endedAt - startedAt))}</span>}
    </>
  )
}

function Commands({ step: { commands, earlierCommands } }: { step: Iteration }): VNode | null {
  if (!commands) return null
  return (
    <div class="commands">
      {earlierCommands && <p class="hint">{count(earlierCommands, 'earlier command')} not kept</p>}
      {commands.map(({ command, ending }, place) => (
        <p key={place}>
          <code>
            <Visible text={command} />
          </code>
          {ending !== 'Exit code 0' && <span class="hint">{ending}</span>}
        </p>
      ))}
    </div>
  )
}

function Check(props: { check: NonNullable<Iteration['check']>; command?: string }): VNode {
  const { check, command } = props
  return (
    <div class="goal-check">
      <p class="meta">
        <Badge {...(check.met ? MET : NOT_MET)} />
        {command && (
          <code>
            <Visible text={command} />
          </code>
        )}
        {check.endedAt !== undefined && <Time at={check.endedAt} />}
      </p>
      {command ? <pre class="check-output">{check.reason}</pre> : <Words text={check.reason} />}
    </div>
  )
}
