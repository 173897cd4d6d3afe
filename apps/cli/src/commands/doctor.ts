import { existsSync } from 'node:fs'
import { checkMcp, checkModel, createModel } from '@loopgate/agent'
import { checkStore, messageOf } from '@loopgate/engine'
import { type Client, connect } from '../client.ts'
import { readMcpServers } from '../gateway/agent.ts'
import { listen } from '../gateway/listen.ts'
import { readEnvironment } from '../settings/environment.ts'
import { filesIn, keepToken, makeHome } from '../settings/home.ts'
import { redact } from '../settings/secrets.ts'
import { readSettings, type Settings, secretsOf } from '../settings/settings.ts'
import { inert } from '../terminal/inert.ts'

interface Finding {
  state: 'ok' | 'warn' | 'FAIL'
  subject: string
  message: string
}

export async function doctor(): Promise<void> {
  let settings: Settings
  try {
    settings = readSettings(readEnvironment())
  } catch (error) {
    for (const message of messageOf(error).split('\n')) {
      print({ state: 'FAIL', subject: 'settings', message }, [])
    }
    console.log('Fix the settings, then run it again for the other checks.')
    process.exitCode = 1
    return
  }

  // They run together and print in order.
  const checks = [
    check('settings', async () => 'all valid'),
    settings.warnings.map((message): Finding => ({ state: 'warn', subject: 'settings', message })),
    check('home', async () => homeOf(settings)),
    check('database', () => checkStore(settings.database)),
    check('gateway', () => gatewayOf(settings)),
    check('model', () => modelOf(settings)),
    check('telegram', () => telegramOf(settings)),
    check('discord', () => discordOf(settings)),
    mcpOf(settings).catch((error) => failed('mcp', error)),
  ]
  for (const pending of checks) {
    for (const finding of await pending) {
      print(finding, secretsOf(settings))
      if (finding.state === 'FAIL') process.exitCode = 1
    }
  }
}

function print({ state, subject, message }: Finding, secrets: string[]): void {
  console.log(inert(redact(`${state.padEnd(4)}  ${subject.padEnd(8)}  ${message}`, secrets)))
}

function check(subject: string, run: () => Promise<string>): Promise<Finding[]> {
  return run().then(
    (message) => [{ state: 'ok', subject, message }],
    (error) => failed(subject, error),
  )
}

function failed(subject: string, error: unknown): Finding[] {
  return [{ state: 'FAIL', subject, message: messageOf(error) }]
}

function passed(ok: boolean, message: string): string {
  if (!ok) throw new Error(message)
  return message
}

function homeOf({ home }: Settings): string {
  makeHome(home)
  const { token, chatToken } = filesIn(home)
  for (const path of [token, chatToken]) if (existsSync(path)) keepToken(path)
  return home
}

async function gatewayOf({ host, port }: Settings): Promise<string> {
  const client = await runningGateway().catch(() => undefined)
  if (client) {
    await client.json('/healthz')
    return `running at ${client.address}`
  }
  const server = await listen(host, port)
  server.close()
  return 'not running, and its port is free'
}

async function runningGateway(): Promise<Client> {
  const client = connect()
  await client.json('/openapi.json')
  return client
}

async function modelOf({ model }: Settings): Promise<string> {
  if (!model) return 'none: reminder mode. For an agent, set LOOPGATE_MODEL and LOOPGATE_MODEL_URL.'
  const { ok, message } = await checkModel(createModel(model))
  return passed(ok, message)
}

async function telegramOf({ telegram }: Settings): Promise<string> {
  if (!telegram) return 'off: no TELEGRAM_BOT_TOKEN'
  const { ok, detail } = await (await import('@loopgate/telegram-bot')).checkTelegram(telegram)
  return passed(ok, detail)
}

async function discordOf({ discord }: Settings): Promise<string> {
  if (!discord) return 'off: no DISCORD_BOT_TOKEN'
  return (await import('@loopgate/discord-bot')).checkDiscord(discord)
}

async function mcpOf(settings: Settings): Promise<Finding[]> {
  const servers = await checkMcp(await readMcpServers(settings))
  if (servers.length === 0) {
    return [{ state: 'ok', subject: 'mcp', message: `no servers in ${filesIn(settings.home).mcp}` }]
  }
  return servers.map(({ ok, name, message }) => ({
    state: ok ? 'ok' : 'FAIL',
    subject: 'mcp',
    message: `${name}: ${message}`,
  }))
}
