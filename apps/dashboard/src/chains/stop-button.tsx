import type { ChainLog } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useAction } from '../gateway/use-action.ts'
import { Button } from '../ui/button.tsx'
import { Confirm } from '../ui/confirm.tsx'
import { oneChain } from './one-chain.ts'

/** It names the chain by its id, so a stale page cannot stop a later one. */
export function StopButton({ chain }: { chain: ChainLog }): VNode {
  const { act, isBusy } = useAction()
  const [isAsking, setAsking] = useState(false)
  const noun = chain.goal ? 'goal' : 'chain'

  function stop(): void {
    const target = oneChain(chain.sessionKey, chain.chainId)
    act((api) => api.chains[':chainId'].$delete(target), `The ${noun} is stopped.`)
  }

  return (
    <>
      <Button icon="close" isOff={isBusy} onClick={() => setAsking(true)}>
        Stop
      </Button>
      {isAsking && (
        <Confirm
          title={`Stop this ${noun}?`}
          subject={chain.goal?.condition ?? chain.request}
          keepLabel="Keep going"
          confirmLabel={`Stop ${noun}`}
          onConfirm={stop}
          onClose={() => setAsking(false)}
        >
          Its running turn ends too. Files stay as they are, and the session’s loops go on.
        </Confirm>
      )}
    </>
  )
}
