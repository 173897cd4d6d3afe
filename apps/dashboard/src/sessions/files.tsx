import type { Message } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { messageOf } from '../gateway/api.ts'
import { useGateway } from '../gateway/context.ts'
import { Button } from '../ui/button.tsx'
import { Problem } from '../ui/panel.tsx'
import { saveAs } from '../ui/save-as.ts'
import { ImagePreview } from './image-preview.tsx'

type FileRef = NonNullable<Message['files']>[number]

/** The gateway reads the type from the bytes. SVG is left out: it is a document. */
const PREVIEWED = /^image\/(png|jpeg|gif|webp)$/

/** A message's files. They are saved, and never opened in this page. */
export function Files({ files, sessionId }: { files: FileRef[]; sessionId: string }): VNode {
  const { api } = useGateway()
  const [problem, setProblem] = useState<string | undefined>(undefined)

  async function load({ id: fileId }: FileRef): Promise<Blob> {
    const response = await api.sessions[':sessionId'].files[':fileId'].$get({
      param: { sessionId, fileId },
    })
    return response.blob()
  }

  async function save(file: FileRef): Promise<void> {
    saveAs(file.name, await load(file))
    setProblem(undefined)
  }

  return (
    <div class="files">
      {files.map((file) => (
        <div key={file.id} class="file">
          {PREVIEWED.test(file.mediaType) && (
            <ImagePreview name={file.name} load={() => load(file)} />
          )}
          <Button onClick={() => save(file).catch((error) => setProblem(messageOf(error)))}>
            {`Save ${file.name} (${Math.ceil(file.size / 1000)} kB)`}
          </Button>
        </div>
      ))}
      <Problem text={problem} />
    </div>
  )
}
