import { useEffect, useLayoutEffect, useState } from 'preact/hooks'
import { type Api, json } from '../gateway/api.ts'
import { useGateway } from '../gateway/context.ts'
import { useLive } from '../gateway/use-live.ts'
import { uidOf } from './erasures.ts'
import { type Outbox, openOutbox, type Unsent } from './outbox.ts'

/** How far the page's idea of the gateway's time may be off. */
const CLOCK_ERROR_MS = 5000
const MESSAGES_SEARCHED = 200
const ARRIVED = 'Your message arrived, although the answer to it was lost.'
const NOT_ARRIVED = 'Your message has not arrived. Send it again.'

export function useOutbox(sessionId: string): Outbox {
  const { api } = useGateway()
  const [outbox] = useState(() => openOutbox(api, sessionId))
  const [, setState] = useState(outbox.state)
  useLayoutEffect(() => {
    outbox.onChange = () => setState(outbox.state)
  }, [])
  useArrivalCheck(sessionId, outbox)
  useErasureCheck(sessionId, outbox)
  return outbox
}

/** Only the transcript tells whether a message that got no answer has arrived. */
function useArrivalCheck(sessionId: string, outbox: Outbox): void {
  const { first, state } = outbox
  const doubted = state.isSending || first?.afterId === undefined ? undefined : first
  const check = useLive({
    key: [doubted?.key],
    load: async (api) => ({ hasArrived: doubted && (await hasArrived(api, sessionId, doubted)) }),
    isChangedBy: (event) => doubted !== undefined && event.sessionId === sessionId,
  })
  const isChecked = doubted !== undefined && !check.isBehind && !check.error
  useEffect(() => {
    if (!isChecked) return
    if (check.data?.hasArrived) {
      outbox.remove(doubted)
      outbox.change({ problem: undefined, notice: ARRIVED })
    } else outbox.change({ problem: NOT_ARRIVED })
  }, [isChecked, check.data])
}

/** A page that was hidden or offline has missed the event. */
function useErasureCheck(sessionId: string, outbox: Outbox): void {
  const { feed } = useGateway()
  const { data } = useLive({
    key: [sessionId],
    load: async (api) => ({ uid: await uidOf(api, sessionId) }),
    isChangedBy: (event, { uid }) => uid === null && event.sessionId === sessionId,
  })
  useEffect(() => {
    const known = outbox.state.uid
    if (!data || data.uid === (known ?? null)) return
    if (known) feed.reportErased(sessionId, known)
    else outbox.change({ uid: data.uid ?? undefined })
  }, [data])
}

async function hasArrived(api: Api, sessionId: string, sent: Unsent): Promise<boolean> {
  const { messages } = await json(
    api.sessions[':sessionId'].messages.$get({
      param: { sessionId },
      query: { limit: MESSAGES_SEARCHED },
    }),
  )
  return messages.some(
    ({ id, role, text, at }) =>
      role === 'user' &&
      id > (sent.afterId ?? Infinity) &&
      Date.parse(at) > sent.at - CLOCK_ERROR_MS &&
      text.trim() === sent.text.trim(),
  )
}
