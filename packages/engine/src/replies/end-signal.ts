const KEYWORD = /\b(?:LOOP_TERMINATE|WORK_COMPLETE|DONE)\b/i
const ALONE = /^\W*(?:LOOP_TERMINATE|WORK_COMPLETE|DONE)\W*$/i

export function readEndSignal(
  text: string,
  mode: 'signal' | 'anywhere' | 'off',
): { ends: boolean; rule: string } {
  if (mode === 'off') return { ends: false, rule: 'off' }
  if (!KEYWORD.test(text)) return { ends: false, rule: 'no-keyword' }
  if (mode === 'anywhere') return { ends: true, rule: 'anywhere' }
  const ends = ALONE.test(text.trim().split('\n').at(-1) ?? '')
  return { ends, rule: ends ? 'alone' : 'mention' }
}
