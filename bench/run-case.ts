// The child process of run.ts: runs one case and sends back its rows.
import type { Row } from './row.ts'

const { run }: { run(): Promise<Row[]> } = await import(String(process.argv[2]))
process.send?.(await run(), () => process.exit(0))
