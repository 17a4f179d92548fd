import { type Command, InvalidArgumentError } from 'commander';
import type { HookResult } from '../../../schemas/hook';
import { chooseBackend } from '../../backends/choose';
import { type HookOptions, runHook } from '../../operations/update/hooks';
import { Journal } from '../../operations/update/journal';
import { durationOption, RESOURCE, timeoutOption } from '../options';
import { excludeChassisOption } from './chassis';
import {
  addMemberCommandOptions,
  deferOption,
  noBackupOption,
  noSnapshotOption,
  syncTimeoutOption,
} from './update-options';

function parseId(text: string): string {
  if (/^\P{C}{1,200}$/u.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('Give 1 to 200 printable characters.');
}

const actAs = (hook: HookResult['hook']) => (options: HookOptions) => {
  // This overwrites the argument list that ps shows, and the commands in it.
  process.title = `baton hook ${hook}`;
  const journal = new Journal(options.json ? 'aside' : 'words');
  return runHook({ ...options, hook, journal }, chooseBackend);
};

function addSharedOptions(command: Command): Command {
  return addMemberCommandOptions(command)
    .option('--node <node>', 'the node that is being updated (default: this one)')
    .addOption(timeoutOption('how long to wait for its turn', '30m'))
    .addOption(syncTimeoutOption())
    .option('--dry-run', 'say what would be done, and change nothing')
    .option(...RESOURCE)
    .option('--json', 'print the result as JSON');
}

export function addHook(program: Command): void {
  const hook = program.command('hook').description("steps to put around a site's own update of one node");
  addSharedOptions(hook.command('before-update'))
    .description('wait for its turn, hand the master over if needed, and stop the member on this node')
    .option(
      '--id <name>',
      'names the update, so that a node that it has finished is not taken out again',
      parseId,
    )
    .addOption(
      durationOption('--hold <duration>', "how long other nodes wait for this one's after-update", '1h'),
    )
    .addOption(deferOption())
    .addOption(noBackupOption())
    .addOption(noSnapshotOption())
    .addOption(excludeChassisOption())
    .action(actAs('before-update'));
  addSharedOptions(hook.command('after-update'))
    .description('start the member on this node again, and wait until it is in sync')
    .option('--skip', 'count this node, which was never taken out, as needing no update')
    .action(actAs('after-update'));
}
