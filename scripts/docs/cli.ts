import { program } from '../../apps/cli/src/program.ts'
import { generatedFrom, page, sentences, table } from './markdown.ts'

export function cliReference(): string {
  const help = program.createHelp()
  const sections = program.commands.flatMap((command) => {
    const rows = [
      ...command.registeredArguments.map((each) => [each.name(), help.argumentDescription(each)]),
      ...command.options.map((each) => [each.flags, help.optionDescription(each)]),
    ].map(([name, meaning]) => [`\`${name}\``, sentences(meaning)])
    return [
      `## ${command.name()}`,
      `\`loopgate ${help.subcommandTerm(command)}\``,
      sentences(command.description()),
      rows.length > 0 && table(['Argument', 'Meaning'], rows),
    ]
  })
  return page([
    generatedFrom('apps/cli/src/program.ts'),
    '# The `loopgate` command',
    '`loopgate --help` lists these commands, and `loopgate --version` prints the version.',
    ...sections,
  ])
}
