import { cliReference } from './cli.ts'
import { httpReference } from './http.ts'
import { metricsReference } from './metrics.ts'
import { optionsReference } from './options.ts'
import { replyRulesReference } from './reply-rules.ts'
import { envExample, settingsReference } from './settings.ts'

/** Each file that `npm run docs` writes, by its path in the checkout. A test fails if one is stale. */
export const PAGES: Record<string, () => string | Promise<string>> = {
  'docs/reference/settings.md': settingsReference,
  'docs/reference/options.md': optionsReference,
  'docs/reference/cli.md': cliReference,
  'docs/reference/http.md': httpReference,
  'docs/reference/metrics.md': metricsReference,
  'docs/reference/reply-rules.md': replyRulesReference,
  '.env.example': envExample,
}
