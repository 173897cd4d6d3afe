import type { ComponentChildren, VNode } from 'preact'
import { Icon, type IconName } from './icon.tsx'

export interface ButtonProps {
  look?: 'plain' | 'primary' | 'danger' | 'quiet'
  type?: 'button' | 'submit'
  icon?: IconName
  /** Names a button that shows only its icon. */
  label?: string
  /** Unlike `disabled`, this keeps the keyboard's place. */
  isOff?: boolean
  onClick?(): void
  children?: ComponentChildren
}

export function Button(props: ButtonProps): VNode {
  const { look = 'plain', type = 'button', icon, label, isOff, onClick, children } = props
  return (
    <button
      type={type}
      class={`button ${look}${children ? '' : ' icon-only'}`}
      aria-label={label}
      title={label}
      aria-disabled={isOff}
      onClick={(event) => (isOff ? event.preventDefault() : onClick?.())}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  )
}
