import { hostname } from 'node:os';
import type { HookResult } from '../../../schemas/hook';
import { findMaster, isKeptOut, type Observed } from '../../../schemas/observed';
import type { UpdateRecord } from '../../../schemas/update-record';
import { type Backend, type MemberCommands, requireMember, type View } from '../../core/backend';
import { describeFailure, refuseIf, UsageError } from '../../core/exit';
import { type Lease, newToken } from '../../core/lease';
import { print, printJson } from '../../core/terminal/print';
import { describeUpdate } from '../../core/update/decide/describe';
import { amendEntry, findEntry, listLeft } from '../../core/update/decide/entries';
import { listInstalledChanges } from '../../core/update/decide/installed';
import { findUnfinished } from '../../core/update/decide/record';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { findUser, isRemote } from '../../nodes/tools';
import { reviewChassis } from './chassis/plan';
import { findJump } from './decide/controller-order';
import { beginCommand, beginRecord } from './decide/next-record';
import { judgeAfter, judgeBefore, nextAfterStep, nextBeforeStep, skipAlike } from './decide/turn';
import { awaitTurn, type TurnCall } from './hook-turn';
import type { Journal } from './journal';
import { runUpdate } from './loop';
import { checkHolds, checkOwnNode } from './preflight';
import { launchMember } from './raft-actions';
import { catchCtrlC, type Run } from './run';
import { checkSnapshotLocation, takeSnapshotFirst } from './snapshot-first';

/** The record needs one, though a hook runs no command. */
const COMMAND_TIMEOUT = 30 * 60_000;

export interface HookOptions extends Login, MemberCommands {
  node?: string;
  id?: string;
  skip?: boolean;
  defer?: string[];
  allowNoBackup?: boolean;
  excludeChassis?: string[];
  timeout: number;
  syncTimeout: number;
  hold?: number;
  snapshot?: boolean;
  dryRun?: boolean;
  resource?: string;
  json?: boolean;
}

interface Call extends HookOptions {
  hook: HookResult['hook'];
  backend: Backend;
  journal: Journal;
}

type Unopened = Omit<Call, 'backend'> & Partial<Pick<Call, 'backend'>>;

type HookOutcome = Pick<HookResult, 'outcome' | 'changed' | 'code' | 'why'>;

/** What is known of the call so far, for a failure to tell of. */
type Subject = Pick<HookResult, 'resource' | 'node'>;

function beginRun(
  { backend, journal, request, stopCommand, startCommand }: Call & TurnCall,
  lease: Lease,
): Run {
  const settings = { ...request.settings, stopCommand, startCommand };
  return { backend, nodes: new Nodes(settings), lease, settings, journal, interruption: catchCtrlC(journal) };
}

/** A node that is out already can do the chassis no more harm, and must be finished. */
async function checkChassis(call: Call & TurnCall, seen: View, record: UpdateRecord): Promise<void> {
  const { backend, journal, request } = call;
  if (isKeptOut(seen.cluster, request.node)) return;
  const context = { backend, nodes: new Nodes(call), journal, settings: request.settings };
  refuseIf((await reviewChassis(context, seen, record, findJump(seen.cluster, record))).problem);
}

/** Under the lease, so that hooks which are fired together see what the others installed, and take one snapshot. */
async function checkAndSnapshot(run: Run, call: Call & TurnCall, first: Observed): Promise<void> {
  const { backend, lease, interruption } = run;
  try {
    const seen = await backend.observe(lease.resource);
    const record = lease.read(seen.cluster);
    await checkChassis(call, seen, record);
    if (!call.snapshot || record.nodes.some(({ touched }) => touched)) return;
    await takeSnapshotFirst(lease.resource, call, interruption.soon);
  } catch (error) {
    await lease.giveBack(first.update?.record);
    throw error;
  }
}

async function beforeUpdate(call: Call & TurnCall): Promise<HookOutcome> {
  const { backend, resource } = call;
  const { node, hold } = call.request;
  const { lease, idle, first } = await awaitTurn(call, judgeBefore);
  if (idle) {
    const { code, why } = idle;
    return { outcome: code === 'ready' ? code : 'already-updated', changed: false, code, why };
  }
  const changed = !isKeptOut(first, node);
  if (!lease) {
    const record = findUnfinished(first) ?? beginRecord(first, call.request);
    const seen = await backend.observe(resource);
    await checkChassis(call, seen, record);
    if (call.snapshot && !findUnfinished(first)) await checkSnapshotLocation(seen, call);
    const handOver = findMaster(first)?.node === node ? 'the master would be handed over, and ' : '';
    return { outcome: 'ready', changed, code: 'dry-run', why: `${handOver}${node} would be kept out` };
  }
  const run = beginRun(call, lease);
  await checkAndSnapshot(run, call, first);
  const entry = { resource, what: 'baton hook before-update', why: `to update ${node}` };
  await backend.store.recordOutcome(entry, async () => {
    await runUpdate(run, {
      next: (cluster, record, stopping) => nextBeforeStep(cluster, record, node, stopping),
      end: ({ now }, record) => amendEntry(beginCommand(record, node), node, { turnEnds: now + hold }),
    });
    return 'kept out';
  });
  return { outcome: 'ready', changed, code: 'ready', why: `${node} is kept out, and may be updated` };
}

async function afterUpdate(call: Call & TurnCall): Promise<HookOutcome> {
  const { backend, resource } = call;
  const { node } = call.request;
  const { lease, idle, first } = await awaitTurn(call, judgeAfter);
  if (idle) return { outcome: 'nothing-to-do', changed: false, code: idle.code, why: idle.why };
  const taken =
    isKeptOut(first, node) || (first.update && findEntry(first.update.record, node)?.touched) === true;
  const result: HookOutcome = taken
    ? { outcome: 'updated', changed: true, code: 'updated', why: `${node} is in sync` }
    : { outcome: 'nothing-to-do', changed: false, code: 'skipped', why: `${node} needs no update` };
  if (!lease) return { ...result, code: 'dry-run', why: taken ? `${node} would be let back` : result.why };
  const run = beginRun(call, lease);
  const entry = { resource, what: 'baton hook after-update', why: `to finish ${node}` };
  await backend.store.recordOutcome(entry, async () => {
    await runUpdate(run, {
      next: (cluster, record, stopping) => nextAfterStep(cluster, record, node, stopping),
      end: skipAlike,
    });
    return result.why;
  });
  return result;
}

/** Without this member a RAFT cluster may take no write, and so give no turn. */
const isNeededBack = (cluster: Observed, node: string): boolean =>
  cluster.backend === 'raft' &&
  !cluster.quorum &&
  isKeptOut(cluster, node) &&
  findUnfinished(cluster)?.kind === 'hooks';

async function carryOut(call: Call, subject: Subject): Promise<HookOutcome> {
  const { hook, backend, id, skip, allowNoBackup, syncTimeout, hold = 0 } = call;
  backend.requireLive('a hook');
  if (isRemote() && call.node === undefined) throw new UsageError('with --via, name the node with --node');
  const own = await backend.findOwnNode(`baton hook ${hook} --node ${call.node ?? hostname()}`);
  subject.node = call.node ?? own;
  const seen = await backend.observe(call.resource);
  const resource = (subject.resource = seen.cluster.resource);
  const { node } = requireMember(seen.cluster, subject.node);
  subject.node = node;
  const defer = (call.defer ?? []).map((each) => requireMember(seen.cluster, each).node);
  if (hook === 'before-update') {
    // Whoever gives this hook a command of their own will give the other one too.
    const commands = { startCommand: call.startCommand ?? call.stopCommand };
    if (node === own) await checkOwnNode(backend.checkNode(seen, commands), node);
    await checkHolds(backend, seen);
  } else if (isNeededBack(seen.cluster, node) && !skip && !call.dryRun)
    await launchMember(backend, seen, node, call);

  const settings = {
    allowNoBackup,
    excludeChassis: call.excludeChassis,
    timeout: COMMAND_TIMEOUT,
    syncTimeout,
  };
  const update = { kind: 'hooks' as const, token: newToken(), id, by: findUser(), settings, defer };
  const request = { ...update, node, hold, skip };
  return (hook === 'before-update' ? beforeUpdate : afterUpdate)({ ...call, resource, request });
}

async function describeResult(call: Unopened, subject: Subject, outcome: HookOutcome): Promise<HookResult> {
  const { hook, backend } = call;
  const seen = subject.resource === null ? null : await backend?.observe(subject.resource).catch(() => null);
  const cluster = seen?.cluster;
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

/** Even a cluster that cannot be found gives a result. */
export async function runHook(
  given: Omit<Call, 'backend'>,
  choose: (options: HookOptions) => Promise<Backend>,
): Promise<void> {
  const subject: Subject = { resource: null, node: given.node ?? null };
  const call: Unopened = { ...given };
  try {
    const backend = (call.backend = await choose(given));
    const outcome = await carryOut({ ...given, backend }, subject);
    if (call.json) printJson(await describeResult(call, subject, outcome));
    else print(`${outcome.why} [${outcome.outcome}]`);
  } catch (error) {
    const { outcome, code, why } = describeFailure(error);
    const changed = call.journal.hasTold('keep-out', 'put-back', 'let-in', 'hand-over', 'hold', 'convert');
    if (call.json) printJson(await describeResult(call, subject, { outcome, changed, code, why }));
    throw error;
  }
}
