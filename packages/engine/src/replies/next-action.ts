export function readNextAction(text: string): { action?: string; rule: string; why: string } {
  const last = text.trim().slice(-2000).split('\n').at(-1)?.replaceAll('*', '') ?? ''
  const action = /(?:next action|next step|下一步)[:：](.+)/i.exec(last)?.[1]?.trim().slice(0, 500)
  if (!action || /^none|^nothing|\byou\b|[?？]$/i.test(action)) {
    return { rule: 'no-step', why: 'the reply states no next step' }
  }
  return { action, rule: 'label', why: 'the reply labels a next step' }
}
