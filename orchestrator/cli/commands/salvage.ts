import type { Command } from 'commander';
import { print, printAside, printJson } from '../../core/terminal/print';
import { salvage, type SalvageOptions } from '../../operations/salvage/salvage';
import { durationOption, JSON_OUTPUT, RESOURCE, YES } from '../options';

type Options = Omit<SalvageOptions, 'say' | 'report'> & { json?: boolean };

async function run(node: string | undefined, { json, ...options }: Options): Promise<void> {
  const master = await salvage(node, {
    ...options,
    ...(json ? { say: printAside, report: printJson } : { say: print }),
  });
  if (!json)
    print(
      `${master} is the master. The other members copy from it; baton status shows when they are in sync.`,
    );
}

export function addSalvage(program: Command): void {
  program
    .command('salvage')
    .description('when no member may be promoted, show what going on would lose, and promote one if told to')
    .argument('[node]', 'whose copy to go on with (default: the best that is running)')
    .option('--accept-data-loss', 'promote it; without this, nothing is changed')
    .addOption(durationOption('--timeout <duration>', 'how long to wait for it to serve', '5m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .action(run);
}
