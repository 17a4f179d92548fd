import { RAFT_RESOURCE } from '../../../schemas/raft';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { maskNode } from '../../backends/pacemaker/decide/mask-node';
import type { RaftBackend } from '../../backends/raft/backend';
import { Names, NAMES_KEY } from '../../backends/raft/decide/names';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import { requireFree } from '../../backends/raft/replace';
import { HISTORY_KEY, putRecord, readHistory, type RecordChange } from '../../backends/raft/store';
import { putAwaited, removeVoters } from '../../backends/raft/voters';
import { requireMember } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { refuseIf, UsageError } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { print } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { refuseRaftForget } from './decide/raft';
import { dropFromUpdate } from './decide/update';

/** A change of voters takes one commit each, and perhaps an election. */
const FORGET_LIMIT = 15 * 60_000;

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
