import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useId } from 'preact/hooks'
import type { Live } from '../gateway/use-live.ts'
import { links } from '../shell/routes.ts'
import { Icon, type IconName } from './icon.tsx'

interface Titled {
  title: string
  children?: ComponentChildren
}

/** A view's title, which is also the tab's. The children are its actions. */
export function Heading({ title, below, children }: Titled & { below?: VNode }): VNode {
  useEffect(() => {
    document.title = `${title} · Loopgate`
  }, [title])
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {below}
      </div>
      <div class="actions">{children}</div>
    </div>
  )
}

export function Panel(props: Titled & { tools?: ComponentChildren; kind?: string }): VNode {
  const id = useId()
  return (
    <section class={`card panel ${props.kind ?? ''}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  )
}

export function Problem({ text }: { text?: string }): VNode | null {
  if (!text) return null
  return (
    <p class="problem" role="alert">
      <Icon name="warning" />
      <span>{text}</span>
    </p>
  )
}

/** What stands in for data that has not come, or above data that could not be renewed. */
export function Progress({ of: { data, error } }: { of: Live<unknown> }): VNode | null {
  if (error) {
    return (
      <div class={data ? 'failure renewing' : 'failure'}>
        <Problem text={error} />
      </div>
    )
  }
  return data ? null : <p class="loading">Loading…</p>
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children}
    </div>
  )
}

export function Missing({ title, children }: Titled): VNode {
  return (
    <>
      <Heading title={title} />
      <p class="muted">
        {children} <a href={links.overview}>Go to the overview</a>
      </p>
    </>
  )
}

export function Fact({ title, children }: Titled): VNode {
  return (
    <div>
      <dt>{title}</dt>
      <dd>{children}</dd>
    </div>
  )
}
