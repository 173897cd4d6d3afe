import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'

/** Runs of characters that would not show, or would reorder or pad what does. */
const UNSEEN = /((?:(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u

function nameOf(character: string): string {
  if (character === '\n') return '↵\n'
  const code = character.codePointAt(0) ?? 0
  return `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`
}

/** Every character of the text, in the order in which a program reads it. */
export function Visible({ text }: { text: string }): VNode {
  return useMemo(() => {
    // The pattern's group puts its matches at the odd places.
    const parts = text.split(UNSEEN).map((part, index) => {
      if (index % 2 === 0) return part
      const kind = /^\n+$/.test(part) ? 'line-break' : 'unseen'
      return (
        <mark key={index} class={kind}>
          {Array.from(part, nameOf).join('')}
        </mark>
      )
    })
    return <span class="visible">{parts}</span>
  }, [text])
}
