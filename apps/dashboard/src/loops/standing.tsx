import type { LoopView } from '@loopgate/middleware/responses'
import { Fragment, type VNode } from 'preact'
import { Badge, outcomeOf, type Standing } from '../ui/badge.tsx'
import { count, sentence } from '../ui/format.ts'
import { Countdown } from '../ui/time.tsx'

const STRIP_LENGTH = 12

const STATES: Record<LoopView['state'], Standing> = {
  scheduled: { label: 'Scheduled', tone: 'good' },
  running: { label: 'Running', tone: 'busy' },
  paused: { label: 'Paused', tone: 'warn' },
  overridden: { label: 'Replaced', tone: 'calm' },
  terminated: { label: 'Ended', tone: 'calm' },
}

export function hasEnded({ state }: LoopView): boolean {
  return state === 'terminated' || state === 'overridden'
}

export function isAwaitingApproval({ reason }: LoopView): boolean {
  return reason === 'awaiting_approval'
}

/** The start of a tick has no event, so a view looks again when one is due. */
export function nextStartsOf(loops: LoopView[]): number[] {
  return loops.flatMap(({ state, nextRunAt }) =>
    state === 'scheduled' && nextRunAt ? Date.parse(nextRunAt) : [],
  )
}

/** Its slots are deadlines: it ticks only if no event came. */
export function isAlarm({ options }: LoopView): boolean {
  return options?.expect === true
}

/** Its hook adds ticks to those of a schedule. */
function alsoTicksOnEvents(loop: LoopView): boolean {
  return Boolean(loop.hook && (loop.interval ?? loop.cron)) && !isAlarm(loop)
}

export function scheduleOf(loop: LoopView): string {
  const { say, watch, schedule } = loop
  if (isAlarm(loop)) return `expects an event ${schedule}`
  const kind = say ? 'reminder, ' : watch ? 'watch, ' : ''
  return `${kind}${schedule}${alsoTicksOnEvents(loop) ? ', and when an event comes' : ''}`
}

/** What goes wrong outside the loop, which may itself run well. */
function troublesOf(loop: LoopView): Standing[] {
  const { watch, hook } = loop
  const troubles: Standing[] = []
  if (hasEnded(loop)) return troubles
  if (watch?.sources.some(({ failure }) => failure)) troubles.push(outcomeOf('unreadable'))
  else if (watch?.sources.some(({ warning }) => warning))
    troubles.push({ label: 'Unreliable source', tone: 'warn' })
  if (hook?.alarmed) troubles.push({ label: 'Alarm raised', tone: 'bad' })
  if (hook?.ntfyFailure) troubles.push({ label: 'Not listening', tone: 'bad' })
  return troubles
}

function stateOf(loop: LoopView): Standing {
  const { hook } = loop
  const isListening = loop.state === 'scheduled' && hook && !hook.waiting && !hook.ntfyFailure
  return isListening ? { label: 'Listening', tone: 'good' } : STATES[loop.state]
}

export function State({ loop }: { loop: LoopView }): VNode {
  // The engine's words for this one give chat commands, and here there are buttons.
  const why = isAwaitingApproval(loop) ? 'waits for your approval' : (loop.detail ?? loop.reason)
  const delay = loop.queuedRun?.delay
  const unsaving = !hasEnded(loop) && loop.watch?.savesNothing
  const waiting = !loop.ticking && loop.hook?.waiting
  return (
    <>
      <Badge {...stateOf(loop)} />{' '}
      {loop.ticking && loop.state === 'paused' && <Badge label="Tick running" tone="busy" />}
      {troublesOf(loop).map((trouble) => (
        <Fragment key={trouble.label}>
          {' '}
          <Badge {...trouble} />
        </Fragment>
      ))}
      {why && <p class="reason">{sentence(why)}</p>}
      {delay && delay !== why && <p class="reason">A tick is queued, but {delay}</p>}
      {waiting ? <p class="reason">{count(waiting, 'event')} waiting</p> : null}
      {unsaving && <p class="reason">Saves nothing: {unsaving}</p>}
    </>
  )
}

export function NextTick({ loop }: { loop: LoopView }): VNode {
  const { nextRunAt, reason, hook, queuedRun } = loop
  if (reason) return <span class="muted none">–</span>
  if (!nextRunAt) {
    return (
      <span class="muted">{hook && !isAlarm(loop) ? 'On an event' : 'None before it ends'}</span>
    )
  }
  return (
    <>
      <Countdown to={nextRunAt} />
      {isAlarm(loop) && !queuedRun && <p class="hint">if no event comes</p>}
      {alsoTicksOnEvents(loop) && !hook?.waiting && <p class="hint">or on an event</p>}
    </>
  )
}

/** Outcomes differ in height as well as in colour. The newest is on the right. */
export function Strip({ loop }: { loop: LoopView }): VNode {
  const ticks = loop.recent.slice(-STRIP_LENGTH).map(outcomeOf)
  const names = ticks.map(({ label }) => label).join(', ')
  const slots = [...Array<undefined>(STRIP_LENGTH - ticks.length), ...ticks]
  return (
    <span class="strip" role="img" aria-label={`Recent ticks: ${names || 'none yet'}`}>
      {slots.map((tick, place) => (
        <i key={place} class={tick?.tone} title={tick?.label} />
      ))}
    </span>
  )
}

export function StripKey(): VNode {
  return (
    <p class="strip-key" aria-hidden="true">
      {['ok', 'silent', 'unchanged', 'parked', 'failed'].map(outcomeOf).map(({ label, tone }) => (
        <span key={label} class={tone}>
          {label}
        </span>
      ))}
    </p>
  )
}
