import type { Message } from '@loopgate/middleware/responses'
import type { TargetedEvent, VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { useLive } from '../gateway/use-live.ts'
import { links } from '../shell/routes.ts'
import { Icon } from '../ui/icon.tsx'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Empty, Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { Composer } from './composer.tsx'

const PAGE_SIZE = 50
const NEAR_END_PX = 48
const SPEAKERS = { user: 'User', assistant: 'Agent', notice: 'Loopgate' }

export function Transcript({ sessionId }: { sessionId: string }): VNode {
  const paging = usePaging('messages')
  const { cursor } = paging
  const page = useLive({
    key: [sessionId, cursor],
    load: (api) => api.messages(sessionId, { cursor, limit: PAGE_SIZE }),
    isChangedBy: (event) => !cursor && event.type === 'message' && event.sessionId === sessionId,
    restMs: 500,
  })
  const messages = page.data?.messages

  // It follows new messages, unless the reader has scrolled up.
  const log = useRef<HTMLDivElement>(null)
  const isAtEnd = useRef(true)
  useLayoutEffect(() => {
    if (page.isBehind) isAtEnd.current = true
    else if (isAtEnd.current) log.current?.scrollTo(0, log.current.scrollHeight)
  }, [messages, page.isBehind])

  function notePlace({ currentTarget: box }: TargetedEvent<HTMLDivElement>): void {
    isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX
  }

  function showNewest(): void {
    isAtEnd.current = true
    paging.setTrail([])
  }

  const pager = <Pager name="messages" paging={paging} page={page} isNewestFirst />
  return (
    <Panel title="Transcript" kind="transcript" tools={pager}>
      <Progress of={page} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="log" role="log" aria-label="Messages" tabIndex={0} ref={log} onScroll={notePlace}>
        {messages?.length === 0 && (
          <Empty icon="chat" title="Nothing was said here yet">
            <p>Write to the agent, or start a loop:</p>
            <code class="command">/loop 30s --times 3 remind me to stretch</code>
            <p>
              <code>/help</code> lists every command.
            </p>
          </Empty>
        )}
        {messages?.map((message) => (
          <Entry key={message.id} message={message} sessionId={sessionId} />
        ))}
      </div>
      <Composer sessionId={sessionId} onSent={showNewest} />
    </Panel>
  )
}

/** The origin is the stored one: a tag typed into the text marks nothing. */
function Entry({ message, sessionId }: { message: Message; sessionId: string }): VNode {
  const { role, origin, loop = 'default', text, at } = message
  return (
    <article class={`message ${role}`}>
      <header>
        <strong>{SPEAKERS[role]}</strong>
        {origin === 'loop' && (
          <a class="origin good" href={links.loop({ sessionId, name: loop })}>
            <Icon name="loop" />
            {loop === 'default' ? 'Loop' : `Loop “${loop}”`}
          </a>
        )}
        {origin === 'continuation' && (
          <span class="origin saved">
            <Icon name="chain" />
            Continuation
          </span>
        )}
        <Time at={at} />
      </header>
      <p class="prose" dir="auto">
        {text}
      </p>
    </article>
  )
}
