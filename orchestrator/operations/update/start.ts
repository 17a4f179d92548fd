import { isDeepStrictEqual } from 'node:util';
import type { Observed } from '../../../schemas/observed';
import { requireMember } from '../../core/backend';
import { Refusal } from '../../core/exit';
import { awaitFreeLease, Lease } from '../../core/lease';
import { confirm } from '../../core/terminal/confirm';
import { formatHandOver } from '../../core/terminal/pause';
import { MOVED_UNASKED } from '../../core/update/decide/raft-findings';
import { findUnfinished, runsCommand } from '../../core/update/decide/record';
import { addChassis } from '../../inspect/chassis/status';
import { diagnose } from '../../inspect/status/decide/diagnose';
import { formatStatus } from '../../inspect/status/format';
import { exitCodeOf } from '../../inspect/status/read';
import { Nodes } from '../../nodes/nodes';
import { mayReplace, type UpdateRequest } from './decide/intent';
import { Stopped } from './halt';
import { chooseLogFolder } from './journal';
import { forgetCommands, keepCommands, recallCommands } from './kept-commands';
import { runUpdate } from './loop';
import { type Call, listNodes, type Proposal, propose, showProposal } from './proposal';
import { awaitMajority } from './raft-actions';
import { catchCtrlC, type Run } from './run';
import { checkSnapshotLocation, takeSnapshotFirst } from './snapshot-first';

/** Gives the result in words, for the history. */
async function carryOut(run: Run, before: Observed): Promise<string> {
  const { backend, journal, lease } = run;
  try {
    await runUpdate(run);
  } catch (error) {
    if (!(error instanceof Stopped) || error.code !== 'paused') throw error;
    journal.say('', error.message);
    return 'paused';
  }
  const seen = await backend.observe(lease.resource);
  const { cluster, resource } = seen;
  if (!findUnfinished(cluster)) journal.warn(...(await forgetCommands(cluster, run.settings)));
  const status = await addChassis(backend, seen, diagnose(cluster, resource.failureTimeout));
  const { nodes = [], kind } = status.update ?? {};
  const pending = nodes.filter(({ state }) => state !== 'done').map(({ node }) => node);
  const idle = runsCommand(kind) && nodes.every(({ changed }) => changed !== true);
  const result = [
    `done${pending.length > 0 ? `, but for ${pending.join(' and ')}` : ''}`,
    ...(idle ? ['the command changed nothing on any node'] : []),
    ...(cluster.update?.record.movedUnasked ? [MOVED_UNASKED] : []),
  ].join('; ');
  const handOvers = await backend.awaitHandOvers(before, cluster);
  journal.tell('done', result, { health: status.health, pending, nodes, handOvers });
  journal.say(...handOvers.map(formatHandOver), '', ...formatStatus(status));
  process.exitCode = exitCodeOf(status);
  return `${result}; ${status.health}`;
}

function resolveNames(cluster: Observed, request: UpdateRequest): UpdateRequest {
  const resolve = (nodes: string[]): string[] => nodes.map((node) => requireMember(cluster, node).node);
  const ordered = <T extends { order?: string[] }>(settings: T): T =>
    settings.order ? { ...settings, order: resolve(settings.order) } : settings;
  const { defer, settings, typed } = request;
  return { ...request, defer: resolve(defer), settings: ordered(settings), typed: ordered(typed) };
}

/** What was agreed to. The leaders of a RAFT cluster may move at any time, and the order with them. */
const summarise = ({ backend }: Observed, proposal: Proposal): unknown[] => [
  proposal.settings,
  backend === 'raft' ? listNodes(proposal).sort() : listNodes(proposal),
];

/** Shows the plan, asks, takes the lease, and runs. */
export async function startUpdate(given: Call): Promise<void> {
  const { backend, journal, resume } = given;
  const { syncTimeout } = given.request.settings;
  let seen = await awaitMajority(backend, await backend.observe(given.resource), journal, syncTimeout);
  const { resource } = seen.cluster;
  const request = resolveNames(seen.cluster, given.request);
  const unfinished = findUnfinished(seen.cluster);
  if (resume && !unfinished && seen.cluster.update) {
    journal.finish(`Nothing is left to resume: the last ${seen.cluster.update.record.kind} is finished.`);
    return;
  }
  const takesOver = unfinished && (resume === true || mayReplace(request.kind, unfinished));
  const dead = takesOver ? await awaitFreeLease(backend, seen.cluster) : undefined;
  if (dead !== undefined)
    seen = await awaitMajority(backend, await backend.observe(resource), journal, syncTimeout);

  const earlier = unfinished && { ...unfinished.settings, ...request.typed };
  const kept =
    resume && earlier && backend.isLive() ? await recallCommands(seen.cluster, earlier) : undefined;
  const call = { ...given, request: { ...request, kept } };
  const shown = propose(seen.cluster, call);
  backend.requireLive('an update');
  if (request.kind === 'schema-upgrade' && !resume && shown.plan.steps.length === 0) {
    journal.finish('The live schemas are the installed ones already. Nothing was changed.');
    return;
  }
  const foreseen = await showProposal(seen, shown, call);
  const takesSnapshot = call.snapshot !== false && !resume && request.kind !== 'restart';
  const snapshotOptions = { ...shown.settings, backend: call.backend, journal };
  if (takesSnapshot) journal.say('A snapshot is taken first.');
  if (call.dryRun) {
    if (takesSnapshot) await checkSnapshotLocation(seen, snapshotOptions);
    journal.finish('Nothing stands in the way. This was a dry run, and nothing was changed.');
    return;
  }
  await confirm(shown.recalled.length > 0 ? 'Run that command, and go on?' : 'Go on?', call);
  journal.keepIn(chooseLogFolder(call.logDir));

  const interruption = catchCtrlC(journal);
  // The question may have stood for hours.
  if (takesSnapshot) {
    propose((await backend.observe(resource)).cluster, call);
    await takeSnapshotFirst(resource, snapshotOptions, interruption.soon);
  }
  const lease = await Lease.take(backend, resource, dead, (cluster) => {
    const latest = propose(cluster, call);
    if (isDeepStrictEqual(summarise(cluster, latest), summarise(cluster, shown))) return latest.record;
    throw new Refusal({ code: 'changed', why: 'the cluster has changed since this plan was shown' });
  });
  if (earlier && earlier.kept !== shown.settings.kept)
    journal.warn(...(await forgetCommands(seen.cluster, earlier)));
  journal.warn(...(await keepCommands(seen.cluster, shown.settings)));
  const nodes = listNodes(shown);
  journal.tell('begin', `the logs are in ${journal.locate()}`, { resource, nodes, logs: journal.folder });
  const { kind } = shown.record;
  const what = `baton ${kind.replace('-', ' ')}${resume ? ' --resume' : ''}`;
  const why =
    nodes.length > 0
      ? `to ${kind === 'rollback' ? 'roll back' : kind} ${nodes.join(', ')}`
      : 'to move the schema';
  const { settings } = shown;
  const run = { backend, nodes: new Nodes(settings), lease, settings, journal, interruption, foreseen };
  await backend.store.recordOutcome({ resource, what, why }, () => carryOut(run, seen.cluster));
}
