import { useEffect, useState } from 'preact/hooks'

export type Markdown = Pick<typeof import('./markdown.tsx'), 'renderMarkdown'>

/** The parser is fetched with the first reply. Until it has come, replies show as plain text. */
export function useMarkdown(replies: number): Markdown | undefined {
  const [markdown, setMarkdown] = useState<Markdown | undefined>(undefined)
  useEffect(() => {
    if (markdown || replies === 0) return
    import('./markdown.tsx').then(
      ({ renderMarkdown }) => setMarkdown({ renderMarkdown }),
      () => {},
    )
  }, [replies])
  return markdown
}
