import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Api } from './api.ts'
import type { Feed } from './feed.ts'

export interface Gateway {
  api: Api
  feed: Feed
}

export const GatewayContext = createContext<Gateway | undefined>(undefined)

export function useGateway(): Gateway {
  const gateway = useContext(GatewayContext)
  if (!gateway) throw new Error('This view needs a signed-in gateway.')
  return gateway
}
