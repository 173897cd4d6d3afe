import type { FunctionComponent, VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { Progress } from './panel.tsx'

const NOT_LOADED = 'This part of the page could not be loaded. Reload to try again.'

/** A component whose code is fetched when it is first shown, which keeps the first load small. */
export function onDemand<Props extends object>(
  load: () => Promise<FunctionComponent<Props>>,
): (props: Props) => VNode {
  let Loaded: FunctionComponent<Props> | undefined
  return function OnDemand(props) {
    const [state, setState] = useState<{ error?: string }>({})
    useEffect(() => {
      if (Loaded) return
      load().then(
        (component) => {
          Loaded = component
          setState({})
        },
        () => setState({ error: NOT_LOADED }),
      )
    }, [])
    return Loaded ? <Loaded {...props} /> : <Progress of={{ ...state, isBehind: false }} />
  }
}
