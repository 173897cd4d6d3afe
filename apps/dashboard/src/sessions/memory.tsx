import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { json } from '../gateway/api.ts'
import { useAction } from '../gateway/use-action.ts'
import { useLive } from '../gateway/use-live.ts'
import { Button } from '../ui/button.tsx'
import { Confirm } from '../ui/confirm.tsx'
import { Panel, Problem, Progress } from '../ui/panel.tsx'

const CHANGED = 'The memory has changed since you began to edit. It now reads as above.'

/** Each write names the text that it replaces, so the gateway refuses one from a stale page. */
export function Memory({ sessionId }: { sessionId: string }): VNode {
  const param = { sessionId }
  const { act, isBusy } = useAction()
  const [edit, setEdit] = useState<{ text: string; previous: string } | undefined>(undefined)
  const [toClear, setToClear] = useState<string | undefined>(undefined)
  const memory = useLive({
    key: [sessionId],
    load: (api) => json(api.sessions[':sessionId'].memory.$get({ param })),
    isChangedBy: (event) => event.type === 'message' && event.sessionId === sessionId,
  })
  const stored = memory.data?.text ?? ''
  const isStale = edit !== undefined && edit.previous !== stored
  // The Edit button goes when it is pressed, and the keyboard would lose its place.
  const box = useRef<HTMLTextAreaElement>(null)
  useLayoutEffect(() => box.current?.focus(), [edit === undefined])

  function save(text: string, previous: string): void {
    act(
      async (api) => {
        await json(api.sessions[':sessionId'].memory.$post({ param, json: { text, previous } }))
        setEdit(undefined)
      },
      text.trim() ? 'Memory saved.' : 'Memory cleared.',
    )
  }

  const tools = memory.data && !edit && (
    <div class="actions">
      {stored && (
        <Button look="quiet" onClick={() => setToClear(stored)}>
          Clear
        </Button>
      )}
      <Button look="quiet" onClick={() => setEdit({ text: stored, previous: stored })}>
        Edit
      </Button>
    </div>
  )
  return (
    <Panel title="Memory" kind="memory" tools={tools}>
      <Progress of={memory} />
      {memory.data && (!edit || isStale) && (
        <p class={stored ? 'prose notes' : 'nothing'} dir="auto">
          {stored || 'Empty. The agent gets these notes with every turn here.'}
        </p>
      )}
      {edit && (
        <div class="editor">
          {isStale && <Problem text={CHANGED} />}
          <textarea
            ref={box}
            aria-label="Notes"
            rows={6}
            value={edit.text}
            onInput={({ currentTarget }) => setEdit({ ...edit, text: currentTarget.value })}
          />
          <div class="actions">
            <Button
              look="primary"
              isOff={isBusy || isStale}
              onClick={() => save(edit.text, edit.previous)}
            >
              Save
            </Button>
            <Button onClick={() => setEdit(undefined)}>Cancel</Button>
            {isStale && (
              <Button isOff={isBusy} onClick={() => save(edit.text, stored)}>
                Replace it
              </Button>
            )}
          </div>
        </div>
      )}
      {toClear && (
        <Confirm
          title="Clear the memory?"
          subject={toClear}
          keepLabel="Keep memory"
          confirmLabel="Clear memory"
          onConfirm={() => save('', toClear)}
          onClose={() => setToClear(undefined)}
        />
      )}
    </Panel>
  )
}
