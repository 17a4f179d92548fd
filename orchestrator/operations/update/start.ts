import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { settleAll } from '../../../agents/lib/system/settle';
import type { Problem } from '../../../schemas/member-report';
import type { Observed } from '../../../schemas/observed';
import type { Rehearsal } from '../../../schemas/rehearsal';
import { type Backend, requireMember, type View } from '../../core/backend';
import { findUpdateClaim } from '../../core/decide/claims';
import { listOnline, refuseRestoring } from '../../core/decide/members';
import { estimatePause } from '../../core/decide/pause';
import { Refusal, refuseIf, unlessRefused } from '../../core/exit';
import { awaitFreeLease, Lease } from '../../core/lease';
import { confirm } from '../../core/terminal/confirm';
import { formatHandOver } from '../../core/terminal/pause';
import { findCurrent, listPresent } from '../../core/update/decide/entries';
import { findMove, isHeldBack } from '../../core/update/decide/installed';
import { MOVED_UNASKED } from '../../core/update/decide/raft-findings';
import { findUnfinished, refuseUnreadable, runsCommand } from '../../core/update/decide/record';
import { addChassis } from '../../inspect/chassis/status';
import { diagnose } from '../../inspect/status/decide/diagnose';
import { formatStatus } from '../../inspect/status/format';
import { exitCodeOf } from '../../inspect/status/read';
import { Nodes } from '../../nodes/nodes';
import { isRemote } from '../../nodes/tools';
import { LOGINS_AT_ONCE } from './chassis/hosts';
import { readForReview, type Review, reviewChassis } from './chassis/plan';
import { findJump, type Jump } from './decide/controller-order';
import { expectsAhead } from './decide/ahead';
import { intendAnew, intendResume, type Intent, mayReplace, type UpdateRequest } from './decide/intent';
import { planUpdate } from './decide/plan';
import type { Plan } from './decide/step';
import { formatCommands, formatPauses, formatPlan } from './format-plan';
import { Stopped } from './halt';
import { chooseLogFolder, type Journal } from './journal';
import { forgetCommands, keepCommands, recallCommands } from './kept-commands';
import { runUpdate } from './loop';
import { checkHolds, checkNodes } from './preflight';
import { awaitMajority } from './raft-actions';
import { rehearseConversion } from './rehearse';
import { catchCtrlC, type Run } from './run';
import { checkSnapshotLocation, takeSnapshotFirst } from './snapshot-first';

/** One call of update, rollback, restart or schema upgrade. */
export interface Call {
  backend: Backend;
  request: UpdateRequest;
  journal: Journal;
  resource?: string;
  resume?: boolean;
  dryRun?: boolean;
  schemas?: string;
  logDir?: string;
  /** False to take none first. */
  snapshot?: boolean;
  yes?: boolean;
}

type Proposal = Intent & { plan: Plan };

function propose(cluster: Observed, { request, resume }: Call): Proposal {
  refuseIf(refuseUnreadable(cluster) ?? refuseRestoring(cluster));
  const intent = unlessRefused((resume ? intendResume : intendAnew)(cluster, request));
  return { ...intent, plan: unlessRefused(planUpdate(cluster, intent.record)) };
}

const listNodes = ({ plan }: Proposal): string[] =>
  plan.steps.flatMap((step) => (step.kind === 'node' ? step.node : []));

/** What is begun on a node is finished first, and the chassis are judged after that. */
async function planChassis(
  seen: View,
  { record, settings }: Proposal,
  { backend, journal, dryRun }: Call,
  reading: ReturnType<typeof readForReview>,
  rehearsal?: Rehearsal,
): Promise<Review | undefined> {
  const context = { backend, nodes: new Nodes(settings), journal, settings };
  const jump = findJump(seen.cluster, record, rehearsal?.databases);
  const logins = dryRun ? LOGINS_AT_ONCE : Infinity;
  const review = await reviewChassis(context, seen, record, jump, { logins, reading });
  const isBegun = findCurrent(seen.cluster, record) ?? findUpdateClaim(seen.cluster) ?? record.timers;
  return review.problem && isBegun ? undefined : review;
}

/** With the given schemas; or else, where that is all there is to know, with those that a member has installed. */
async function rehearseBeforehand(
  seen: View,
  proposal: Proposal,
  call: Call,
): Promise<{ rehearsal?: Rehearsal; problem?: Problem }> {
  const { record, settings, plan } = proposal;
  const { backend, journal, schemas: folder, dryRun } = call;
  const upgrading = record.kind === 'schema-upgrade';
  const ahead = listPresent(seen.cluster, record).find(findMove);
  const target = folder === undefined ? (dryRun || upgrading) && ahead && { node: ahead.node } : { folder };
  if (!target) {
    if (dryRun && record.kind !== 'restart')
      journal.say('Nothing was rehearsed: give the schemas that the command installs with --schemas PATH.');
    return {};
  }
  const heldBack = folder === undefined && ahead !== undefined && isHeldBack(ahead, record);
  const [successor] = plan.steps.flatMap((step) =>
    step.kind === 'hand-over' && step.movesSchema ? step.to : [],
  );
  const backwards = record.kind === 'rollback' || (upgrading && heldBack);
  const context = { backend, nodes: new Nodes(settings), journal, settings };
  const conversion = { kind: record.kind, target, successor, backwards };
  return rehearseConversion(context, seen, conversion);
}

async function checkMembers(seen: View, proposal: Proposal, backend: Backend): Promise<void> {
  const { record, settings } = proposal;
  const nodes = listNodes(proposal);
  const reachable = nodes.filter((node) => listOnline(seen.cluster).includes(node));
  const logsIn = runsCommand(record.kind) || settings.healthCommand !== undefined || backend.name === 'raft';
  const mayBeAhead = runsCommand(record.kind) || seen.cluster.members.some(findMove);
  await settleAll([
    ...(logsIn ? [checkNodes(backend.checkNode(seen, settings), new Nodes(settings), reachable)] : []),
    ...(mayBeAhead && nodes.length > 0 ? [checkHolds(backend, seen)] : []),
  ]);
}

/** Gives what the chassis were judged by. */
async function showProposal(seen: View, proposal: Proposal, call: Call): Promise<Jump | undefined> {
  const { backend, journal } = call;
  const { record, settings, recalled, plan } = proposal;
  const nodes = listNodes(proposal);
  const manual = seen.resource.parameters.schema_upgrade?.trim().toLowerCase() === 'manual';
  const handOvers = plan.steps.filter((step) => step.kind === 'hand-over');
  const site = handOvers.length > 0 ? await backend.readSite(seen) : null;
  const mayConvert =
    record.kind !== 'restart' &&
    !(manual && record.kind === 'update') &&
    handOvers.some((step) => step.movesSchema);
  const pause = site && estimatePause(site, 'none');
  const convertingPause =
    site && mayConvert ? estimatePause(site, expectsAhead(seen.cluster) ? 'ahead' : 'unrehearsed') : null;
  const lines = [...formatPlan(seen.cluster, record, plan, manual), ...formatPauses(pause, convertingPause)];
  const { resource } = seen.cluster;
  journal.show('plan', lines, { resource, kind: record.kind, steps: plan.steps, pause, convertingPause });
  journal.say(...formatCommands(settings, recalled), '');
  if (settings.reboot && !isRemote() && nodes.includes(seen.cluster.raft?.own ?? hostname())) {
    const why = `this process ends when ${hostname()} reboots: then run baton update --resume, or use --via from outside`;
    journal.warn({ code: 'reboots-own-node', why });
  }
  // Thousands of chassis take as long to read as the logins take.
  const reading = readForReview({ backend, settings }, seen, record);
  await checkMembers(seen, proposal, backend);
  const { rehearsal, problem } = await rehearseBeforehand(seen, proposal, call);
  const review = await planChassis(seen, proposal, call, reading, rehearsal);
  refuseIf(problem ?? review?.problem);
  return review?.jump;
}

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
