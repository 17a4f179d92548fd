import type { Command } from 'commander';
import { chooseBackend } from '../../backends/choose';
import { forget } from '../../operations/member/forget';
import { forgetRaft } from '../../operations/member/raft-forget';
import { reseedRaft } from '../../operations/member/raft-reseed';
import { reseed, type ReseedOptions } from '../../operations/member/reseed';
import { RESOURCE, timeoutOption, YES } from '../options';
import { addMemberCommandOptions } from './update-options';

export function addMember(program: Command): void {
  const member = program.command('member').description('give a member a fresh copy, or forget a deleted one');
  addMemberCommandOptions(member.command('reseed'))
    .description("set a member's files aside, and copy the databases afresh")
    .argument('<node>', 'a running backup, or on RAFT any member that answers')
    .addOption(timeoutOption('how long to wait for it to be in sync', '10m'))
    .action(async (node: string, options: ReseedOptions) => {
      const backend = await chooseBackend(options);
      await (backend.name === 'raft' ? reseedRaft(backend, node, options) : reseed(node, options));
    });
  member
    .command('forget')
    .description('remove all that Baton has recorded for a node, and on RAFT its voters')
    .argument('<node>', 'a node that has been deleted from the cluster, or on RAFT is gone for good')
    .action(async (node: string, options: Omit<ReseedOptions, 'timeout'>) => {
      const backend = await chooseBackend(options);
      await (backend.name === 'raft' ? forgetRaft(backend, node, options) : forget(node, options));
    });
  for (const command of member.commands) command.option(...RESOURCE).option(...YES);
}
