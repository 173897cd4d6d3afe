import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { withCost } from '../ui/cost.tsx'
import { count, sentence } from '../ui/format.ts'
import { Fact, Panel } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { Visible } from '../ui/visible.tsx'
import { hasEnded } from './standing.tsx'

type Source = NonNullable<LoopView['watch']>['sources'][number]

const KINDS = { url: 'Page', command: 'Command', call: 'The model’s call' }

export function Watch({ loop }: { loop: LoopView }): VNode | null {
  const { watch } = loop
  if (!watch) return null
  const { sources, ignore, only, lastChange, savesNothing } = watch
  const isOver = hasEnded(loop)
  return (
    <Panel title="Watch">
      <dl class="facts stacked">
        <Fact title="Sources">
          {sources.length === 0 &&
            (isOver ? 'None.' : 'The read-only calls of a tick, once it has made some.')}
          {sources.map((source, index) => (
            <SourceState key={index} {...source} />
          ))}
        </Fact>
        <Lines title="Ignored" lines={ignore} />
        <Lines title="Only these count" lines={only} />
        <Fact title="Saving">
          <p>{savingOf(loop)}</p>
          {savesNothing && (
            <p class="warn toned">
              {isOver ? 'It could save nothing' : 'It can save nothing at present'}: {savesNothing}.
            </p>
          )}
        </Fact>
        <Fact title="Last change">
          {lastChange && <Time at={lastChange.at} />}
          {lastChange && <pre class="excerpt prose">{lastChange.difference}</pre>}
          {!lastChange && (isOver ? 'It found none before it ended.' : 'None yet.')}
        </Fact>
      </dl>
    </Panel>
  )
}

function SourceState({ kind, name, failure, failingSince, warning, rendered }: Source): VNode {
  return (
    <div class="source">
      <span class="muted">{rendered ? 'Page, read in a browser' : KINDS[kind]}</span>{' '}
      <code>
        <Visible text={name} />
      </code>
      {failure && (
        <p class="bad toned prose">
          Unreadable
          {failingSince && (
            <>
              {' since '}
              <Time at={failingSince} />
            </>
          )}
          : {failure}
        </p>
      )}
      {warning && <p class="warn toned">{sentence(warning)}.</p>}
    </div>
  )
}

/** Also for a loop that no longer watches. */
export function savingOf(loop: LoopView): string {
  const { savedTicks, savedTokens, savedCost } = loop
  if (savedTicks === 0) return hasEnded(loop) ? 'None.' : 'Nothing yet.'
  const saved = withCost(count(savedTokens, 'token'), { cost: savedCost })
  return `About ${saved} in ${count(savedTicks, 'tick')}`
}

/** Patterns or conditions, one on each line. */
export function Lines({ title, lines }: { title: string; lines: string[] }): VNode | null {
  if (lines.length === 0) return null
  return (
    <Fact title={title}>
      <pre class="excerpt prose">{lines.join('\n')}</pre>
    </Fact>
  )
}
