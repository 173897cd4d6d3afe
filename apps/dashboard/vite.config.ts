import { defineConfig } from 'vite'

export default defineConfig({
  // Relative, so that the page also works below a reverse proxy's path.
  base: './',
  build: {
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: 'LICENSES.txt' },
    // Fixed names: turbo restores a cached build over the last one, and hashed files would pile up.
    rolldownOptions: { output: { entryFileNames: 'app.js', assetFileNames: '[name][extname]' } },
  },
})
