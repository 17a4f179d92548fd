import { messageOf } from '../../../agents/lib/system/errors';
import type { ObservedRaft } from '../../../schemas/observed';
import type { RaftDatabase, Voter } from '../../../schemas/raft';
import { DONE, type Done, type Wait, wait } from '../../core/decide/progress';
import { type Limits, runOperation } from '../../core/operation';
import type { RaftBackend } from './backend';
import { recordAwaited } from './decide/seats';
import type { RaftView } from './observe';
import type { RecordChange } from './store';

const KICK = 'ovs-appctl -T 10 -t "$1" cluster/kick "$2" "$3"';

interface Kick {
  kind: 'kick';
  /** Whose server is told. */
  node: string;
  args: string[];
  why: string;
}

/** A follower passes the request on, for a leader whose node cannot be asked. */
function planKick(cluster: ObservedRaft, database: RaftDatabase, unwanted: Voter[]): Kick | Wait | undefined {
  const { key, name, cid, leader, hasMajority, voters } = database;
  if (!hasMajority) return wait('no-quorum', `${name} has no leader with a majority`);
  const able = cluster.members.flatMap(({ node, raft }) => {
    const server = raft?.servers[key];
    const isHeard = voters.some(({ id, heard }) => (heard || leader !== node) && server?.sid?.startsWith(id));
    return server?.connected && server.cid === cid && isHeard ? { node, server } : [];
  });
  const [voter] = unwanted;
  const told = able.find(({ node }) => node === leader) ?? able[0];
  if (voter && told) {
    const args = [told.server.paths.controlSocket, name, voter.id];
    return {
      kind: 'kick',
      node: told.node,
      args,
      why: `${voter.id} at ${voter.address} is still a voter of ${name}`,
    };
  }
  // The leader goes by a change as soon as it has logged it, and would take it along if it stopped now.
  const behind = able.find(({ server }) => server.status?.peers.length !== voters.length);
  return voter || behind ? wait('voters-changing', `the voters of ${name} are changing`) : undefined;
}

/** Removes the voters that `isUnwanted` picks, one at a time, and gives the cluster once its members know of it. */
export function removeVoters(
  backend: RaftBackend,
  isUnwanted: (voter: Voter) => boolean,
  limits: Limits,
): Promise<RaftView> {
  const next = ({ cluster }: RaftView): Kick | Wait | Done =>
    cluster.raft.databases
      .map((database) => planKick(cluster, database, database.voters.filter(isUnwanted)))
      .find(Boolean) ?? DONE;
  return runOperation<RaftView, Kick>({
    ...limits,
    observe: () => backend.observe(),
    next,
    perform: (seen, { node, args, why }) =>
      backend.read(seen, node, { text: KICK, args }).then(
        () => wait('voter-left', why),
        (error: unknown) => wait('voter-left', `${why}: ${messageOf(error)}`),
      ),
  });
}

/** Keeps a member in view while it is no voter, or ends that. */
export const putAwaited = (
  { cluster }: RaftView,
  change: Parameters<typeof recordAwaited>[2],
): RecordChange[] =>
  Object.entries(recordAwaited(cluster, cluster.raft.records, change)).map(([key, text]) => ({
    key,
    edit: () => text,
  }));
