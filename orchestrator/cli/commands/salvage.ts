import type { Command } from 'commander';
import { pacemaker } from '../../backends/pacemaker/backend';
import { salvage, type SalvageOptions } from '../../operations/salvage/salvage';
import { JSON_OUTPUT, RESOURCE, timeoutOption, YES } from '../options';

export function addSalvage(program: Command): void {
  program
    .command('salvage')
    .description('when no member may be promoted, show what going on would lose, and promote one if told to')
    .argument('[node]', 'whose copy to go on with (default: the best that is running)')
    .option('--accept-data-loss', 'promote it; without this, nothing is changed')
    .addOption(timeoutOption('how long to wait for it to serve', '5m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .action((node: string | undefined, options: SalvageOptions) => salvage(pacemaker, node, options));
}
