import type { Command } from 'commander';
import { observe } from '../../backends/pacemaker/observe';
import { isRemote } from '../../nodes/tools';
import { CommandError, Exit } from '../../core/exit';
import { formatRehearsal } from '../../snapshots/rehearsal/format';
import { rehearse } from '../../snapshots/rehearsal/rehearse';
import type { Target } from '../../snapshots/rehearsal/targets';
import { readSchemaStream } from '../../core/schemas/files';
import { print, printJson } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';

interface RehearseOptions {
  node?: string;
  resource?: string;
  json?: boolean;
}

async function chooseTarget(folder: string | undefined, node: string | undefined): Promise<Target> {
  if (folder === undefined) return node === undefined ? { installed: 'here' } : { node };
  if (node !== undefined) throw new CommandError(Exit.usage, 'give a path or --node, not both');
  return folder === '-'
    ? { schemas: await readSchemaStream(process.stdin, 'the standard input') }
    : { folder };
}

async function run(folder: string | undefined, options: RehearseOptions): Promise<void> {
  const target = await chooseTarget(folder, options.node);
  const seen = await observe(options.resource);
  // Outside the cluster there is no copy to remove, so a signal may end this at once.
  const signal = isRemote() ? undefined : catchSignals();
  const rehearsal = await rehearse(seen, target, signal).catch((error: unknown) => {
    throw signal?.aborted ? new Error('the rehearsal was interrupted; nothing was changed') : error;
  });
  if (options.json) printJson(rehearsal);
  else print(...formatRehearsal(rehearsal));
  if (rehearsal.problems.length > 0) process.exitCode = Exit.refused;
}

export function addRehearse(schema: Command): void {
  schema
    .command('rehearse')
    .description('convert a copy of the real data, and say whether promote could')
    .argument(
      '[path]',
      "a folder, .deb or .rpm with the resource's schemas, or - to read them from the standard input (default: this node's installed schemas)",
    )
    .option('--node <node>', 'use the schemas that this running member has installed')
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nChanges nothing. Exits 0 if the conversion would work, and 3 if not.')
    .action(run);
}
