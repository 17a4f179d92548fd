import { hostname } from 'node:os';
import { type Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../../../agents/lib/system/errors';
import type { HookResult } from '../../../schemas/hook';
import { findMaster } from '../../../schemas/observed';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { observe, requireMember } from '../../backends/pacemaker/observe';
import type { Login } from '../../nodes/ssh';
import { NOT_CONNECTED } from '../../nodes/tool-call';
import { isRemote, runTool, ToolError } from '../../nodes/tools';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { findUser } from '../../backends/pacemaker/history/record';
import { durationOption, parseDuration } from '../../core/terminal/duration';
import { print, printJson } from '../../core/terminal/print';
import { describeUpdate } from '../../core/update/decide/describe';
import { findEntry, listLeft } from '../../core/update/decide/entries';
import { listInstalledChanges } from '../../core/update/decide/installed';
import { findUnfinished } from '../../core/update/decide/record';
import { afterUpdate, beforeUpdate, type HookOutcome } from '../../operations/update/hooks';
import { Journal } from '../../operations/update/journal';
import { newToken } from '../../backends/pacemaker/lease';
import { checkOwnNode } from '../../operations/update/preflight';
import { Stopped } from '../../operations/update/halt';
import { deferOption, noBackupOption, noSnapshotOption, syncTimeoutOption } from './update-options';

interface HookOptions extends Login {
  node?: string;
  id?: string;
  skip?: boolean;
  defer?: string[];
  allowNoBackup?: boolean;
  timeout: number;
  syncTimeout: number;
  hold?: number;
  snapshot?: boolean;
  dryRun?: boolean;
  resource?: string;
  json?: boolean;
}

/** What is known of the call so far, for a failure to tell of. */
interface Subject {
  resource: string | null;
  node: string | null;
}

function parseId(text: string): string {
  if (/^\P{C}{1,200}$/u.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('Give 1 to 200 printable characters.');
}

/** Pacemaker's name for the node on which its tools run. */
async function findOwnNode(hook: string, node: string | undefined): Promise<string> {
  try {
    await runTool('cibadmin', ['--query', '--no-children']);
  } catch (error) {
    if (isRemote() || !(error instanceof ToolError) || error.exitCode !== NOT_CONNECTED) throw error;
    const elsewhere = `baton hook ${hook} --node ${node ?? hostname()}`;
    const why = `Pacemaker is not running on this node, or you are not root: start it with pcs cluster start, or run ${elsewhere} on another node, or here with --via NODE`;
    throw new Refusal({ code: 'pacemaker-down', why });
  }
  return (await runTool('crm_node', ['--name'])).trim();
}

async function call(
  hook: HookResult['hook'],
  options: HookOptions,
  journal: Journal,
  subject: Subject,
): Promise<HookOutcome> {
  const { id, skip, defer = [], allowNoBackup, timeout, syncTimeout, hold = 0, dryRun } = options;
  requireLiveCluster('a hook');
  if (isRemote() && options.node === undefined)
    throw new CommandError(Exit.usage, 'with --via, name the node with --node');
  const own = await findOwnNode(hook, options.node);
  const node = (subject.node = options.node ?? own);
  const seen = await observe(options.resource);
  const { cluster } = seen;
  const resource = (subject.resource = cluster.resource);
  for (const each of [node, ...defer]) requireMember(cluster, each);
  if (hook === 'before-update' && node === own) await checkOwnNode(seen, node);

  const settings = { allowNoBackup, timeout: parseDuration('30m'), syncTimeout };
  const request = {
    kind: 'hooks',
    token: newToken(),
    id,
    by: findUser(),
    settings,
    defer,
    node,
    hold,
    skip,
  } as const;
  return (hook === 'before-update' ? beforeUpdate : afterUpdate)({
    resource,
    request,
    journal,
    timeout,
    dryRun,
    snapshot: options.snapshot ? { sshUser: options.sshUser, sudo: options.sudo } : undefined,
  });
}

function describeFailure(error: unknown, journal: Journal): HookOutcome {
  const { code, why } =
    error instanceof Refusal || error instanceof Stopped
      ? error.reason
      : { code: 'error', why: messageOf(error) };
  const changed = journal.hasTold('keep-out', 'put-back', 'let-in', 'hand-over');
  return { outcome: error instanceof Refusal ? 'refused' : 'failed', changed, code, why };
}

async function describeResult(
  hook: HookResult['hook'],
  subject: Subject,
  outcome: HookOutcome,
): Promise<HookResult> {
  const cluster =
    subject.resource === null ? undefined : (await observe(subject.resource).catch(() => undefined))?.cluster;
  const unfinished = cluster && findUnfinished(cluster);
  const { before, after } = (cluster?.update && findEntry(cluster.update.record, subject.node ?? '')) ?? {};
  return {
    ...subject,
    hook,
    ...outcome,
    master: (cluster && findMaster(cluster)?.node) ?? null,
    finished: cluster !== undefined && !unfinished,
    left: unfinished ? listLeft(unfinished) : [],
    changes: before && after ? listInstalledChanges(before, after) : [],
    remedy: (cluster && describeUpdate(cluster)?.remedy?.command) ?? null,
  };
}

const actAs =
  (hook: HookResult['hook']) =>
  async (options: HookOptions): Promise<void> => {
    const journal = new Journal(options.json ? 'aside' : 'words');
    const subject: Subject = { resource: null, node: options.node ?? null };
    try {
      const outcome = await call(hook, options, journal, subject);
      if (options.json) printJson(await describeResult(hook, subject, outcome));
      else print(`${outcome.why} [${outcome.outcome}]`);
    } catch (error) {
      if (options.json) printJson(await describeResult(hook, subject, describeFailure(error, journal)));
      throw error;
    }
  };

function addSharedOptions(command: Command): Command {
  return command
    .option('--node <node>', 'the node that is being updated (default: this one)')
    .addOption(durationOption('--timeout <duration>', 'how long to wait for its turn', '30m'))
    .addOption(syncTimeoutOption())
    .option('--dry-run', 'say what would be done, and change nothing')
    .option('--resource <id>', 'the resource, if the cluster has several')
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
    .addHelpText(
      'after',
      '\nExamples:\n  baton hook before-update\n  baton hook before-update --id ovn-24.03 --json',
    )
    .action(actAs('before-update'));
  addSharedOptions(hook.command('after-update'))
    .description('start the member on this node again, and wait until it is in sync')
    .option('--skip', 'count this node, which was never taken out, as needing no update')
    .addHelpText(
      'after',
      '\nExamples:\n  baton hook after-update\n  baton hook after-update --node n2 --json',
    )
    .action(actAs('after-update'));
}
