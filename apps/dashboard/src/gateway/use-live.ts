import type { EngineEvent } from '@loopgate/middleware/responses'
import { useEffect, useState } from 'preact/hooks'
import { type Api, messageOf } from './api.ts'
import { now } from './clock.ts'
import { coalesce } from './coalesce.ts'
import { useGateway } from './context.ts'

const REST_MS = 1000
/** Some changes have no event, such as midnight. */
const LONGEST_AGE_MS = 60_000
const RETRY_MS = 5000

export interface Source<T> {
  /** Names everything that the functions below depend on. */
  key: unknown[]
  load(api: Api): Promise<T>
  isChangedBy(event: EngineEvent, data: T): boolean
  /** When the data will change without an event. */
  changesAt?(data: T): number[]
  restMs?: number
}

export interface Live<T> {
  /** The last that loaded. It stays while the next loads, or fails to. */
  data?: T
  error?: string
  /** The data belongs to an earlier key. */
  isBehind: boolean
}

/** Loads from the API, and again whenever an event says that the answer has changed. */
export function useLive<T extends object>(source: Source<T>): Live<T> {
  const { api, feed } = useGateway()
  const key = JSON.stringify(source.key)
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({})

  useEffect(() => {
    let isCurrent = true
    let data: T | undefined
    /** Events that come during a load. Only its answer tells whether they concern it. */
    let held: EngineEvent[] | undefined
    let timer: ReturnType<typeof setTimeout> | undefined

    const reload = coalesce(async () => {
      clearTimeout(timer)
      const meanwhile: EngineEvent[] = []
      held = meanwhile
      let waitMs = RETRY_MS
      try {
        data = await source.load(api)
        waitMs = Math.min(LONGEST_AGE_MS, ...(source.changesAt?.(data) ?? []).map(untilChange))
        if (isCurrent) setState({ key, data })
      } catch (error) {
        if (isCurrent) setState((last) => ({ ...last, error: messageOf(error) }))
      }
      held = undefined
      meanwhile.forEach(consider)
      if (isCurrent && !document.hidden) timer = setTimeout(reload.soon, waitMs)
    }, source.restMs ?? REST_MS)

    function consider(event: EngineEvent): void {
      if (held) held.push(event)
      else if (data && source.isChangedBy(event, data)) reload.soon()
    }

    const unsubscribe = feed.subscribe((event) => (event ? consider(event) : reload.now()))
    reload.now()
    return () => {
      isCurrent = false
      unsubscribe()
      reload.stop()
      clearTimeout(timer)
    }
  }, [api, feed, key])

  return { data: state.data, error: state.error, isBehind: state.key !== key }
}

/** A moment after the change. One that is overdue is looked for less and less often. */
function untilChange(changesAt: number): number {
  const aheadMs = changesAt - now()
  return aheadMs >= 0 ? aheadMs + 300 : -aheadMs / 2
}
