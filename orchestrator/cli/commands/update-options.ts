import { type Command, InvalidArgumentError, Option } from 'commander';
import * as z from 'zod/mini';
import { type UpdateKind, UpdateSettings } from '../../../schemas/update-record';
import { chooseBackend } from '../../backends/choose';
import { describeFailure, UsageError } from '../../core/exit';
import { newToken } from '../../core/lease';
import { runsCommand } from '../../core/update/decide/record';
import { findUser } from '../../nodes/tools';
import { abort } from '../../operations/update/abort';
import { Stopped } from '../../operations/update/halt';
import { Journal } from '../../operations/update/journal';
import type { Call } from '../../operations/update/proposal';
import { startUpdate } from '../../operations/update/start';
import { durationOption, parseDuration, RESOURCE, timeoutOption, YES } from '../options';

// What update, rollback, restart and schema upgrade have in common.

const LONGEST_COMMAND = 16_384;

type Options = Partial<UpdateSettings> &
  Omit<Call, 'backend' | 'request' | 'journal'> & {
    abort?: boolean;
    defer?: string[];
    privateCommand?: boolean;
    json?: boolean;
  };

/** For an option that may be repeated, and takes lists with commas. */
export function collectNodes(text: string, earlier: string[] = []): string[] {
  const nodes = [...earlier, ...text.split(',').map((node) => node.trim())];
  if (nodes.includes('')) throw new InvalidArgumentError('Give node names, with commas between them.');
  if (new Set(nodes).size < nodes.length) throw new InvalidArgumentError('Name each node once.');
  return nodes;
}

export const syncTimeoutOption = (): Option =>
  durationOption('--sync-timeout <duration>', 'how long a stop, a resync or the hand-over may take', '10m');

export const deferOption = (): Option =>
  new Option('--defer <nodes>', 'go on without these members, which stay pending').argParser(collectNodes);

export const noBackupOption = (): Option =>
  new Option('--allow-no-backup', 'take out even the last backup that is in sync, as two nodes must');

export const noSnapshotOption = (): Option =>
  new Option('--no-snapshot', 'take no snapshot before the first change');

function checkCommand(flag: string, text: string | undefined): void {
  if (text?.trim() === '' || text?.includes('\0')) throw new UsageError(`${flag} needs a command`);
  if (text && Buffer.byteLength(text) > LONGEST_COMMAND)
    throw new UsageError(`${flag} takes at most ${LONGEST_COMMAND} bytes: put the rest in a script`);
}

/** For every command that stops or starts a RAFT member. */
export function addMemberCommandOptions(command: Command): Command {
  return command
    .option('--stop-command <command>', "on RAFT: what stops a node's member (default: its units)")
    .option('--start-command <command>', "on RAFT: what starts a node's member (default: its units)")
    .hook('preAction', () => {
      const { stopCommand, startCommand } = command.opts<Options>();
      checkCommand('--stop-command', stopCommand);
      checkCommand('--start-command', startCommand);
    });
}

/** For every command that keeps an update record. */
export function addCommonOptions(command: Command): Command {
  return command
    .option('--dry-run', 'show the plan, check and rehearse, and change nothing')
    .addOption(deferOption())
    .addOption(syncTimeoutOption())
    .option('--log-dir <dir>', 'where to keep the logs (default: a new folder in /var/log/baton)')
    .option('--json', 'print one JSON event a line, and the words on the standard error')
    .option(...RESOURCE)
    .option(...YES);
}

/** For those that take each node out in turn. */
export function addRollingOptions(command: Command): Command {
  const notForAbort = ['resume', 'run', 'chassisRun', 'healthCommand', 'order', 'defer', 'schemas'];
  command
    .option('--resume', 'carry on with the unfinished update, from any node')
    .option('--abort', 'give the unfinished update up: remove what Baton added, and nothing else')
    .option('--order <nodes>', 'these nodes first, such as n3,n1 (default: the master last)', collectNodes)
    .option(
      '--pause-before-master',
      'stop before the first hand-over, or on RAFT before the last member; --resume goes on',
    )
    .option(
      '--health-command <command>',
      'must succeed on each node, once it is in sync, before the next is begun',
    )
    .option('--private-command', 'keep the commands nowhere; --resume then needs them again')
    .addOption(noBackupOption())
    .addOption(timeoutOption('how long a command, or a reboot, may take on one node', '30m'))
    .hook('preAction', () => {
      const rival = notForAbort.find((name) => command.getOptionValueSource(name) === 'cli');
      if (command.opts<Options>().abort && rival) {
        const flag = command.options.find((option) => option.attributeName() === rival)?.long ?? rival;
        throw new UsageError(`--abort cannot be used with ${flag}`);
      }
    });
  return addCommonOptions(addMemberCommandOptions(command));
}

function checkCommands(options: Options, kind: UpdateKind): void {
  const { run, healthCommand, resume, dryRun, abort: aborting } = options;
  checkCommand('--run', run);
  checkCommand('--health-command', healthCommand);
  checkCommand('--chassis-run', options.chassisRun);
  if (runsCommand(kind) && run === undefined && !resume && !dryRun && !aborting)
    throw new UsageError(`give the command with --run, or under ${kind}: in baton.yaml`);
}

async function readCall(command: Command, kind: UpdateKind, journal: Journal): Promise<Call> {
  const options = command.opts<Options>();
  checkCommands(options, kind);
  const settings = z.parse(UpdateSettings, { timeout: parseDuration('30m'), ...options });
  // How to log in belongs to the machine that this runs on, so its baton.yaml outranks the record.
  const isTyped = (name: string): boolean =>
    command.getOptionValueSource(name) === 'cli' || name === 'sshUser' || name === 'sudo';
  const typed = Object.fromEntries(Object.entries(settings).filter(([name]) => isTyped(name)));
  const { defer = [], privateCommand = false } = options;
  const request = { kind, token: newToken(), by: findUser(), settings, typed, privateCommand, defer };
  return { ...options, backend: await chooseBackend(options), journal, request };
}

export function actAs(kind: UpdateKind): (options: Options, command: Command) => Promise<void> {
  return async (options, command) => {
    // This overwrites the argument list that ps shows, and the command in it.
    process.title = `baton ${kind}`;
    const journal = new Journal(options.json ? 'events' : 'words');
    try {
      await (options.abort ? abort : startUpdate)(await readCall(command, kind, journal));
    } catch (error) {
      const { outcome, code, why } = describeFailure(error);
      if (outcome === 'refused') journal.record('refused', why, { code });
      else if (!(error instanceof Stopped)) journal.record('error', why);
      throw error;
    }
  };
}
