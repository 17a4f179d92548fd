import { hostname } from 'node:os';
import { settleAll } from '../../../agents/lib/system/settle';
import type { Problem } from '../../../schemas/member-report';
import type { Observed } from '../../../schemas/observed';
import type { Rehearsal } from '../../../schemas/rehearsal';
import type { Backend, View } from '../../core/backend';
import { findUpdateClaim } from '../../core/decide/claims';
import { listOnline, refuseRestoring } from '../../core/decide/members';
import { estimatePause } from '../../core/decide/pause';
import { refuseIf, unlessRefused } from '../../core/exit';
import { findCurrent, listPresent } from '../../core/update/decide/entries';
import { findMove, isHeldBack } from '../../core/update/decide/installed';
import { refuseUnreadable, runsCommand } from '../../core/update/decide/record';
import { Nodes } from '../../nodes/nodes';
import { isRemote } from '../../nodes/tools';
import { LOGINS_AT_ONCE } from './chassis/hosts';
import { readForReview, type Review, reviewChassis } from './chassis/plan';
import { findJump, type Jump } from './decide/controller-order';
import { expectsAhead } from './decide/ahead';
import { intendAnew, intendResume, type Intent, type UpdateRequest } from './decide/intent';
import { planUpdate } from './decide/plan';
import type { Plan } from './decide/step';
import { formatCommands, formatPauses, formatPlan } from './format-plan';
import type { Journal } from './journal';
import { checkHolds, checkNodes } from './preflight';
import { rehearseConversion } from './rehearse';

// The plan as it is shown, and what is checked before the question is asked.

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

export type Proposal = Intent & { plan: Plan };

export function propose(cluster: Observed, { request, resume }: Call): Proposal {
  refuseIf(refuseUnreadable(cluster) ?? refuseRestoring(cluster));
  const intent = unlessRefused((resume ? intendResume : intendAnew)(cluster, request));
  return { ...intent, plan: unlessRefused(planUpdate(cluster, intent.record)) };
}

export const listNodes = ({ plan }: Proposal): string[] =>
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
export async function showProposal(seen: View, proposal: Proposal, call: Call): Promise<Jump | undefined> {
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
