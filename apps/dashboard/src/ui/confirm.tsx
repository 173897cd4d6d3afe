import type { ComponentChildren, VNode } from 'preact'
import { Button } from './button.tsx'
import { Dialog } from './dialog.tsx'

interface Props {
  title: string
  /** The text of what would be lost. */
  subject?: string
  keepLabel: string
  confirmLabel: string
  onConfirm(): void
  /** Called after either answer. */
  onClose(): void
  /** What else follows from it. */
  children?: ComponentChildren
}

/** Asks before something that cannot be undone. The safe answer has the focus. */
export function Confirm(props: Props): VNode {
  const { title, subject, keepLabel, confirmLabel, onConfirm, onClose, children } = props
  function confirm(): void {
    onClose()
    onConfirm()
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <p class="quote">
        <span class="clamped">{subject}</span>
      </p>
      {children && <p class="muted">{children}</p>}
      <footer>
        <Button onClick={onClose}>{keepLabel}</Button>
        <Button look="danger" onClick={confirm}>
          {confirmLabel}
        </Button>
      </footer>
    </Dialog>
  )
}
