import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{packages,apps}/*/src/**/*.test.{ts,tsx}', 'test/**/*.test.ts'],
    // These only catch a hang: no test asserts on elapsed time.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
