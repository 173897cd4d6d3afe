import { gatewayAnswer } from './gateway.ts'
import { generatedFrom, page, table } from './markdown.ts'

export async function metricsReference(): Promise<string> {
  const text = await gatewayAnswer('/metrics')
  const metrics = text.matchAll(/^# HELP (\w+) (.+)\n# TYPE \1 (\w+)\n(?:\1\{(.+)\})?/gm)
  const rows = [...metrics].map(([, name, help = '', type = '', labels = '']) => [
    `\`${name}\``,
    type,
    [...labels.matchAll(/(\w+)=/g)].map(([, label]) => `\`${label}\``).join(', '),
    help,
  ])
  return page([
    generatedFrom('packages/middleware/src/gateway/metrics.ts'),
    '# Metrics',
    "`GET /metrics` needs the operator's token. Scrape each worker, because a metric counts one process unless it says otherwise.",
    table(['Metric', 'Type', 'Labels', 'Meaning'], rows),
  ])
}
