// Every setting. To add one, give it an entry, use it as `settings.values.NAME`, and run
// `npm run docs`, which writes docs/reference/settings.md and .env.example.
import { PROVIDERS, parseHost } from '@loopgate/agent'
import {
  DAY,
  type EngineOptions,
  isTimezone,
  parseBudget,
  parseDuration,
  SECOND,
} from '@loopgate/engine'
import { nameOptions } from '@loopgate/engine/ports/option-names'
import { HOOK_SECRET_PREFIX } from '@loopgate/engine/ports/variables'
import { settingsOf } from '../channels/channel.ts'
import { CHANNELS } from '../channels/index.ts'
import { agentCommand, agentFolder } from './acp.ts'
import { CONNECTION } from './connection.ts'
import { DATABASE } from './database.ts'
import * as forms from './forms.ts'
import { modelForms } from './model.ts'
import type { Form, Setting, Table, ValuesOf } from './setting.ts'
import { commandList } from './shell.ts'
import { TRACING } from './tracing.ts'
import { workspaceList } from './workspaces.ts'

const MODEL = {
  LOOPGATE_PROVIDER: {
    form: modelForms.provider,
    unset: 'any OpenAI-compatible server',
    example: 'ollama',
    option: 'provider',
    about: `one of \`${Object.keys(PROVIDERS).join('`, `')}\`. With \`anthropic\`, \`/v1\` answers only commands`,
  },
  LOOPGATE_MODEL: {
    form: modelForms.name,
    unset: 'reminder mode',
    example: 'llama3.2',
    option: 'model',
    about: "the model's name, as its server knows it",
  },
  LOOPGATE_MODEL_KEY: {
    form: forms.key,
    secret: true,
    option: 'key',
    about: "required by a hosted provider's own URL; a local server or a proxy may need none",
  },
  LOOPGATE_MODEL_URL: {
    form: modelForms.url,
    unset: "the provider's own",
    example: 'http://localhost:11434/v1',
    option: 'url',
    about:
      "required without a provider, and then ends in `/v1`. No server is guessed from a model's name",
  },
  LOOPGATE_MODEL_CONTEXT: {
    form: modelForms.context,
    unset: 'what the server says',
    option: 'context',
    about: "the model's context in tokens, 512 or more: `8192`, or `32k` for 32,000",
  },
  LOOPGATE_MODEL_PRICE: {
    form: modelForms.price,
    unset: 'from a bundled table',
    option: 'price',
    about:
      'US dollars for a million tokens in and out: `3/15`, or `0/0` for a free model. A cost that the server reports comes first',
  },
  LOOPGATE_FALLBACK_MODEL: {
    form: modelForms.name,
    option: 'fallback.model',
    about:
      'a [second model](../models.md#a-fallback-model) that takes over while the first is down, limited or out of credit',
  },
  LOOPGATE_FALLBACK_PROVIDER: {
    form: modelForms.provider,
    unset: "without a URL, the main model's server",
    option: 'fallback.provider',
    about: 'as `LOOPGATE_PROVIDER`',
  },
  LOOPGATE_FALLBACK_URL: {
    form: modelForms.url,
    unset: "the provider's own",
    option: 'fallback.url',
    about: 'as `LOOPGATE_MODEL_URL`',
  },
  LOOPGATE_FALLBACK_KEY: {
    form: forms.key,
    secret: true,
    unset: "on the main model's server, its key",
    option: 'fallback.key',
    about: 'as `LOOPGATE_MODEL_KEY`, which is never sent to another server',
  },
  LOOPGATE_FALLBACK_CONTEXT: {
    form: modelForms.context,
    unset: 'what the server says',
    option: 'fallback.context',
    about: 'as `LOOPGATE_MODEL_CONTEXT`',
  },
  LOOPGATE_FALLBACK_PRICE: {
    form: modelForms.price,
    unset: 'from a bundled table',
    option: 'fallback.price',
    about: 'as `LOOPGATE_MODEL_PRICE`',
  },
  LOOPGATE_TRANSCRIBE_MODEL: {
    form: modelForms.name,
    unset: "the main provider's, on OpenAI, Groq and Google",
    option: 'transcriber',
    about: 'the model that turns [voice messages](../files.md#voice-messages) into text',
  },
  LOOPGATE_TRANSCRIBE_URL: {
    form: modelForms.url,
    unset: "the main model's server",
    about: 'a server with `/audio/transcriptions`, such as `whisper-server`',
  },
  LOOPGATE_TRANSCRIBE_KEY: {
    form: forms.key,
    secret: true,
    unset: "on the main model's server, its key",
    about: "that server's key",
  },
} satisfies Table

const CODING_AGENT = {
  LOOPGATE_AGENT: {
    form: agentCommand,
    unset: 'the built-in agent',
    about: 'the command of a coding agent that runs every turn: `gemini --acp`',
  },
  LOOPGATE_AGENT_CWD: {
    form: agentFolder,
    unset: 'where you started Loopgate',
    about: 'the folder that it works in',
  },
  LOOPGATE_AGENT_MODE: {
    form: forms.line("a mode's id"),
    unset: 'its mode that asks',
    about: 'another of its modes; `doctor` lists them',
  },
  LOOPGATE_AGENT_IDLE: {
    form: {
      expected: 'a time with its unit, such as 10m',
      parse: (text: string) => parseDuration(text) || undefined,
    },
    default: '10m',
    about: 'how long its process outlives a turn',
  },
  LOOPGATE_AGENT_PROCESSES: {
    form: forms.count(8),
    default: '8',
    option: 'maxProcesses',
    about: 'the most [processes](../coding-agents.md#processes) of it at a time',
  },
  LOOPGATE_AGENT_AUTH: {
    form: forms.line("a login method's id"),
    unset: 'its only one',
    option: 'authMethod',
    about: 'the login method to use, for an agent that asks for one and offers several',
  },
} satisfies Table

const TOOLS = {
  LOOPGATE_FETCH_ALLOW: {
    form: forms.listOf({
      expected: 'host or host:port values with commas between, such as example.com,localhost:3000',
      parse: (text) => (parseHost(text) ? text : undefined),
    }),
    option: 'fetchAllow',
    about: 'a list of `host[:port]` that `web_fetch` and `--watch` read unasked, private ones too',
  },
  LOOPGATE_BROWSER: {
    form: forms.line('a path such as /usr/bin/chromium, or off'),
    option: 'browser',
    about:
      'the Chromium or Chrome for `--render`, by path or name, or `off`. Default: one on `PATH`',
  },
  LOOPGATE_SHELL: {
    form: forms.onOrOff,
    default: 'off',
    option: 'shell',
    about:
      'offers the `shell` tool, whose calls need approval, and allows commands in `--watch` and `--check`',
  },
  LOOPGATE_SHELL_ALLOW: {
    form: commandList,
    option: 'shell.allow',
    about:
      '[commands that run unasked](../unattended.md#fewer-questions), with commas between: `npm test, git status`. A last `*` admits every option',
  },
  LOOPGATE_SHELL_TIMEOUT: {
    form: duration('2m', 24),
    default: '2m',
    about: 'how long a command may run. `LOOPGATE_TURN_TIMEOUT` still bounds its turn',
  },
  LOOPGATE_WORKSPACES: {
    form: workspaceList,
    option: 'workspaces',
    example: 'shop=~/code/shop',
    about:
      '[folders in which the agent may work unasked](../workspaces.md), as `name=folder` with commas between. A loop or goal names one with `--in`',
  },
  LOOPGATE_SANDBOX: {
    form: forms.onOrOff,
    default: 'on',
    about:
      "runs the shell, checks and a coding agent in a [sandbox](../sandbox.md). With `off` they can read Loopgate's tokens",
  },
} satisfies Table

const GATEWAY = {
  ...CONNECTION,
  ...DATABASE,
  LOOPGATE_CHAT_TOKEN: {
    form: forms.key,
    secret: true,
    unset: 'made at the first start',
    about: 'opens only `/v1`; give this one to chat clients',
  },
  LOOPGATE_PUBLIC_URL: {
    form: forms.baseUrl('https://loopgate.example.com'),
    unset: "the gateway's own address",
    about: 'where senders reach the gateway. The URLs of [hooks](../events.md) are built on it',
  },
  LOOPGATE_HEARTBEAT_URL: {
    form: forms.url('https://example.com/ping'),
    secret: true,
    about:
      'gets a GET at start, and each minute while Loopgate is [healthy](../operating.md#as-a-service)',
  },
  LOOPGATE_WEBHOOK_URL: {
    form: forms.url('https://example.com/hook'),
    about: 'receives [signed copies](../http-api.md#webhook) of replies, notices and approvals',
  },
  LOOPGATE_WEBHOOK_SECRET: {
    form: forms.matching(
      /^(whsec_)?(?=.)([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/,
      'base64, such as the output of: echo "whsec_$(openssl rand -base64 32)"',
    ),
    secret: (text: string) => [text, text.replace(/^whsec_/, '')],
    about:
      'base64, with or without the prefix `whsec_`, and required with the URL: `echo "whsec_$(openssl rand -base64 32)"`',
  },
} satisfies Table

export type Rules = NonNullable<EngineOptions['rules']>

/** A rule needs no wiring: its value goes to the engine under the name in `option`. */
type Rule = { [Key in keyof Rules]-?: Setting<Rules[Key]> & { option: Key } }[keyof Rules]

export const RULES = {
  LOOPGATE_TIMEZONE: {
    option: 'timezone',
    form: {
      expected: 'an IANA time zone such as Europe/Berlin or UTC',
      parse: (text: string) => (isTimezone(text) ? text : undefined),
    },
    unset: "the machine's",
    about: "the IANA zone for clock times and for the daily limits' midnight: `Europe/Berlin`",
  },
  LOOPGATE_ALIGN: {
    option: 'align',
    form: forms.onOrOff,
    default: 'off',
    about: '`--align` wherever cron can keep the period',
  },
  LOOPGATE_KEYWORDS: {
    option: 'keywords',
    form: forms.oneOf('signal', 'anywhere', 'off'),
    default: 'signal',
    about: "when `DONE` in a tick's reply ends the loop: as a `signal`, `anywhere`, or `off`",
  },
  LOOPGATE_END_NOTE: {
    option: 'endNote',
    form: forms.onOrOff,
    default: 'on',
    about: "the line `Loop ended.` on a loop's last reply",
  },
  LOOPGATE_MIN_INTERVAL: {
    option: 'minIntervalMs',
    form: duration('30s', 366),
    default: '1s',
    about: 'the shortest period that `/loop` accepts',
  },
  LOOPGATE_UNATTENDED_TICKS: {
    option: 'unattendedTicks',
    form: forms.count(300),
    default: '300',
    about: 'a loop with no limit pauses after this many ticks and 24 hours without a user',
  },
  LOOPGATE_DAILY_TOKENS: {
    option: 'dailyTokens',
    form: forms.count(5_000_000),
    default: '5000000',
    about: "the most tokens for a session's ticks and continuations in one day",
  },
  LOOPGATE_DAILY_BUDGET: {
    option: 'dailyBudget',
    form: {
      expected:
        'tokens such as 2M, or US dollars such as $10. A shell takes $1 for a variable, so there write 10usd',
      parse: (text: string) => parseBudget(text),
    },
    about:
      'the same for all sessions together: `2M` tokens, or `10usd`. Dollars need a price, and the start and `doctor` say if there is none',
  },
  LOOPGATE_TURN_TIMEOUT: {
    option: 'turnTimeoutMs',
    // One timer holds at most 24.8 days.
    form: duration('10m', 24),
    default: '10m',
    about: 'how long a turn may run, at most `24d`',
  },
  LOOPGATE_CONCURRENCY: {
    option: 'concurrency',
    form: forms.count(32),
    default: '32',
    about:
      "ticks and continuations that one process runs at a time. Users' turns get as many again",
  },
  LOOPGATE_RETENTION: {
    option: 'retentionMs',
    form: duration('30d', 36_500),
    default: '30d',
    about: 'how long finished runs and ended loops are kept',
  },
  LOOPGATE_SESSION_RETENTION: {
    option: 'sessionRetentionMs',
    form: duration('90d', 36_500),
    unset: 'kept',
    about:
      'a session that has idled this long without a loop is [erased](../operating.md#erase-a-conversation): `90d`',
  },
} satisfies Record<keyof Table, Rule>

/** Those that the gateway reads itself. Each channel reads its own, and so does tracing. */
export const SETTINGS = { ...MODEL, ...CODING_AGENT, ...TOOLS, ...GATEWAY, ...RULES }

export type Values = ValuesOf<typeof SETTINGS>

export interface Section {
  title: string
  /** In Markdown. */
  intro?: string
  settings: Table
}

export const SECTIONS: Section[] = [
  {
    title: 'Model',
    intro: 'Without a model, a tick only repeats its prompt. See [models](../models.md).',
    settings: MODEL,
  },
  {
    title: 'Coding agent',
    intro: 'With a [coding agent](../coding-agents.md), `LOOPGATE_MODEL` serves only `/v1`.',
    settings: CODING_AGENT,
  },
  {
    title: 'Tools',
    intro: 'See [tools](../tools.md). [MCP servers](../tools.md#mcp-servers) go in `mcp.json`.',
    settings: TOOLS,
  },
  ...CHANNELS.map((channel) => ({
    title: channel.name,
    intro: `See [${channel.name}](../bots.md#${channel.name.toLowerCase()}). A bot that cannot connect logs why, and the rest keeps running.`,
    settings: settingsOf(channel),
  })),
  { title: 'Gateway', settings: GATEWAY },
  { title: 'Rules', settings: RULES },
  {
    title: 'Traces',
    intro:
      'The other [standard OpenTelemetry variables](../operating.md#logs-and-traces) apply too.',
    settings: TRACING,
  },
]

export const ALL_SETTINGS = new Map<string, Setting>(
  SECTIONS.flatMap(({ settings }) => Object.entries(settings)),
)

/** Has the libraries' messages name the variable behind each option. */
export function nameVariables(): void {
  for (const [name, { option }] of ALL_SETTINGS) if (option) nameOptions({ [option]: name })
  nameOptions({ hookSecrets: `.env, with a name that starts with ${HOOK_SECRET_PREFIX},` })
}

function duration(example: string, longestDays: number): Form<number> {
  return {
    expected: `a time from 1s to ${longestDays}d with its unit, such as ${example}`,
    parse(text) {
      const ms = parseDuration(text) ?? 0
      return ms >= SECOND && ms <= longestDays * DAY ? ms : undefined
    },
  }
}
