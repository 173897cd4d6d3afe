import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { json } from '../gateway/api.ts'
import { useLive } from '../gateway/use-live.ts'
import { Button } from '../ui/button.tsx'
import { CopyButton } from '../ui/copy-button.tsx'
import { whole } from '../ui/format.ts'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Fact, Panel, Problem, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { EventList } from './hook-events.tsx'
import { valuesOf } from './settings.tsx'
import { hasEnded, isAlarm } from './standing.tsx'
import { Lines } from './watch.tsx'

const PAGE_SIZE = 10

export function Hook({ loop }: { loop: LoopView }): VNode | null {
  const { hook, watch } = loop
  if (!hook) return null
  const { url, received, dropped, waiting, lastEventAt, alarmed, ntfyFailure } = hook
  const [secret] = valuesOf(loop, 'secret')
  const [topic] = valuesOf(loop, 'ntfy')
  const problems = [
    alarmed && 'The alarm is raised: an event was due, and none has come.',
    ntfyFailure && `The ntfy topic cannot be read: ${ntfyFailure}`,
  ]
  return (
    <>
      <Panel title="Hook">
        {!hasEnded(loop) &&
          problems.map(
            (text) =>
              text && (
                <div key={text} class="failure">
                  <Problem text={text} />
                </div>
              ),
          )}
        <dl class="facts counts">
          <Fact title="Received">{whole(received)}</Fact>
          <Fact title="Dropped by the filter">{whole(dropped)}</Fact>
          {!isAlarm(loop) && !watch && <Fact title="Waiting">{whole(waiting)}</Fact>}
          <Fact title="Last event">{lastEventAt ? <Time at={lastEventAt} /> : 'None'}</Fact>
        </dl>
        <dl class="facts stacked">
          <Fact title="URL">
            {url ? <Secret name="URL" text={absolute(url)} /> : 'It ended with the loop.'}
            {url && (
              <p class="hint">
                {secret
                  ? `A POST must be signed with the variable ${secret}.`
                  : 'Anyone who knows it can POST an event.'}{' '}
                {isAlarm(loop) && 'An event only shows that all is well, and its text is not kept.'}
                {watch && 'An event only makes the watch read, and its text is not kept.'}
              </p>
            )}
          </Fact>
          {topic && (
            <Fact title="ntfy topic">
              <Secret name="topic" text={topic} />
            </Fact>
          )}
          <Lines title="Filter: all must hold" lines={valuesOf(loop, 'if')} />
          {!watch && <Lines title="Only these fields are kept" lines={valuesOf(loop, 'only')} />}
        </dl>
      </Panel>
      {waiting > 0 && <WaitingEvents loop={loop} />}
    </>
  )
}

/** A gateway with no public URL gives only the path. */
function absolute(url: string): string {
  return new URL(url.replace(/^\//, ''), document.baseURI).href
}

/** Not in the page until it is asked for, so that a shared screen does not give it away. */
function Secret({ name, text }: { name: string; text: string }): VNode {
  const [isShown, setShown] = useState(false)
  return (
    <div class="secret">
      {isShown ? <code>{text}</code> : <span class="muted">Hidden, since it is a secret</span>}
      <div class="actions">
        <Button onClick={() => setShown(!isShown)}>{`${isShown ? 'Hide' : 'Show'} ${name}`}</Button>
        <CopyButton label={`Copy ${name}`} text={text} />
      </div>
    </div>
  )
}

function WaitingEvents({ loop: { sessionId, id, hook } }: { loop: LoopView }): VNode {
  const paging = usePaging('events')
  const { cursor } = paging
  const page = useLive({
    key: [cursor, hook?.lastEventAt, hook?.waiting],
    load: (api) =>
      json(
        api.loops[':sessionId'].events.$get({
          param: { sessionId },
          query: { id, cursor, limit: PAGE_SIZE },
        }),
      ),
    isChangedBy: () => false,
  })
  return (
    <Panel title="Waiting events">
      <Progress of={page} />
      {page.data && <EventList events={page.data.events} />}
      <Pager name="events" paging={paging} page={page} />
    </Panel>
  )
}
