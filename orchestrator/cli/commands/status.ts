import type { Command } from 'commander';
import { type Access, chooseBackend } from '../../backends/choose';
import { readCib } from '../../backends/pacemaker/cib';
import { UsageError } from '../../core/exit';
import { printJson } from '../../core/terminal/print';
import { formatStatus } from '../../inspect/status/format';
import { exitCodeOf, readStatus } from '../../inspect/status/read';
import { durationOption, RESOURCE } from '../options';
import { printColoured } from '../terminal/colour';
import { watchStatus } from '../terminal/watch';

interface StatusOptions extends Access {
  watch?: boolean;
  interval: number;
  json?: boolean;
}

async function showStatus(options: StatusOptions, command: Command): Promise<void> {
  const { resource, interval, json = false } = options;
  if (options.watch) return watchStatus(options, interval, json);
  if (command.getOptionValueSource('interval') === 'cli') throw new UsageError('--interval needs --watch');
  const reading = readCib();
  const status = await readStatus(await chooseBackend(options, reading), resource, reading);
  if (json) printJson(status);
  else printColoured(formatStatus(status));
  process.exitCode = exitCodeOf(status);
}

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show each member, what is wrong, and the command that mends it')
    .option('--watch', 'go on until Ctrl-C: redraw on a terminal, and otherwise print each change')
    .addOption(durationOption('--interval <duration>', 'how long --watch waits between looks', '2s'))
    .option(...RESOURCE)
    .option('--json', 'print JSON; with --watch, one object a line')
    .addHelpText(
      'after',
      '\nExits 0 if healthy, 4 if degraded, and 1 if there is no master or leader. --watch exits 0.',
    )
    .action(showStatus);
}
