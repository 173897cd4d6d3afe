import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import { UsageError } from '../usage-error.ts'

/** A bound server with no handler yet. Rejects with the setting to change. */
export async function listen(host: string, port: number): Promise<Server> {
  const server = createServer()
  try {
    await once(server.listen(port, host), 'listening')
    return server
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'EADDRINUSE') {
      throw new Error(
        `Port ${port} on ${host} is already in use. Stop the program that has it, or set LOOPGATE_PORT to another.`,
      )
    }
    throw new UsageError(
      code === 'EACCES'
        ? `LOOPGATE_PORT is ${port}, which this user may not open. Set it to a port above 1023.`
        : `LOOPGATE_HOST is ${host}, which is not an address of this machine (${code}). Set it to 127.0.0.1, or to 0.0.0.0 for all.`,
    )
  }
}
