import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { sentence } from '../ui/format.ts'
import { Owner } from '../ui/owner.tsx'
import { Fact, Panel } from '../ui/panel.tsx'

/** An option's values; empty if the loop lacks it. */
export function valuesOf({ options }: LoopView, name: string): string[] {
  return [options?.[name] ?? []].flat().map(String)
}

/** Whose loop it is, and the options that no other panel shows. */
export function Settings({ loop }: { loop: LoopView }): VNode {
  const { owner, say, model, fresh, quiet } = loop
  const [nag] = valuesOf(loop, 'nag')
  const facts = {
    Owner: <Owner owner={owner ?? null} />,
    'Delivers to': valuesOf(loop, 'to').join(', ') || 'Its own chat',
    Sends: say ? 'Its text as written' : quiet ? 'Only news' : 'Every reply',
    Repeats: nag && `Every ${nag}, until Done`,
    Workspace: valuesOf(loop, 'in').join(),
    Model: model,
    Conversation: fresh && 'Its ticks do not see it',
    Limit: sentence(loop.limit),
  }
  return (
    <Panel title="Settings">
      <dl class="facts settings">
        {Object.entries(facts).map(
          ([title, text]) =>
            text && (
              <Fact key={title} title={title}>
                <bdi>{text}</bdi>
              </Fact>
            ),
        )}
      </dl>
    </Panel>
  )
}
