import type { RefObject } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { DRAFT, recall, store } from '../shell/storage.ts'

// What was typed and not yet sent. It outlives a closed dialog, a change of view and a reload.

export function readDraft<T>(name: string): T | undefined {
  return JSON.parse(recall(`${DRAFT}${name}`) ?? 'null') ?? undefined
}

export function writeDraft(name: string, draft: unknown): void {
  store(`${DRAFT}${name}`, JSON.stringify(draft))
}

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement
type Changes = Record<string, string | boolean>

export interface FormDraft {
  /** For a form whose fields have names and keep their own values. */
  ref: RefObject<HTMLFormElement | null>
  /** Call it once the form has been accepted. */
  discard(): void
}

/** Only fields that the user changed are kept, so the others follow their defaults. Without a name, none is. */
export function useFormDraft(name: string | undefined): FormDraft {
  const ref = useRef<HTMLFormElement>(null)
  useLayoutEffect(() => {
    const form = ref.current
    if (!form || name === undefined) return
    for (const [field, value] of Object.entries(readDraft<Changes>(name) ?? {})) {
      const control = form.elements.namedItem(field)
      if (!(control instanceof Element)) continue
      Object.assign(control, typeof value === 'boolean' ? { checked: value } : { value })
      // A kept value must not act from inside a closed section.
      if (value) control.closest('details')?.setAttribute('open', '')
    }
    const keep = ({ target }: Event): void => {
      const control = target as Control
      const isBox = control instanceof HTMLInputElement && control.type === 'checkbox'
      const value = isBox ? control.checked : control.value
      writeDraft(name, { ...readDraft<Changes>(name), [control.name]: value })
    }
    form.addEventListener('input', keep)
    return () => form.removeEventListener('input', keep)
  }, [name])
  return { ref, discard: () => name !== undefined && writeDraft(name, undefined) }
}
