import type { VNode } from 'preact'
import { Button } from '../ui/button.tsx'
import { Empty, Panel, Progress } from '../ui/panel.tsx'
import { Composer } from './composer.tsx'
import { Entry } from './entry.tsx'
import { useMarkdown } from './use-markdown.ts'
import { useMessages } from './use-messages.ts'
import { useReadingPlace } from './use-reading-place.ts'

export function Transcript({ sessionId }: { sessionId: string }): VNode {
  const { log, isAtEnd, goToEnd } = useReadingPlace()
  const { page, showOlder, dropOlder } = useMessages(sessionId, isAtEnd)
  const { messages, next } = page.data ?? {}
  const markdown = useMarkdown(messages?.filter(({ role }) => role === 'assistant').length ?? 0)

  function showNewest(): void {
    // A message may be answered after the reader has left for another view.
    if (!log.current) return
    goToEnd()
    dropOlder()
  }

  const pager = messages?.length ? (
    <nav class="pager" aria-label="Pages of messages">
      <span class="muted">
        {next ? 'Last' : 'All'} {messages.length}
      </span>
      <Button isOff={!next || page.isBehind} onClick={showOlder}>
        Older
      </Button>
      <Button onClick={showNewest}>Newest</Button>
    </nav>
  ) : undefined
  return (
    <>
      <Panel title="Transcript" kind="transcript" tools={pager}>
        <Progress of={page} />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div class="log" role="log" aria-label="Messages" tabIndex={0} ref={log}>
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
            <Entry key={message.id} message={message} sessionId={sessionId} markdown={markdown} />
          ))}
        </div>
      </Panel>
      <Composer sessionId={sessionId} newestId={messages?.at(-1)?.id ?? 0} onSent={showNewest} />
    </>
  )
}
