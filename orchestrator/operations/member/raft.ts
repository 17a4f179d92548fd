import { RAFT_RESOURCE } from '../../../schemas/raft';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { maskNode } from '../../backends/pacemaker/decide/mask-node';
import type { RaftBackend } from '../../backends/raft/backend';
import { Names, NAMES_KEY } from '../../backends/raft/decide/names';
import { findSeat, recordAwaited, type Seat } from '../../backends/raft/decide/seats';
import { openShell } from '../../backends/raft/files';
import { discardStaged, placeFiles, stageJoin } from '../../backends/raft/found';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import { listLiveSchemas, type Repair, requireFree, whileHeld } from '../../backends/raft/replace';
import { HISTORY_KEY, putRecord, readHistory, type RecordChange } from '../../backends/raft/store';
import { removeVoters } from '../../backends/raft/voters';
import { type MemberCommands, requireMember } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { DONE, waiting } from '../../core/decide/progress';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Refusal, refuseIf, UsageError } from '../../core/exit';
import { awaitProgress, undoOnFailure } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { print } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { describeRaftState } from '../../core/update/decide/raft';
import { refuseRaftForget, refuseRaftReseed } from './decide/raft';
import { dropFromUpdate } from './decide/update';
import type { ReseedOptions } from './reseed';

/** A change of voters takes one commit each, and perhaps an election. */
const FORGET_LIMIT = 15 * 60_000;

const putAwaited = ({ cluster }: RaftView, change: Parameters<typeof recordAwaited>[2]): RecordChange[] =>
  Object.entries(recordAwaited(cluster, cluster.raft.records, change)).map(([key, text]) => ({
    key,
    edit: () => text,
  }));

/** Each names the cluster's id, so that it can join no other, and every voter that could let it in. */
async function stageJoins(seen: RaftView, node: string): Promise<Record<string, Seat>> {
  const { cluster } = seen;
  const seats: Record<string, Seat> = {};
  for (const { key, name, cid = '', voters, leader } of cluster.raft.databases) {
    const seat = findSeat(cluster, node, key);
    if (!seat) continue;
    const remotes = voters.flatMap((voter) => (voter.node === node || voter.stale ? [] : voter.address));
    const bytes = findMember(cluster, leader)?.raft?.servers[key]?.bytes ?? 0;
    await stageJoin(openShell(seen), seat, { name, cid, remotes, bytes }).catch((error: unknown) => {
      throw new Refusal({ code: 'not-staged', why: describeFailure(error).why });
    });
    seats[key] = seat;
  }
  return seats;
}

/** Its old server leaves the voters before its new one joins, so that at no point is there one too many. */
async function rejoin(repair: Repair, node: string, seats: Record<string, Seat>): Promise<void> {
  const { backend, commands, say } = repair;
  const seen = await removeVoters(backend, ({ stale }) => stale, repair);
  const refused = refuseRaftReseed(seen.cluster, requireMember(seen.cluster, node));
  if (refused) throw new Error(refused.why);
  await whileHeld(backend, seen, { nodes: [node], schemas: listLiveSchemas(seen.cluster) }, async () => {
    say(`Stopping ${node}, and removing it from the voters.`);
    await backend.stopMember(seen, node, commands);
    await removeVoters(backend, (voter) => voter.node === node, repair);
    const files = Object.entries(seats).map(([key, { file }]) => [key, file] as const);
    await placeFiles(openShell(seen), node, Object.fromEntries(files), new Date());
    say(`Starting ${node}, and waiting for it to join.`);
    await backend.startMember(seen, node, commands);
    await awaitProgress(repair, async () => {
      const member = requireMember((await backend.observe()).cluster, node);
      return member.sync === 'in-sync' ? DONE : waiting(describeRaftState(member));
    });
  });
  // A join that an earlier try had begun may have been committed since.
  await removeVoters(backend, ({ stale }) => stale, repair);
  await backend.store.change(RAFT_RESOURCE, (now) => putAwaited(now, { settled: [node] }));
}

/** Gives a member new files, whatever it has now. It may be repeated at any point. */
export async function reseedRaft(
  backend: RaftBackend,
  typed: string,
  options: ReseedOptions & MemberCommands,
): Promise<void> {
  const first = await backend.observe(options.resource);
  const member = requireMember(first.cluster, typed);
  const { node } = member;
  refuseIf(refuseRaftReseed(first.cluster, member));
  const requireNoUpdate = await requireFree({ backend, commands: options }, first, [node]);
  print(`${node} will stop, leave the voters, set its files aside, and join the cluster afresh.`);
  await confirm(`Reseed ${node}?`, options);

  const entry = { resource: RAFT_RESOURCE, what: 'baton member reseed', why: `to give ${node} a fresh copy` };
  const repair = { backend, commands: options, say: print, timeout: options.timeout, signal: catchSignals() };
  const requireReady = ({ cluster }: RaftView): void => {
    requireNoUpdate(cluster);
    refuseIf(refuseRaftReseed(cluster, requireMember(cluster, node)));
  };
  async function replace(): Promise<string> {
    const seen = await backend.observe();
    requireReady(seen);
    const seats = await stageJoins(seen, node);
    try {
      // Once it is no voter, only this record tells that it is a member, and where.
      await backend.store.change(RAFT_RESOURCE, (now) => {
        requireReady(now);
        return putAwaited(now, { away: [node] });
      });
      const advice = `Its old files are kept; to go on, run ${joinWords(['baton', 'member', 'reseed', node])} again`;
      await undoOnFailure(
        () => rejoin(repair, node, seats),
        () => Promise.resolve(advice),
      );
    } finally {
      await discardStaged(openShell(seen), Object.values(seats));
    }
    return `${node} is in sync`;
  }
  await withRepairLock(backend, first, entry.what, () => backend.store.recordOutcome(entry, replace));
  print(`${node} is in sync, on a fresh copy. Its old files are in baton snapshot list, as set-aside.`);
}

function eraseNode(backend: RaftBackend, seen: RaftView, node: string): RecordChange[] {
  const { update, now } = seen.cluster;
  const history = valueOf(readHistory(seen));
  const record = dropFromUpdate(update?.record, node, now);
  const unname = (text: string | undefined): string =>
    formatRecord(
      Object.fromEntries(
        Object.entries(valueOf(readRecord(Names, text)) ?? {}).filter(([, name]) => name !== node),
      ),
    );
  return [
    ...backend.bringBack(seen, node),
    ...(record ? backend.store.put(seen, record) : []),
    ...(history
      ? putRecord(HISTORY_KEY, { ...history, events: history.events.map((each) => maskNode(each, node)) })
      : []),
    ...putAwaited(seen, { settled: [node] }),
    { key: NAMES_KEY, edit: unname },
  ];
}

/** Its files stay where they are: no cluster takes them back, while without them a start could found a new one. */
export async function forgetRaft(
  backend: RaftBackend,
  typed: string,
  options: { resource?: string; yes?: boolean },
): Promise<void> {
  const first = await backend.observe(options.resource);
  const { members, raft } = first.cluster;
  let node: string;
  try {
    node = requireMember(first.cluster, typed).node;
  } catch (error) {
    // A node that has never answered goes by its address, and may be the one that was meant.
    if (!(error instanceof UsageError) || members.some((each) => each.node === each.raft?.address))
      throw error;
    print(`Baton has no record of ${typed}, and it is no voter. Nothing was changed.`);
    return;
  }
  const requireGone = ({ cluster }: RaftView): void => {
    const member = findMember(cluster, node);
    refuseIf(member && refuseRaftForget(cluster, member));
  };
  requireGone(first);
  const requireNoUpdate = await requireFree({ backend, commands: {} }, first, []);
  const votes = raft.databases.flatMap(({ name, voters }) =>
    voters.flatMap((voter) =>
      voter.node === node ? `  the voter ${voter.id} at ${voter.address}, of ${name}` : [],
    ),
  );
  print(`To be removed for ${node}:`, ...votes, "  its name in Baton's records");
  await confirm(`Forget ${node}?`, options);

  const entry = { resource: RAFT_RESOURCE, what: 'baton member forget', why: 'a node has left the cluster' };
  async function remove(): Promise<string> {
    // It stays in view through this record, should the command be cut short between the two databases.
    await backend.store.change(RAFT_RESOURCE, (seen) => {
      requireNoUpdate(seen.cluster);
      requireGone(seen);
      return putAwaited(seen, { away: [node] });
    });
    const limits = { timeout: FORGET_LIMIT, signal: catchSignals() };
    await removeVoters(backend, (voter) => voter.stale || (voter.node === node && !voter.heard), limits);
    await backend.store.change(RAFT_RESOURCE, (seen) => {
      if (seen.cluster.raft.databases.some(({ voters }) => voters.some((voter) => voter.node === node)))
        throw new Error(`${node} has come back meanwhile; see baton status`);
      return eraseNode(backend, seen, node);
    });
    return 'its voters and records are removed';
  }
  await withRepairLock(backend, first, entry.what, () => backend.store.recordOutcome(entry, remove));
  print(`${node} is forgotten.`);
}
