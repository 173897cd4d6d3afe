import { styleText } from 'node:util'
import type { Message } from '@loopgate/engine'
import { inert } from '../terminal/inert.ts'

/** A message as the chat prints it. What came unasked says when and why. */
export function format({ role, origin, text, at, loop }: Message): string {
  const body = inert(text)
  if (role === 'user') return styleText('dim', `> ${body}`)
  const shown = role === 'notice' ? styleText('cyan', body) : body
  if (origin === 'user') return shown
  const name = loop && loop !== 'default' ? ` ${inert(loop)}` : ''
  const time = new Date(at).toLocaleTimeString('sv-SE')
  return `${styleText('dim', `[${time} ${origin}${name}]`)} ${shown}`
}
