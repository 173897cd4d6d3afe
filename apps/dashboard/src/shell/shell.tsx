import type { VNode } from 'preact'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import { ChainsView } from '../chains/chains-view.tsx'
import { connect } from '../gateway/api.ts'
import { GatewayContext } from '../gateway/context.ts'
import { type Connection, Feed } from '../gateway/feed.ts'
import { Channels } from '../sessions/channels.tsx'
import { useDraftErasure } from '../sessions/erasures.ts'
import { SessionView } from '../sessions/session-view.tsx'
import { SessionsView } from '../sessions/sessions-view.tsx'
import { Button } from '../ui/button.tsx'
import { Icon } from '../ui/icon.tsx'
import { onDemand } from '../ui/on-demand.tsx'
import { Missing } from '../ui/panel.tsx'
import { useToast } from '../ui/toasts.tsx'
import { Overview } from './overview.tsx'
import { HOME_SESSION, links, type Route, useRoute } from './routes.ts'
import { useScrollPlace } from './scroll-place.ts'
import { ThemeButton } from './theme.tsx'

const LoopPage = onDemand(async () => (await import('../loops/loop-page.tsx')).LoopPage)
const ChainView = onDemand(async () => (await import('../chains/chain-view.tsx')).ChainView)

const TABS = [
  { label: 'Overview', href: links.overview, views: ['', 'loop'] },
  { label: 'Sessions', href: links.sessions, views: ['sessions'] },
  { label: 'Chains', href: links.chains, views: ['chains', 'chain'] },
  { label: 'Chat', href: links.session(HOME_SESSION), views: ['session'] },
]
const CONNECTION_LABELS = { connecting: 'Connecting', live: 'Live', lost: 'Offline' }

interface Props {
  token: string
  onRefused(): void
  onSignOut(): void
}

export function Shell({ token, onRefused, onSignOut }: Props): VNode {
  const gateway = useMemo(() => {
    const api = connect(token, onRefused)
    return { api, feed: new Feed(api) }
  }, [token])
  useDraftErasure(gateway)
  const connection = useConnection(gateway.feed)
  const route = useRoute()
  const place = JSON.stringify(route)
  const main = useRef<HTMLElement>(null)
  useScrollPlace(place)

  // An error from the time without a connection no longer holds.
  const toast = useToast()
  useEffect(() => {
    if (connection === 'lost') return () => toast(undefined)
  }, [connection])

  // As after a page load, the keyboard and a screen reader go on from the top of the new view.
  useEffect(() => {
    main.current?.focus({ preventScroll: true })
  }, [place])

  return (
    <GatewayContext.Provider value={gateway}>
      <header class="top">
        <div class="top-bar">
          <a class="brand" href={links.overview} aria-label="Loopgate">
            <img src="icon.svg" alt="" width={26} height={26} />
            <span>Loopgate</span>
          </a>
          <nav aria-label="Main">
            {TABS.map(({ label, href, views }) => (
              <a key={href} href={href} aria-current={views.includes(route.view) && 'page'}>
                {label}
              </a>
            ))}
          </nav>
          <span class={`connection ${connection}`} role="status">
            <span>{CONNECTION_LABELS[connection]}</span>
          </span>
          <ThemeButton />
          <Button look="quiet" icon="signOut" label="Sign out" onClick={onSignOut} />
        </div>
        {connection === 'lost' && (
          <p class="lost-banner" role="alert">
            <Icon name="warning" />
            <span>
              <strong>Connection lost.</strong> What you see may be out of date. Reconnecting…
            </span>
          </p>
        )}
      </header>
      <main ref={main} tabIndex={-1} class="view" data-connection={connection}>
        <Channels>
          <View key={place} {...route} />
        </Channels>
      </main>
    </GatewayContext.Provider>
  )
}

function View({ view, sessionId, item }: Route): VNode {
  switch (view) {
    case '':
      return <Overview />
    case 'loop':
      return <LoopPage sessionId={sessionId} item={item || 'default'} />
    case 'chains':
      return <ChainsView />
    case 'chain':
      return <ChainView sessionId={sessionId} chainId={item} />
    case 'sessions':
      return <SessionsView />
    case 'session':
      return <SessionView sessionId={sessionId} />
    default:
      return <Missing title="No such page">Check the address.</Missing>
  }
}

/** A hidden tab hangs up: a browser has six connections to a host, for all of its tabs together. */
function useConnection(feed: Feed): Connection {
  const [connection, setConnection] = useState<Connection>('connecting')
  useEffect(() => {
    let following: AbortController | undefined
    function followIfVisible(): void {
      following?.abort()
      following = new AbortController()
      if (!document.hidden) feed.follow(setConnection, following.signal)
    }
    followIfVisible()
    document.addEventListener('visibilitychange', followIfVisible)
    return () => {
      document.removeEventListener('visibilitychange', followIfVisible)
      following?.abort()
    }
  }, [feed])
  return connection
}
