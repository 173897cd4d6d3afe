import type { VNode } from 'preact'

const PATHS = {
  plus: 'M8 3v10M3 8h10',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  resume: 'M5 3.2v9.6L12.6 8z',
  run: 'M9 1.8 3.5 9H8l-1 5.2L12.5 7H8z',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3 8.5 6.5 12 13 4.5',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4l3.1 3.1',
  send: 'M8 13V3M3.5 7.5 8 3l4.5 4.5',
  warning: 'M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.1',
  theme: 'M13.5 9.6A5.8 5.8 0 0 1 6.4 2.5a5.8 5.8 0 1 0 7.1 7.1z',
  signOut: 'M6.5 2.5H3v11h3.5M10.5 5l3 3-3 3M13.5 8h-7',
  loop: 'M13.4 9A5.5 5.5 0 1 1 12.6 5M13 2v3.3H9.7',
  chain: 'M3 4l4 4-4 4M9 4l4 4-4 4',
  source: 'M5.5 4 1.5 8l4 4M10.5 4l4 4-4 4',
  erase: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9',
  chat: 'M2.5 3h11v8H7l-3 2.5V11H2.5z',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
