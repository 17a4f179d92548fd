import type { Command } from 'commander';
import { chooseBackend } from '../../backends/choose';
import { type RaftSalvageOptions, salvageRaft } from '../../operations/salvage/raft';
import { salvage } from '../../operations/salvage/salvage';
import { JSON_OUTPUT, RESOURCE, timeoutOption, YES } from '../options';
import { addMemberCommandOptions, collectNodes } from './update-options';

async function run(node: string | undefined, options: RaftSalvageOptions): Promise<void> {
  const backend = await chooseBackend(options);
  await (backend.name === 'raft' ? salvageRaft(backend, node, options) : salvage(backend, node, options));
}

export function addSalvage(program: Command): void {
  addMemberCommandOptions(program.command('salvage'))
    .description('when no master or majority can be had, show what going on would lose, and go on if told to')
    .argument(
      '[node]',
      'whose copy to go on with (default: the best that is running, or on RAFT the freshest)',
    )
    .option('--accept-data-loss', 'go on with it; without this, nothing is changed')
    .option('--down <nodes>', 'on RAFT: members that you know to be off, or unable to start', collectNodes)
    .addOption(timeoutOption('how long to wait for it to serve', '5m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .action(run);
}
