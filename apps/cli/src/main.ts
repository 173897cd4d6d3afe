#!/usr/bin/env node
import { program } from './program.ts'
import { inert } from './terminal/inert.ts'
import { UsageError } from './usage-error.ts'

// A reader that has had enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await program.parseAsync()
} catch (error) {
  const message = inert(error instanceof Error ? error.message : String(error))
  const code = error instanceof UsageError ? 2 : 1
  process.stderr.write(`${message.replace(/^/gm, 'loopgate: ')}\n`, () => process.exit(code))
}
