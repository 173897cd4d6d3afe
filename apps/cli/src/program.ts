// Each command's code loads only when it runs, so that `--help` answers at once.
// `npm run docs` writes docs/reference/cli.md from these descriptions.
import { Command, InvalidArgumentError, Option } from 'commander'
import { version } from '../../../package.json' with { type: 'json' }

const SESSION = 'terminal'
const JSON_FLAG = ['--json', 'print JSON in place of a table'] as const
const LIMIT_FLAG = ['--limit <n>', 'how many to show', positive, 20] as const

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.')
  return Number(text)
}

export const program = new Command('loopgate')
  .description('Scheduled and self-continuing turns for chat agents.')
  .version(version)
  .showHelpAfterError('Add --help to see how to use it.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .addHelpText('after', '\nSettings come from the environment or a .env file: see .env.example.')

program
  .command('init')
  .description('choose a model and bots, try each, and write .env')
  .action(async () => (await import('./commands/init.ts')).init(SESSION))

program
  .command('start')
  .description('run the gateway, with a chat on top when there is a terminal')
  .action(async () => (await import('./commands/serve.ts')).start(SESSION))

program
  .command('serve')
  .description('run the gateway: HTTP API, dashboard and bots')
  .action(async () => (await import('./commands/serve.ts')).serve())

program
  .command('chat')
  .description('chat with a running gateway; each line of piped input is a message')
  .option('--session <id>', 'the conversation to join', SESSION)
  .action(async (options) => (await import('./commands/chat.ts')).chat(options))

program
  .command('loops')
  .description('list the loops that have not ended')
  .argument('[session]', 'only those of this session')
  .option(...JSON_FLAG)
  .action(async (id, options) => (await import('./commands/records.ts')).loops(id, options))

program
  .command('history')
  .description("show a loop's ticks, newest first")
  .argument('<session>', 'as "loopgate loops" shows it')
  .option('--name <name>', 'which of its loops')
  .option(...LIMIT_FLAG)
  .option(...JSON_FLAG)
  .action(async (id, options) => (await import('./commands/records.ts')).history(id, options))

program
  .command('chains')
  .description('show ended outer-loop chains and why each stopped, newest first')
  .argument('[session]', 'only those of this session')
  .option(...LIMIT_FLAG)
  .option(...JSON_FLAG)
  .action(async (id, options) => (await import('./commands/records.ts')).chains(id, options))

program
  .command('cancel')
  .description("end a session's loops")
  .argument('<session>', 'as "loopgate loops" shows it')
  .option('--name <name>', 'only this loop')
  .option(...JSON_FLAG)
  .action(async (id, options) => (await import('./commands/records.ts')).cancel(id, options))

program
  .command('usage')
  .description('show turns, tokens and cost')
  .addOption(new Option('--by <what>', 'a row for each').choices(['day', 'user']).default('day'))
  .option('--days <n>', 'how many days, up to today', positive, 14)
  .option(...JSON_FLAG)
  .action(async (options) => (await import('./commands/records.ts')).usage(options))

program
  .command('export')
  .description('print every live loop as YAML')
  .action(async () => (await import('./commands/loops-file.ts')).exportLoops())

program
  .command('apply')
  .description('create and update the loops of a YAML file, unless it has an error')
  .argument('<file>', 'as "loopgate export" prints it, or - for standard input')
  .option('--dry-run', 'show the plan, and change nothing')
  .option('--prune', 'end the loops that an earlier apply made and the file no longer has')
  .action(async (file, options) => (await import('./commands/loops-file.ts')).apply(file, options))

program
  .command('schema')
  .description('print the JSON Schema of that file, for an editor')
  .action(async () => (await import('./loops-file/schema.ts')).printSchema())

program
  .command('forget')
  .description("end a session's work and erase all of it, chain logs included")
  .argument('<session>', 'its id')
  .action(async (id) => (await import('./commands/forget.ts')).forget(id))

program
  .command('doctor')
  .description('check the settings, database, sandbox, model, bots and MCP servers')
  .action(async () => (await import('./commands/doctor.ts')).doctor())

program
  .command('backup')
  .description('copy the database to a file, also while the gateway runs')
  .argument('<file>', 'where to write the copy')
  .option('--force', 'replace the file if it exists')
  .action(async (file, options) => (await import('./commands/backup.ts')).backup(file, options))

program
  .command('restore')
  .description('load a backup into the database')
  .argument('<file>', 'made by "loopgate backup"')
  .option('--force', 'replace what the database holds')
  .action(async (file, options) => (await import('./commands/backup.ts')).restore(file, options))
