import type { Message } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { links } from '../shell/routes.ts'
import { Button } from '../ui/button.tsx'
import { CopyButton } from '../ui/copy-button.tsx'
import { Icon } from '../ui/icon.tsx'
import { Time } from '../ui/time.tsx'
import { Files } from './files.tsx'
import type { Markdown } from './use-markdown.ts'

const SPEAKERS = { user: 'User', assistant: 'Agent', notice: 'Loopgate' }

interface Props {
  message: Message
  sessionId: string
  markdown?: Markdown
}

/** The origin is the stored one: a tag typed into the text marks nothing. */
export function Entry({ message, sessionId, markdown }: Props): VNode {
  const { id, role, origin, loop = 'default', loopId, text, at, author } = message
  const [isSource, setSource] = useState(false)
  const formatted = useMemo(
    () => (role === 'assistant' ? markdown?.renderMarkdown(text) : undefined),
    [markdown, role, text],
  )
  return (
    <article class={`message ${role}`} data-id={id}>
      <header>
        <strong>
          <bdi>{author?.name ?? SPEAKERS[role]}</bdi>
        </strong>
        {/* Anyone can take any name. */}
        {author && <span class="muted">{author.name ? `user ${author.id}` : author.id}</span>}
        {origin === 'loop' && (
          <a class="origin good" href={links.loop({ sessionId, name: loop, id: loopId })}>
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
        {formatted && (
          <Button
            look="quiet"
            icon={isSource ? 'chat' : 'source'}
            label={isSource ? 'Show formatted' : 'Show source'}
            onClick={() => setSource(!isSource)}
          />
        )}
        {isSource && <CopyButton label="Copy" text={text} />}
      </header>
      <div class={isSource ? 'prose source' : formatted ? 'prose markdown' : 'prose'} dir="auto">
        {isSource ? text : (formatted ?? text)}
      </div>
      {message.files && <Files files={message.files} sessionId={sessionId} />}
    </article>
  )
}
