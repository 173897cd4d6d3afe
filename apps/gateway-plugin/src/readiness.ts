import { version } from '../package.json'
import { type Settings, setCommand } from './config.ts'
import { type HostConfig, PLUGIN_ID, type PluginApi } from './openclaw/api.ts'
import { describeMissing } from './openclaw/sdk.ts'

/** What keeps turns from running on this host, each with the command that fixes it. */
export function hostProblems(api: PluginApi, config: HostConfig, missing: string[]): string[] {
  const problems: string[] = []
  if (config.plugins?.entries?.[PLUGIN_ID]?.hooks?.allowConversationAccess !== true) {
    const fix = setCommand('hooks.allowConversationAccess', 'true')
    problems.push(`OpenClaw does not let this plugin read the model's replies. Run: ${fix}`)
  }
  const lacking = [...missing]
  if (!api.agent?.events?.registerAgentEventSubscription) {
    lacking.push('agent.events.registerAgentEventSubscription')
  }
  if (lacking.length > 0) problems.push(describeMissing(lacking))
  return problems
}

/** What works less well on this host. */
export function hostWarnings(api: PluginApi, config: HostConfig): string[] {
  const warnings: string[] = []
  if (config.plugins?.entries?.[PLUGIN_ID]?.hooks?.allowPromptInjection === false) {
    const fix = setCommand('hooks.allowPromptInjection', 'true')
    warnings.push(`The model cannot be told to write "Next action:" lines. Run: ${fix}`)
  }
  if (!api.registerTool) warnings.push('This OpenClaw takes no tools. Run: openclaw update')
  if (!api.registerHttpRoute) warnings.push('This OpenClaw takes no routes. Run: openclaw update')
  return warnings
}

export function logBanner({ logger }: PluginApi, { rules, problems, warnings }: Settings): void {
  const { enabled, maxContinuations } = rules.outerLoop
  const lines = [
    `Outer Loop (Loopgate) v${version}`,
    `enabled=${enabled} maxContinuations=${maxContinuations}`,
    `runtime bridge visible at register=${problems.length === 0}`,
  ]
  for (const line of lines) logger.info(`[${PLUGIN_ID}] ${line}`)
  for (const line of [...problems, ...warnings]) logger.warn(`[${PLUGIN_ID}] ${line}`)
}
