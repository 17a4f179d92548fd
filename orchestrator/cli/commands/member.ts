import type { Command } from 'commander';
import { forget } from '../../operations/member/forget';
import { reseed } from '../../operations/member/reseed';
import { RESOURCE, timeoutOption, YES } from '../options';

export function addMember(program: Command): void {
  const member = program.command('member').description('give a member a fresh copy, or forget a deleted one');
  member
    .command('reseed')
    .description("set a backup's files aside, and copy the master's databases afresh")
    .argument('<node>', 'a running backup')
    .addOption(timeoutOption('how long to wait for it to be in sync', '10m'))
    .action(reseed);
  member
    .command('forget')
    .description('remove all that Baton has recorded for a node')
    .argument('<node>', 'a node that has been deleted from the cluster')
    .action(forget);
  for (const command of member.commands) command.option(...RESOURCE).option(...YES);
}
