import type { VNode } from 'preact'
import { Button } from './button.tsx'
import { useToast } from './toasts.tsx'

export function CopyButton({ label, text }: { label: string; text: string }): VNode {
  const toast = useToast()
  const onClick = (): Promise<void> =>
    copy(text).then(
      () => toast({ text: 'Copied.' }),
      () => toast({ text: 'The browser refused to copy. Select the text instead.', isError: true }),
    )
  return <Button onClick={onClick}>{label}</Button>
}

async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text)
  // A page on plain HTTP, as on a home network, has only the older way.
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text)
    event.preventDefault()
  }
  document.addEventListener('copy', fill)
  const isCopied = document.execCommand('copy')
  document.removeEventListener('copy', fill)
  if (!isCopied) throw new Error('not copied')
}
