import { readStored } from '../../../agents/lib/cib/records';
import { findDaemons } from '../../../agents/lib/system/daemons';
import { Deadline, TimeoutError } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { takeLock } from '../../../agents/lib/system/lock';
import { Swap } from '../../../agents/node/swap';
import type { Problem } from '../../../schemas/member-report';
import { findMaster, type Observed } from '../../../schemas/observed';
import { valueOf } from '../../../schemas/record';
import { consentKey, SchemaConsent } from '../../../schemas/schema-consent';
import { Restoration } from '../../../schemas/snapshot';
import { type HostSpec, specifyOnHost } from '../../backends/pacemaker/host-files';
import type { Observation } from '../../backends/pacemaker/observe';
import { type Backend, requireMember, type View } from '../../core/backend';
import { listFailureKeys } from '../../core/decide/members';
import { DONE, type Progress, waiting } from '../../core/decide/progress';
import { describeFailure, Refusal, refuseIf } from '../../core/exit';
import { awaitProgress } from '../../core/operation';
import { catchSignals, interruptibly, refuseIfAborted } from '../../core/terminal/signals';
import { isHeld } from '../../core/update/decide/describe';
import { refuseRunning } from '../../core/update/decide/record';
import { findNodeName, isRemote } from '../../nodes/tools';
import { LATEST } from '../../snapshots/decide/names';
import { findSnapshot, type Scope } from '../../snapshots/list';
import { runOnGateway } from '../../snapshots/on-gateway';
import { RestoreBan } from './ban';
import {
  buildFloor,
  judgeServing,
  listBehind,
  predictSchemaMove,
  refuseRestore,
  type RestoredDatabase,
} from './decide/plan';
import { discardStaged, stageSnapshot } from './stage';

export interface RestoreCall extends Scope {
  backend: Backend;
  name: string;
  /** For the stop, for the promotion, and for the other members' copies, each. */
  timeout: number;
  /** Is shown what would be done. It gives false, or throws, if nothing is to be. */
  approve: (plan: Restoration) => Promise<boolean>;
  say: (sentence: string) => void;
}

interface Work {
  call: RestoreCall;
  resource: string;
  node: string;
  spec: HostSpec;
  restored: RestoredDatabase[];
  signal: AbortSignal;
}

function requireFit({ store }: Backend, seen: View, node: string, spec: HostSpec): void {
  const { cluster } = seen;
  const update = isHeld(cluster) ? cluster.update?.record : undefined;
  refuseIf(refuseRestore(cluster, node) ?? (update && refuseRunning(update)));
  store.readFloor(seen);
  if (process.geteuid?.() !== 0)
    throw new Refusal({ code: 'not-root', why: "only root may replace the databases' files" });
  if (spec.hasFiles) return;
  const why = `no storage-mapping of ${cluster.parent.id} with a source-dir holds the databases' files`;
  throw new Refusal({ code: 'no-host-files', why });
}

/** It goes with the process, so whoever has it knows that a restore which this node's claim tells of is dead. */
function lockNode(resource: string): Promise<() => void> {
  return takeLock(`/run/baton/restore-${resource}.lock`, Deadline.after(2000)).catch((error: unknown) => {
    if (!(error instanceof TimeoutError)) throw error;
    throw new Refusal({ code: 'restore-running', why: 'another restore is running on this node' });
  });
}

/** Gives the names of the files that were set aside. Unless the floor was written, it leaves the old data in service. */
async function replaceData({ call, resource, node, spec, restored, signal }: Work): Promise<string[]> {
  const at = restored[0]?.record.at;
  if (!at) throw new Error(`${resource} has no databases`);
  const keys = restored.map(({ key }) => key);
  const [ban, swap] = [new RestoreBan(call.backend, resource, node), new Swap(spec)];
  refuseIfAborted(signal);
  await ban.begin();
  try {
    call.say('Stopping every member.');
    await ban.awaitStop(call.timeout, signal);
    call.say(`Replacing the files on ${node}.`);
    await swap.setAside();
    swap.place();
    await ban.commit((old) => buildFloor(old, node, keys, at));
    return swap.kept;
  } catch (error) {
    const { why } = describeFailure(error);
    let left = 'Nothing was restored, and the members start again on the data that they had';
    try {
      // A write whose answer was lost may have been made.
      const { cluster } = await call.backend.observe(resource);
      if (cluster.floor?.positions[keys[0] ?? '']?.history === at.history) return swap.kept;
      // A member that runs has the files open, and sets them aside itself.
      if (findDaemons(resource).length === 0) swap.undo();
      await ban.lift();
    } catch (failure) {
      left = `The members start again within two minutes: see baton status (${messageOf(failure)})`;
    }
    throw new Error(`${why}. ${left}`, { cause: error });
  }
}

/** Gives what is still amiss. */
async function awaitService(
  { call, resource, node, restored, signal }: Work,
  known: string[],
): Promise<Problem[]> {
  const history = restored[0]?.record.at.history ?? '';
  const watch = (judge: (cluster: Observed) => Progress): Promise<void> =>
    awaitProgress({ ...call, signal }, async () => judge((await call.backend.observe(resource)).cluster));
  call.say(`Waiting for ${node} to be promoted.`);
  await watch((cluster) => judgeServing(cluster, node, history, known)).catch((error: unknown) => {
    const why = `the restored files are in place on ${node}, and no other copy may be promoted, but ${messageOf(error)}`;
    throw new Error(`${why}; see baton status`, { cause: error });
  });
  call.say('The restored data is served. Waiting for the other members to copy it.');
  let amiss: Problem[] = [];
  // The restore has succeeded however this ends, and the last look tells what is missing.
  await watch((cluster) => {
    const behind = listBehind(cluster);
    amiss = [...(findMaster(cluster)?.report?.problems ?? []), ...behind];
    return behind.some(({ coming }) => coming) ? waiting('') : DONE;
  }).catch(() => undefined);
  return amiss.map(({ code, why }) => ({ code, why }));
}

async function carryOut(work: Work, plan: Restoration): Promise<Restoration> {
  const { resource, node } = work;
  const { backend } = work.call;
  const entry = { resource, what: 'baton snapshot restore', why: `to go back to ${plan.name}` };
  const { result } = await backend.store.recordOutcome(entry, async () => {
    const known = listFailureKeys((await backend.observe(resource)).cluster);
    const kept = await replaceData(work);
    const { disabled, parent } = (await backend.observe(resource)).cluster;
    const why = `${parent.id} is disabled, and serves the restored data after: pcs resource enable ${parent.id}`;
    const warnings = disabled ? [{ code: 'disabled', why }] : await awaitService(work, known);
    const outcome = disabled ? ('placed' as const) : ('restored' as const);
    return { why: `restored on ${node}`, result: { ...plan, outcome, kept, warnings } };
  });
  return result;
}

export const listLastWrites = (restored: { key: string; lastWrite?: number }[]): Restoration['lastWrites'] =>
  restored.map(({ key, lastWrite }) => ({
    key,
    time: lastWrite === undefined ? null : new Date(lastWrite).toISOString(),
  }));

async function restoreHere(seen: Observation, call: RestoreCall): Promise<Restoration> {
  call.backend.requireLive('a restore');
  const { cluster } = seen;
  const [resource, spec, node] = [seen.resource.id, specifyOnHost(seen), await findNodeName()];
  requireFit(call.backend, seen, node, spec);
  const unlock = await lockNode(resource);
  try {
    const { found, warnings: unseen } = await findSnapshot(seen, call.name, call);
    call.say(`Verifying ${found.name}.`);
    const { restored, warnings } = await interruptibly((signal) =>
      stageSnapshot(found, { cluster, databases: spec.databases, signal }),
    );
    const consent = valueOf(readStored(seen.cib, SchemaConsent, consentKey(resource)));
    const rules = { upgrade: spec.upgrade, consent };
    const schemas = predictSchemaMove(requireMember(cluster, node), restored, rules);
    const plan: Restoration = {
      name: found.name,
      created: found.created,
      lastWrites: listLastWrites(restored),
      node,
      outcome: 'dry-run',
      kept: [],
      warnings: [...unseen, ...warnings, ...(schemas ? [schemas] : [])],
    };
    if (!(await call.approve(plan))) return plan;
    return await carryOut({ call, resource, node, spec, restored, signal: catchSignals() }, plan);
  } finally {
    discardStaged(spec.databases);
    unlock();
  }
}

/** The question is asked here, and the answer holds for the snapshot that was shown. */
async function restoreOnGateway(resource: string, call: RestoreCall): Promise<Restoration> {
  const { location, timeout } = call;
  const options = { resource, location, timeout: `${timeout / 1000}` };
  const run = (name: string, flags: object): Promise<Restoration> =>
    runOnGateway(Restoration, ['restore', name], { ...options, ...flags }, call);
  const plan = await run(call.name, { 'dry-run': true });
  if (!(await call.approve(plan))) return plan;
  call.say(`Restoring on ${plan.node}, which goes on even if this command ends.`);
  return run(call.name === LATEST ? plan.name : call.name, { yes: true });
}

/** Puts a snapshot in place of all data, through the member on this node or on the gateway. */
export const restoreSnapshot = (seen: Observation, call: RestoreCall): Promise<Restoration> =>
  isRemote() ? restoreOnGateway(seen.resource.id, call) : restoreHere(seen, call);
