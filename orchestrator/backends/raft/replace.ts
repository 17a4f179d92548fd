import { messageOf } from '../../../agents/lib/system/errors';
import { settleAll } from '../../../agents/lib/system/settle';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import type { Member, ObservedRaft } from '../../../schemas/observed';
import { type MemberCommands, requireMember } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { DONE, waiting } from '../../core/decide/progress';
import { describeFailure, refuseIf } from '../../core/exit';
import { awaitFreeLease } from '../../core/lease';
import { awaitProgress, haltIfAborted, type Limits, undoOnFailure } from '../../core/operation';
import { describeRaftState } from '../../core/update/decide/raft';
import { findUnfinished, refuseLeased } from '../../core/update/decide/record';
import type { RaftBackend } from './backend';
import { isPresent, listPresent, listSeats } from './decide/seats';
import { openShell } from './files';
import { placeFiles } from './found';
import type { RaftView } from './observe';

// Gives members other files: what a restore, a salvage and a reseed have in common.

export interface Repair extends Limits {
  backend: RaftBackend;
  commands: MemberCommands;
  say: (sentence: string) => void;
}

/**
 * The members that `--down` names. A name that is none vouches for nothing, and is no error: a command that was cut
 * short may have left its node out of the new cluster already, and is repeated as it was typed.
 */
export const listDown = (cluster: ObservedRaft, typed: string[] = []): string[] =>
  typed.flatMap((name) => {
    try {
      return requireMember(cluster, name).node;
    } catch {
      return [];
    }
  });

/** Refuses while an update lives, or if one of `nodes` could not be started. It gives a check for later looks. */
export async function requireFree(
  { backend, commands }: Pick<Repair, 'backend' | 'commands'>,
  seen: RaftView,
  nodes: string[],
): Promise<(cluster: ObservedRaft) => void> {
  const { script, judge } = backend.checkNode(seen, commands);
  for (const node of nodes) judge(node, await backend.read(seen, node, { text: script, args: [] }));
  const dead = await awaitFreeLease(backend, seen.cluster);
  return (cluster) => refuseIf(refuseLeased(cluster, dead));
}

/**
 * Keeps ovn-ctl from converting the cluster as it starts one of `nodes`, where that has other schemas installed than
 * `schemas`. A hold that an update has put on the others is left for that update to release.
 */
export async function whileHeld<T>(
  { converter }: RaftBackend,
  seen: RaftView,
  { nodes, schemas }: { nodes: string[]; schemas: Record<string, SchemaId | undefined> },
  work: () => Promise<T>,
): Promise<T> {
  const { members } = seen.cluster;
  const differs = ({ report }: Member): boolean =>
    Object.entries(schemas).some(
      ([key, live]) => live && report?.databases[key]?.installed?.hash !== live.hash,
    );
  const mayUpdate = findUnfinished(seen.cluster) !== undefined || !seen.cluster.raft.records;
  const isUpdating = mayUpdate && members.some(({ raft }) => raft?.holdsConversion);
  const held = members.filter((each) => nodes.includes(each.node) && (isUpdating || differs(each)));
  try {
    for (const { node } of held) await converter.hold(seen, node);
    return await work();
  } finally {
    if (!isUpdating) for (const { node } of held) await converter.release(seen, node);
  }
}

export const listLiveSchemas = ({ raft }: ObservedRaft): Record<string, SchemaId | undefined> =>
  Object.fromEntries(raft.databases.map(({ key, live }) => [key, live]));

/** Side by side, since ovn-ctl waits for a majority as it starts a server. It gives what went wrong. */
async function startAll({ backend, commands }: Repair, seen: RaftView, nodes: string[]): Promise<Problem[]> {
  const starts = await Promise.allSettled(nodes.map((node) => backend.startMember(seen, node, commands)));
  return starts.flatMap((start) => {
    if (start.status === 'fulfilled') return [];
    const { code, why } = describeFailure(start.reason);
    return { code, why };
  });
}

/** Stops every member that answers and runs `prepare`. If either fails, it starts those again that were running. */
export function stopAll<T>(repair: Repair, seen: RaftView, prepare: () => Promise<T>): Promise<T> {
  const { backend, commands, say, signal } = repair;
  const nodes = listPresent(seen.cluster);
  async function stop(): Promise<T> {
    say(`Stopping ${nodes.join(', ')}.`);
    await settleAll(nodes.map((node) => backend.stopMember(seen, node, commands)));
    const prepared = await prepare();
    haltIfAborted(signal);
    return prepared;
  }
  return undoOnFailure(stop, async () => {
    const running = nodes.filter((node) => findMember(seen.cluster, node)?.role !== 'stopped');
    const failures = (await startAll(repair, seen, running)).map(({ why }) => `; ${why}`);
    return `No file was replaced, and the members that ran are started again${failures.join('')}`;
  });
}

const adviseReturn = (node: string): string =>
  `${node} was away, and still has the old cluster: once it is back run baton member reseed ${node}, or else baton member forget ${node}`;

/** Gives what is still amiss once the new cluster serves. */
async function awaitService(
  repair: Repair,
  nodes: string[],
  cids: Record<string, string>,
): Promise<Problem[]> {
  const { backend, say } = repair;
  const serves = ({ quorum, raft }: ObservedRaft): boolean =>
    quorum && raft.databases.every(({ key, cid }) => cid === (cids[key] ?? cid));
  await awaitProgress(repair, async () =>
    serves((await backend.observe()).cluster) ? DONE : waiting('it has elected no leader'),
  );
  say('The new cluster serves. Waiting for every member to follow.');
  let amiss: Problem[] = [];
  // It has succeeded however this ends, and the last look tells what is missing.
  await awaitProgress(repair, async () => {
    const { members } = (await backend.observe()).cluster;
    const behind = members.filter(({ node, sync }) => nodes.includes(node) && sync !== 'in-sync');
    amiss = behind.map((member) => ({ code: 'not-in-sync', why: describeRaftState(member) }));
    return behind.length > 0 ? waiting('') : DONE;
  }).catch(() => undefined);
  return amiss;
}

export interface Replacement {
  /** The id of each database's new cluster, by key. A database that has none keeps its files. */
  cids: Record<string, string>;
  /** These get their files after the others. */
  last?: string[];
}

/**
 * Puts the staged files in place on the stopped members, and starts them. No signal ends it between the two. It gives
 * the paths of each node's old files.
 */
export async function switchCluster(
  repair: Repair,
  seen: RaftView,
  { cids, last = [] }: Replacement,
): Promise<{ kept: Record<string, string[]>; warnings: Problem[] }> {
  const { cluster } = seen;
  const nodes = listPresent(cluster).sort((a, b) => Number(last.includes(a)) - Number(last.includes(b)));
  const [kept, time]: [Record<string, string[]>, Date] = [{}, new Date()];
  repair.say('Replacing the files.');
  const seats = Object.keys(cids).flatMap((key) => listSeats(cluster, key).map((seat) => ({ ...seat, key })));
  try {
    for (const node of nodes) {
      const files = seats.flatMap((seat) => (seat.node === node ? [[seat.key, seat.file] as const] : []));
      kept[node] = await placeFiles(openShell(seen), node, Object.fromEntries(files), time);
    }
  } catch (error) {
    const why = `${messageOf(error)}. The members stay stopped, and every old file is kept: run the command again`;
    throw new Error(why, { cause: error });
  }

  repair.say('Starting the members.');
  const failures = await startAll(repair, seen, nodes);
  const fail = (why: string): never => {
    throw new Error(`the new files are in place, but ${why}; see baton status`);
  };
  if (failures.length * 2 >= nodes.length) fail(failures.map(({ why }) => why).join('; '));
  const awaited = failures.length > 0 ? [] : nodes;
  const amiss = await awaitService(repair, awaited, cids).catch((error: unknown) => fail(messageOf(error)));
  const absent = cluster.members.filter((member) => !isPresent(member));
  const missed = absent.map(({ node }) => ({ code: 'awaited', why: adviseReturn(node) }));
  return { kept, warnings: [...failures, ...amiss, ...missed] };
}
