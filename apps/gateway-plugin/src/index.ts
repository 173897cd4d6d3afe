import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { createEngine, openStore } from '@loopgate/engine'
import { PLUGIN_ID } from './openclaw/api.ts'
import { createPlugin } from './plugin.ts'

export default createPlugin({
  // OpenClaw lends its SDK to a plugin at run time, so it is no dependency of this package.
  importModule: (specifier) => import(specifier),
  async openEngine(options) {
    const folder = join(options.home, PLUGIN_ID)
    await mkdir(folder, { recursive: true, mode: 0o700 })
    return createEngine({ ...options, store: await openStore(join(folder, 'loopgate.db')) })
  },
})
