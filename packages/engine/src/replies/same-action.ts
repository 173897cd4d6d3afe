const letters = (action: string): string => action.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')

export function isSameAction(a: string, b: string): boolean {
  return letters(a) === letters(b)
}
