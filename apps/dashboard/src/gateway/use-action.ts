import { useState } from 'preact/hooks'
import { useToast } from '../ui/toasts.tsx'
import { type Api, messageOf } from './api.ts'
import { useGateway } from './context.ts'

export interface Action {
  isBusy: boolean
  /** Shows `done`, or why it failed, and reloads the page's data either way. */
  act(work: (api: Api) => Promise<void>, done: string): Promise<void>
}

export function useAction(): Action {
  const { api, feed } = useGateway()
  const toast = useToast()
  const [isBusy, setBusy] = useState(false)
  return {
    isBusy,
    async act(work, done) {
      setBusy(true)
      await work(api).then(
        () => toast({ text: done }),
        (error) => toast({ text: messageOf(error), isError: true }),
      )
      setBusy(false)
      feed.refreshAll()
    },
  }
}
