import { isIPv6 } from 'node:net'
import type { Environment } from './environment.ts'
import * as forms from './forms.ts'
import type { Table, ValuesOf } from './setting.ts'

const DEFAULT_HOST = '127.0.0.1'
export const DEFAULT_PORT = 8787

/** Apart from table.ts, so that a command that only calls the gateway loads none of its code. */
export const CONNECTION = {
  LOOPGATE_HOME: {
    form: forms.line('a folder'),
    default: '~/.loopgate',
    about: 'the folder for [the database, tokens and logs](../operating.md#the-home)',
  },
  LOOPGATE_HOST: {
    form: forms.host,
    default: DEFAULT_HOST,
    about: '`0.0.0.0` for every interface. The gateway speaks plain HTTP, so put TLS in front',
  },
  LOOPGATE_PORT: { form: forms.port, default: `${DEFAULT_PORT}`, about: '`0` takes any free port' },
  LOOPGATE_TOKEN: {
    form: forms.key,
    secret: true,
    unset: 'made at the first start',
    about: "the operator's token, which opens every route",
  },
} satisfies Table

/** What both the gateway and the commands that call it need. */
export interface Connection {
  home: string
  host: string
  port?: number
  token?: string
}

export function connectionFrom(
  values: ValuesOf<typeof CONNECTION>,
  { home }: Environment,
): Connection {
  const { LOOPGATE_HOST: host = DEFAULT_HOST, LOOPGATE_PORT: port, LOOPGATE_TOKEN: token } = values
  return { home, host, port, token }
}

/** An address that can be opened: a gateway on every interface is also on loopback. */
export function addressOf(host: string, port: number): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`
}
