import type { Command } from 'commander';

/** The subcommands that help lists, but for `help` itself. */
export function listSubcommands(command: Command): Command[] {
  return command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => command.commands.includes(each));
}

/** Every command below this one, each before its own subcommands. */
export function listDescendants(command: Command): Command[] {
  return listSubcommands(command).flatMap((each) => [each, ...listDescendants(each)]);
}

/** Such as `baton member reseed`. */
export function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

/** Each argument's name and each option's flags, with what help says of it. */
export function listInputs(command: Command): string[][] {
  const help = command.createHelp();
  return [
    ...help.visibleArguments(command).map((each) => [each.name(), help.argumentDescription(each)]),
    ...help.visibleOptions(command).map((each) => [each.flags, help.optionDescription(each)]),
  ];
}

/** What `--help` prints after the options. commander keeps it as listeners, so it must be played to be read. */
export function readEpilogue(command: Command): string {
  let text = '';
  const write = (more: string): void => void (text += more);
  (command as Command & NodeJS.EventEmitter).emit('afterHelp', { error: false, command, write });
  return text.replace(/^\n+/, '').trimEnd();
}

/** The command lines under an epilogue's `Example:` or `Examples:`. */
export function readExamples(command: Command): string[] {
  const [, block = ''] = /^Examples?:\n((?: .*\n?)+)/m.exec(readEpilogue(command)) ?? [];
  return block
    .replace(/ *\\\n +/g, ' ')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}
