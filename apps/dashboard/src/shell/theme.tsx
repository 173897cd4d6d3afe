import type { VNode } from 'preact'
import { Button } from '../ui/button.tsx'
import { recall, store } from './storage.ts'

export function applyTheme(theme = recall('loopgate.theme')): void {
  document.documentElement.dataset.theme = theme ?? 'system'
}

/** Switching back to what the system shows follows the system again. */
function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'
  const other = system === 'dark' ? 'light' : 'dark'
  const chosen = document.documentElement.dataset.theme === other ? undefined : other
  store('loopgate.theme', chosen)
  applyTheme(chosen)
}

export function ThemeButton(): VNode {
  return <Button look="quiet" icon="theme" label="Switch light and dark" onClick={switchTheme} />
}
