import type { LoopView } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'

/** A name comes with the id, since anyone can take any name. */
export function Owner({ owner }: { owner: LoopView['owner'] }): VNode {
  if (!owner) return <>The operator</>
  return (
    <>
      <bdi class="user-name">{owner.name ?? 'User'}</bdi> <span class="muted">({owner.id})</span>
    </>
  )
}
