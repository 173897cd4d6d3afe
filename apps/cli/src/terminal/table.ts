import stringWidth from 'string-width'
import { inert } from './inert.ts'

const LAST_COLUMN_CHARACTERS = 60

/** Aligned columns, one line a row. The last column is free text and may be cut short. */
export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, ...rows].map((row) =>
    row.map((cell) => inert(String(cell).replace(/\s+/g, ' '))),
  )
  const widths = head
    .slice(0, -1)
    .map((_, column) =>
      lines.reduce((widest, cells) => Math.max(widest, stringWidth(cells[column] ?? '')), 0),
    )
  const fit = (cell: string, width?: number): string =>
    width === undefined ? shorten(cell) : cell + ' '.repeat(width - stringWidth(cell))
  return lines
    .map((cells) => cells.map((cell, column) => fit(cell, widths[column])).join('  '))
    .join('\n')
}

function shorten(text: string): string {
  const characters = [...text]
  if (characters.length <= LAST_COLUMN_CHARACTERS) return text
  return `${characters.slice(0, LAST_COLUMN_CHARACTERS - 1).join('')}…`
}

/** `2026-03-01 09:00:00`, in this machine's zone. */
export function localTime(time: string | number): string {
  return new Date(time).toLocaleString('sv-SE')
}
