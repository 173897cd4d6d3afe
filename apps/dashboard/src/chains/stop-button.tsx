import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useAction } from '../gateway/use-action.ts'
import { Button } from '../ui/button.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { oneChain } from './one-chain.ts'

/** It names the chain by its id, so a stale page cannot stop a later one. */
export function StopButton({ chain }: { chain: ChainLog }): VNode {
  const { act, isBusy } = useAction()
  const [isAsking, setAsking] = useState(false)
  const noun = chain.goal ? 'goal' : 'chain'

  function stop(): void {
    setAsking(false)
    const target = oneChain(chain.sessionKey, chain.chainId)
    act((api) => api.chains[':chainId'].$delete(target), `The ${noun} is stopped.`)
  }

  return (
    <>
      <Button icon="close" isOff={isBusy} onClick={() => setAsking(true)}>
        Stop
      </Button>
      {isAsking && (
        <Dialog title={`Stop this ${noun}?`} onClose={() => setAsking(false)}>
          <p class="quote">
            <span class="clamped">{chain.goal?.condition ?? chain.request}</span>
          </p>
          <p class="muted">
            Its running turn ends too. Files stay as they are, and the session’s loops go on.
          </p>
          <footer>
            <Button onClick={() => setAsking(false)}>Keep going</Button>
            <Button look="danger" onClick={stop}>{`Stop ${noun}`}</Button>
          </footer>
        </Dialog>
      )}
    </>
  )
}
