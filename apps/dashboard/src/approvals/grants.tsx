import type { VNode } from 'preact'
import { json } from '../gateway/api.ts'
import { useAction } from '../gateway/use-action.ts'
import { useLive } from '../gateway/use-live.ts'
import { Button } from '../ui/button.tsx'
import { count } from '../ui/format.ts'
import { Panel, Progress } from '../ui/panel.tsx'
import { Visible } from '../ui/visible.tsx'

interface Props {
  sessionId: string
  /** A loop's name. Without it, the session's chain. */
  name?: string
  /** As the loop or chain lists them: only the start of each. */
  grants?: string[]
}

/** The calls that were approved with "Always". Nothing is shown without any. */
export function Grants(props: Props): VNode | null {
  return props.grants?.length ? <GrantList {...props} /> : null
}

function GrantList({ sessionId, name, grants: listed }: Props): VNode {
  const { act, isBusy } = useAction()
  const page = useLive({
    key: [sessionId, listed],
    load: (api) => json(api.sessions[':sessionId'].grants.$get({ param: { sessionId } })),
    isChangedBy: () => false,
  })
  const grants = page.data?.grants.filter(({ loop }) => loop === (name ?? null)) ?? []
  const revoke = (chosen: typeof grants): Promise<void> =>
    act(
      async (api) => {
        for (const id of new Set(chosen.map((grant) => grant.id)))
          await api.sessions[':sessionId'].grants[':id'].$delete({ param: { sessionId, id } })
      },
      `Revoked. ${count(chosen.length, 'call')} will ask again from the next turn.`,
    )
  const tools = grants.length > 1 && (
    <Button isOff={isBusy} onClick={() => revoke(grants)}>
      Revoke all
    </Button>
  )
  return (
    <Panel title="Runs unasked" tools={tools}>
      <Progress of={page} />
      <ul class="items">
        {grants.map((grant) => (
          <li key={grant.id} class="grant">
            <code>
              <Visible text={grant.call} />
            </code>
            <Button isOff={isBusy} onClick={() => revoke([grant])}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
    </Panel>
  )
}
