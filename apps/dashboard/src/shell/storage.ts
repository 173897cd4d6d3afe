export const DRAFT = 'loopgate.draft.'

export type Stored = 'loopgate.token' | 'loopgate.theme' | `${typeof DRAFT}${string}`

// A browser that blocks site data throws on any use of storage. The page then works until a reload.

export function recall(name: Stored): string | undefined {
  try {
    return localStorage.getItem(name) ?? undefined
  } catch {
    return undefined
  }
}

export function store(name: Stored, value: string | undefined): void {
  try {
    if (value === undefined) localStorage.removeItem(name)
    else localStorage.setItem(name, value)
  } catch {}
}

export function draftNames(): string[] {
  try {
    return Object.keys(localStorage)
      .filter((name) => name.startsWith(DRAFT))
      .map((name) => name.slice(DRAFT.length))
  } catch {
    return []
  }
}

export function dropDrafts(): void {
  for (const name of draftNames()) store(`${DRAFT}${name}`, undefined)
}
