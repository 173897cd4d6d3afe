import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { now } from '../gateway/clock.ts'
import { span } from './format.ts'

const TIME = { hour: 'numeric', minute: '2-digit', second: '2-digit' } as const
const todayFormat = new Intl.DateTimeFormat(undefined, TIME)
const otherDayFormat = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  ...TIME,
})
const fullFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'long' })

/** In the browser's zone, with the day unless it is today and `isDated` is not set. */
export function Time({ at, isDated }: { at: string | number; isDated?: boolean }): VNode {
  const date = new Date(at)
  const isToday = date.toDateString() === new Date(now()).toDateString()
  return (
    <time dateTime={date.toISOString()} title={fullFormat.format(date)}>
      {(isToday && !isDated ? todayFormat : otherDayFormat).format(date)}
    </time>
  )
}

export function Countdown({ to }: { to: string }): VNode {
  const [, setBeat] = useState(0)
  const leftMs = Date.parse(to) - now()
  useEffect(() => {
    if (leftMs <= 0) return
    const timer = setTimeout(() => setBeat((beat) => beat + 1), leftMs % 1000 || 1000)
    return () => clearTimeout(timer)
  })
  return (
    <time dateTime={to} title={fullFormat.format(new Date(to))}>
      {leftMs > 0 ? `in ${span(leftMs)}` : 'now'}
    </time>
  )
}
