import type { Command } from 'commander';
import { observe } from '../cluster/observe';
import { diagnose } from '../status/decide/diagnose';
import { exitCodeOf } from '../status/exit-code';
import { formatStatus } from '../status/format';
import { print, printJson } from '../terminal/print';

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show each member, what is wrong, and the command that mends it')
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExits 0 if healthy, 4 if degraded, and 1 if there is no master.')
    .action(async (options: { resource?: string; json?: boolean }) => {
      const { cluster, resource } = await observe(options.resource);
      const status = diagnose(cluster, resource.failureTimeout);
      if (options.json) printJson(status);
      else print(...formatStatus(status));
      process.exitCode = exitCodeOf(status);
    });
}
