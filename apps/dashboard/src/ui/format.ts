const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const

const compactFormat = new Intl.NumberFormat('en', {
  notation: 'compact',
  maximumSignificantDigits: 3,
})

export const whole = new Intl.NumberFormat('en').format

export function compact(value: number): string {
  return compactFormat.format(value)
}

export function count(value: number, noun: string): string {
  return `${whole(value)} ${noun}${value === 1 ? '' : 's'}`
}

/** The two largest units: `4m 05s`. */
export function span(ms: number): string {
  const seconds = Math.max(Math.ceil(ms / 1000), 0)
  const index = UNITS.findIndex(([, size]) => seconds >= size)
  const [large, small] = [UNITS[index], UNITS[index + 1]]
  if (!large || !small) return `${seconds}s`
  const rest = String(Math.floor((seconds % large[1]) / small[1]))
  return `${Math.floor(seconds / large[1])}${large[0]} ${rest.padStart(2, '0')}${small[0]}`
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : span(ms)
}

/** A code or a clause as a sentence: `no_progress` is `No progress`. */
export function sentence(text: string): string {
  const words = /^\w+$/.test(text) ? text.replaceAll('_', ' ') : text
  return words.charAt(0).toUpperCase() + words.slice(1)
}
