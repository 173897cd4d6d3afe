import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'

const LONGEST_SIDE_PX = 960

interface Props {
  name: string
  load(): Promise<Blob>
}

/** Only pixels reach the page, so the policy needs no `blob:` images. It loads once it is in view. */
export function ImagePreview({ name, load }: Props): VNode {
  const ref = useRef<HTMLCanvasElement>(null)
  const [hasFailed, setFailed] = useState(false)
  useEffect(() => {
    const canvas = ref.current
    if (!canvas) return
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return
      observer.disconnect()
      load()
        .then((blob) => draw(blob, canvas))
        .catch(() => setFailed(true))
    })
    observer.observe(canvas)
    return () => observer.disconnect()
  }, [])
  if (hasFailed) return <p class="hint">No preview of {name}.</p>
  return <canvas ref={ref} class="preview" role="img" aria-label={name} />
}

async function draw(blob: Blob, canvas: HTMLCanvasElement): Promise<void> {
  const image = await createImageBitmap(blob)
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(image.width, image.height))
  canvas.width = Math.ceil(image.width * scale)
  canvas.height = Math.ceil(image.height * scale)
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height)
  image.close()
}
