import { defineConfig } from 'tsdown'

const POSTGRES = /[\\/]store[\\/]postgres[\\/]/

// The engine and the middleware are bundled, and left out of package.json on purpose: npm looks up
// even the devDependencies of a plugin that OpenClaw installs, and no registry has those two.
export default defineConfig({
  entry: 'src/index.ts',
  platform: 'node',
  target: 'node20.19',
  fixedExtension: false,
  dts: false,
  logLevel: 'warn',
  deps: { onlyBundle: false },
  // The plugin only ever opens a libSQL file, so the engine never loads this store.
  plugins: [{ name: 'no-postgres', load: (id) => (POSTGRES.test(id) ? 'export {}' : null) }],
})
