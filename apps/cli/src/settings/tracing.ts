import type { Variables } from './env-file.ts'
import * as forms from './forms.ts'
import type { Reader } from './reader.ts'

export interface Tracing {
  protocol: 'http/protobuf' | 'http/json' | 'grpc'
  /** Every `OTEL_*` variable, for the SDK to read. */
  variables: Variables
}

const protocols = forms.oneOf('http/protobuf', 'http/json', 'grpc')

/** On once an OTLP endpoint or exporter is named. */
export function readTracing(reader: Reader): Tracing | undefined {
  const all = reader.environment.variables
  const exporters = all.OTEL_TRACES_EXPORTER?.toLowerCase().split(/\s*,\s*/)
  if (all.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || exporters?.includes('none')) {
    return undefined
  }
  if (exporters && !exporters.includes('otlp')) {
    reader.warnings.push('Tracing is off: OTEL_TRACES_EXPORTER names no "otlp", the only exporter.')
    return undefined
  }
  const nameOf = (option: string): string =>
    reader.has(`OTEL_EXPORTER_OTLP_TRACES_${option}`)
      ? `OTEL_EXPORTER_OTLP_TRACES_${option}`
      : `OTEL_EXPORTER_OTLP_${option}`
  if (!exporters && !reader.has(nameOf('ENDPOINT'))) return undefined

  const protocol = reader.get(nameOf('PROTOCOL'), protocols) ?? 'http/protobuf'
  // The SDK would fall back to its default address in silence. gRPC also takes a bare host:port.
  if (protocol !== 'grpc') reader.get(nameOf('ENDPOINT'), forms.url('http://localhost:4318'))
  const variables = Object.entries(all).filter(([name]) => name.startsWith('OTEL_'))
  return { protocol, variables: Object.fromEntries(variables) }
}
