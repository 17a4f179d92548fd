import { RAFT_RESOURCE } from '../../../schemas/raft';
import type { RaftBackend } from '../../backends/raft/backend';
import { findSeat, type Seat } from '../../backends/raft/decide/seats';
import { openShell } from '../../backends/raft/files';
import { discardStaged, placeFiles, stageJoin } from '../../backends/raft/found';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import { listLiveSchemas, type Repair, requireFree, whileHeld } from '../../backends/raft/replace';
import { putAwaited, removeVoters } from '../../backends/raft/voters';
import { type MemberCommands, requireMember } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { DONE, waiting } from '../../core/decide/progress';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Refusal, refuseIf } from '../../core/exit';
import { awaitProgress, undoOnFailure } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { print } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { describeRaftState } from '../../core/update/decide/raft';
import { refuseRaftReseed } from './decide/raft';
import type { ReseedOptions } from './reseed';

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
