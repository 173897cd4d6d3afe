import { type Logger, messageOf, SECOND, sleep, systemClock } from '@loopgate/engine'
import { setGlobalErrorHandler } from '@opentelemetry/core'
import * as resources from '@opentelemetry/resources'
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node'
import { version } from '../../../../package.json' with { type: 'json' }
import type { Tracing } from '../settings/tracing.ts'

/** A collector that is down must not hold up a stop. */
const FLUSH_MS = 2 * SECOND

const EXPORTERS = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
  grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
}

/** Sends the engine's and the agent's spans over OTLP. The result sends the last ones. */
export async function startTracing(tracing: Tracing, logger: Logger): Promise<() => Promise<void>> {
  // The SDK reads only the process's own variables, and these may have come from .env.
  Object.assign(process.env, tracing.variables)
  const report = (error: unknown): void =>
    logger.warn(
      { cause: messageOf(error) },
      'Traces could not be sent. Check OTEL_EXPORTER_OTLP_ENDPOINT and the collector.',
    )
  setGlobalErrorHandler(report)

  const { OTLPTraceExporter } = await EXPORTERS[tracing.protocol]()
  const service = { 'service.name': 'loopgate', 'service.version': version }
  const provider = new NodeTracerProvider({
    resource: resources
      .defaultResource()
      .merge(resources.resourceFromAttributes(service))
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  })
  provider.register()
  return () => Promise.race([provider.shutdown().catch(report), sleep(systemClock, FLUSH_MS)])
}
