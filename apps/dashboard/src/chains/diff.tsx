import type { GoalDiff } from '@loopgate/middleware/responses'
import type { ComponentChild, VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { Button } from '../ui/button.tsx'
import { count, whole } from '../ui/format.ts'
import { saveAs } from '../ui/save-as.ts'
import { Visible } from '../ui/visible.tsx'

// A patch may have 2 MB. Only what was opened is laid out, a part at a time.
const FILES_AT_ONCE = 100
const LINES_AT_ONCE = 500
const LONGEST_LINE = 1000
/** A patch of up to this many characters is shown open. */
const SMALL_PATCH = 30_000

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' }

/** Lines of git's header that only repeat the file's name, or give its hashes. */
const NAME_LINES = /\nindex .*\n--- .*\n\+\+\+ .*(\n@@)/

export function Diff({ diff, fileName }: { diff: GoalDiff; fileName: string }): VNode {
  const { patch, isCut, command } = diff
  const [limit, setLimit] = useState(FILES_AT_ONCE)
  // No line of a file's own can look like this: each has a sign or a space before it.
  const files = useMemo(() => (patch ? patch.split(/\n(?=diff --git )/) : []), [patch])
  return (
    <>
      {files.length === 0 && <p class="nothing">No file has changed.</p>}
      {files.slice(0, limit).map((text, place) => (
        <FileDiff key={place} text={text} startsOpen={patch.length <= SMALL_PATCH} />
      ))}
      <footer>
        {files.length > limit && (
          <Button onClick={() => setLimit(limit + FILES_AT_ONCE)}>
            {`Show more files (${whole(files.length - limit)} left)`}
          </Button>
        )}
        {patch && !isCut && <Button onClick={() => saveAs(fileName, patch)}>Save patch</Button>}
        <span class="hint">
          {isCut && 'The diff is over 2 MB, and this is its start. '}
          In the workspace’s folder, <code>{command}</code> shows all of it.
        </span>
      </footer>
    </>
  )
}

function FileDiff({ text, startsOpen }: { text: string; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen)
  const [header = ''] = text.split('\n', 1)
  const name = header.replace('diff --git ', '').replace(/^a\/(.+) b\/\1$/, '$1')
  return (
    <details
      class="file-diff"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <code>
          <Visible text={name} />
        </code>
      </summary>
      {isOpen && <Lines text={text} />}
    </details>
  )
}

function Lines({ text }: { text: string }): VNode {
  const [limit, setLimit] = useState(LINES_AT_ONCE)
  const lines = useMemo(
    () => text.replace(NAME_LINES, '$1').replace(/\n$/, '').split('\n').slice(1),
    [text],
  )
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'))
  const kindOf = (line: string, place: number): string | undefined =>
    firstHunk < 0 || place < firstHunk ? 'muted' : KINDS[line.charAt(0)]
  return (
    <>
      <pre>
        {lines.slice(0, limit).map((line, place) => (
          <div key={place} class={kindOf(line, place)}>
            {shown(line.slice(0, LONGEST_LINE).replace(/\r$/, ''))}
            {line.length > LONGEST_LINE && (
              <span class="muted">… {count(line.length - LONGEST_LINE, 'more character')}</span>
            )}
          </div>
        ))}
      </pre>
      {lines.length > limit && (
        <Button look="quiet" onClick={() => setLimit(limit + LINES_AT_ONCE)}>
          {`Show more lines (${whole(lines.length - limit)} left)`}
        </Button>
      )}
    </>
  )
}

/** Code must not hide characters from its reviewer. Tabs are only indentation. */
function shown(line: string): ComponentChild[] {
  return line
    .split(/(\t+)/)
    .map((part, place) => (place % 2 === 1 ? part : <Visible key={place} text={part} />))
}
