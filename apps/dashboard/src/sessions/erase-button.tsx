import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useAction } from '../gateway/use-action.ts'
import { Button } from '../ui/button.tsx'
import { Confirm } from '../ui/confirm.tsx'

export function EraseButton(props: { sessionId: string; isCompact?: boolean }): VNode {
  const { sessionId, isCompact } = props
  const { act, isBusy } = useAction()
  const [isAsking, setAsking] = useState(false)

  function erase(): void {
    act((api) => api.sessions[':sessionId'].$delete({ param: { sessionId } }), 'Session erased.')
  }

  const shared = { icon: 'erase', isOff: isBusy, onClick: () => setAsking(true) } as const
  return (
    <>
      {isCompact ? (
        <Button {...shared} look="quiet" label="Erase" />
      ) : (
        <Button {...shared}>Erase</Button>
      )}
      {isAsking && (
        <Confirm
          title="Erase this session?"
          subject={sessionId}
          keepLabel="Keep session"
          confirmLabel="Erase session"
          onConfirm={erase}
          onClose={() => setAsking(false)}
        >
          Its loops and any running turn end. Its transcript, ticks and chains are erased for good.
          What was delivered to another app stays there.
        </Confirm>
      )}
    </>
  )
}
