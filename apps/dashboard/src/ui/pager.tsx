import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import type { Live } from '../gateway/use-live.ts'
import { useHistoryState } from '../shell/routes.ts'
import { Button } from './button.tsx'

export interface Paging {
  cursor?: string
  /** The cursors that led here; empty on the first page. */
  trail: string[]
  setTrail(trail: string[]): void
}

export function usePaging(name: string): Paging {
  const [trail, setTrail] = useHistoryState<string[]>(`${name}Pages`, [])
  return { cursor: trail.at(-1), trail, setTrail }
}

interface Props {
  /** What is paged, in the plural. */
  name: string
  paging: Paging
  page: Live<{ next: string | null }>
  isNewestFirst?: boolean
}

/** Every button shows on every page, so that none moves under the pointer. */
export function Pager({ name, paging, page, isNewestFirst }: Props): VNode | null {
  const { trail } = paging
  const nav = useRef<HTMLElement>(null)
  const next = page.data?.next
  if (!next && trail.length === 0) return null

  function turnTo(pages: string[]): void {
    paging.setTrail(pages)
    showTop(nav.current?.closest('section'))
  }

  return (
    <nav ref={nav} class="pager" aria-label={`Pages of ${name}`}>
      <span class="muted">Page {trail.length + 1}</span>
      <Button isOff={trail.length === 0} onClick={() => turnTo([])}>
        {isNewestFirst ? 'Newest' : 'First'}
      </Button>
      <Button isOff={trail.length === 0} onClick={() => turnTo(trail.slice(0, -1))}>
        {isNewestFirst ? 'Newer' : 'Previous'}
      </Button>
      <Button isOff={!next || page.isBehind} onClick={() => next && turnTo([...trail, next])}>
        {isNewestFirst ? 'Older' : 'Next'}
      </Button>
    </nav>
  )
}

/** Scrolls only if the top is above the window or under the top bar. */
function showTop(list: Element | null | undefined): void {
  const covered = Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop)
  if (list && list.getBoundingClientRect().top < covered) list.scrollIntoView()
}
