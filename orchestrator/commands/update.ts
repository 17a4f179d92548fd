import type { Command } from 'commander';
import { requireLiveCluster } from '../cluster/live';
import { observe } from '../cluster/observe';
import { CommandError, Exit } from '../exit';
import { recordOutcome } from '../history/record';
import { diagnose } from '../status/decide/diagnose';
import { exitCodeOf } from '../status/exit-code';
import { formatStatus } from '../status/format';
import { confirm } from '../terminal/confirm';
import { durationOption } from '../terminal/duration';
import { print } from '../terminal/print';
import { catchSignals } from '../terminal/signals';
import { chooseLogFolder, Journal } from '../update/journal';
import { runUpdate } from '../update/loop';
import { formatPlan, requireLogins, requirePlan } from '../update/prepare';
import type { Login } from '../update/remote';

interface UpdateOptions extends Login {
  run: string;
  timeout: number;
  syncTimeout: number;
  logDir?: string;
  resource?: string;
  yes?: boolean;
}

async function update(options: UpdateOptions): Promise<void> {
  const { run: command, sshUser, sudo, timeout, syncTimeout } = options;
  // This overwrites the argument list that ps shows, and the command in it.
  process.title = 'baton update';
  if (command.trim() === '') throw new CommandError(Exit.usage, '--run needs a command');
  const login = { sshUser, sudo };

  const { cluster: shown } = await observe(options.resource);
  const plan = requirePlan(shown);
  requireLiveCluster('an update');
  await requireLogins(plan.goal.nodes, login);
  print(...formatPlan(shown, plan), '');
  await confirm('Update these nodes?', options);

  // The question may have stood for hours.
  const { cluster: before } = await observe(shown.resource);
  const { goal } = requirePlan(before);
  if (goal.nodes.join() !== plan.goal.nodes.join()) {
    throw new CommandError(
      Exit.refused,
      'nothing was changed: the cluster has changed since this plan was shown',
    );
  }
  const journal = new Journal(chooseLogFolder(options.logDir));
  journal.tell('begin', `the logs are in ${journal.folder}`, {
    resource: before.resource,
    nodes: goal.nodes,
  });
  const run = { command, login, timeout, syncTimeout, before, journal, signal: catchSignals() };
  const why = `to update ${goal.nodes.join(', ')}`;
  await recordOutcome({ resource: before.resource, what: 'baton update', why }, async () => {
    const status = diagnose(await runUpdate(run, goal));
    journal.tell('done', `done on all ${goal.nodes.length} nodes`, { health: status.health });
    print('', ...formatStatus(status));
    process.exitCode = exitCodeOf(status);
    return `done; ${status.health}`;
  });
}

export function addUpdate(program: Command): void {
  program
    .command('update')
    .description('run a command on each node in turn while its member is stopped: backups first, master last')
    .requiredOption('--run <command>', 'what updates a node; bash runs it there, over ssh')
    .option('--ssh-user <user>', "whom to log in as (default: ssh's choice)")
    .option('--sudo', 'run the command through sudo')
    .addOption(durationOption('--timeout <duration>', 'how long the command may take on one node', '30m'))
    .addOption(
      durationOption(
        '--sync-timeout <duration>',
        'how long a stop, a resync or the hand-over may take',
        '10m',
      ),
    )
    .option('--log-dir <dir>', "where to save each node's output (default: a new folder in /var/log/baton)")
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--yes', 'do not ask')
    .addHelpText(
      'after',
      "\nExample:\n  baton update --run 'apt-get install -y --only-upgrade ovn-central ovn-common'",
    )
    .action(update);
}
