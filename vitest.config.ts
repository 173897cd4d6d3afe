import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{packages,apps}/*/src/**/*.test.{ts,tsx}', 'test/**/*.test.ts'],
    // The default spares a core, which on two leaves one worker; most tests wait on a server anyway.
    maxWorkers: '100%',
    // These only catch a hang: no test asserts on elapsed time.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
