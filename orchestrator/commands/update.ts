import { type Command, Option } from 'commander';
import { observe } from '../cluster/observe';
import { CommandError, Exit } from '../exit';
import { diagnose } from '../status/decide/diagnose';
import { exitCodeOf } from '../status/exit-code';
import { formatStatus } from '../status/format';
import { confirm } from '../terminal/confirm';
import { parseDuration } from '../terminal/duration';
import { print } from '../terminal/print';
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

/** The handlers stay, so that a second signal cannot end the process before it has retreated. */
function catchSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}

async function update(options: UpdateOptions): Promise<void> {
  const { run: command, sshUser, sudo, timeout, syncTimeout } = options;
  // This overwrites the argument list that ps shows, and the command in it.
  process.title = 'baton update';
  if (command.trim() === '') throw new CommandError(Exit.usage, '--run needs a command');
  const login = { sshUser, sudo };

  const { cluster: shown } = await observe(options.resource);
  const plan = requirePlan(shown);
  if (process.env.CIB_file) {
    throw new CommandError(
      Exit.refused,
      'nothing was changed: an update needs a live cluster, and CIB_file is set',
    );
  }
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
  const status = diagnose(await runUpdate(run, goal));
  journal.tell('done', `done on all ${goal.nodes.length} nodes`, { health: status.health });
  print('', ...formatStatus(status));
  process.exitCode = exitCodeOf(status);
}

const duration = (flags: string, description: string, fallback: string): Option =>
  new Option(flags, description).argParser(parseDuration).default(parseDuration(fallback), fallback);

export function addUpdate(program: Command): void {
  program
    .command('update')
    .description('run a command on each node in turn while its member is stopped: backups first, master last')
    .requiredOption('--run <command>', 'what updates a node; bash runs it there, over ssh')
    .option('--ssh-user <user>', "whom to log in as (default: ssh's choice)")
    .option('--sudo', 'run the command through sudo')
    .addOption(duration('--timeout <duration>', 'how long the command may take on one node', '30m'))
    .addOption(
      duration('--sync-timeout <duration>', 'how long a stop, a resync or the hand-over may take', '10m'),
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
