import { isIPv6 } from 'node:net'
import * as forms from './forms.ts'
import type { Reader } from './reader.ts'

export const DEFAULT_PORT = 8787

/** What both the gateway and the commands that call it need. */
export interface Connection {
  home: string
  host: string
  port?: number
  token?: string
}

export function readConnection(reader: Reader): Connection {
  reader.names.add('LOOPGATE_HOME')
  return {
    home: reader.environment.home,
    host: reader.get('LOOPGATE_HOST', forms.host) ?? '127.0.0.1',
    port: reader.get('LOOPGATE_PORT', forms.port),
    token: reader.get('LOOPGATE_TOKEN', forms.key),
  }
}

/** An address that can be opened: a gateway on every interface is also on loopback. */
export function addressOf(host: string, port: number): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`
}
