import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createEngine, openStore } from '../../packages/engine/src/index.ts'
import { createGateway } from '../../packages/middleware/src/index.ts'

const TOKEN = 'docs'

/** What a new gateway answers at this path. It opens no port. */
export async function gatewayAnswer(path: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'loopgate-docs-'))
  const agent = { run: () => Promise.reject(new Error('The docs run no turn.')) }
  const engine = createEngine({ store: await openStore(join(folder, 'docs.db')), agent })
  try {
    await engine.start()
    const gateway = createGateway({
      engine,
      token: TOKEN,
      chatToken: 'chat',
      upstream: { unavailable: 'No model is set.' },
    })
    const response = await gateway.request(path, { headers: { authorization: `Bearer ${TOKEN}` } })
    if (!response.ok) throw new Error(`GET ${path} answered ${response.status}.`)
    return await response.text()
  } finally {
    await engine.stop()
    rmSync(folder, { recursive: true })
  }
}
