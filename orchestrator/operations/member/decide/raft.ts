import type { Member, ObservedRaft } from '../../../../schemas/observed';
import { majorityOf } from '../../../../schemas/raft';
import { refuseUnseated } from '../../../backends/raft/decide/seats';
import { refuse, type Refused } from '../../../core/decide/progress';

function refuseLeaderless({ raft }: ObservedRaft): Refused | undefined {
  const lost = raft.databases.find(({ hasMajority }) => !hasMajority);
  const why = 'has no leader with a majority, and only that can change its voters; baton status says why';
  return lost && refuse('no-quorum', `${lost.name} ${why}`);
}

/** The stale voters go first, and then the others must be a majority while the member is stopped and still counted. */
export function refuseRaftReseed(cluster: ObservedRaft, { node, raft }: Member): Refused | undefined {
  const { databases } = cluster.raft;
  if (raft?.unreached !== undefined) return refuse('offline', `${node} cannot be asked: ${raft.unreached}`);
  const leaderless = refuseLeaderless(cluster);
  if (leaderless) return leaderless;
  for (const { name, voters, leader } of databases) {
    const counted = voters.filter(({ stale }) => !stale);
    const others = counted.filter((voter) => voter.node !== node);
    const heard = others.filter((voter) => voter.heard || voter.node === leader);
    const needed = majorityOf(counted.length);
    if (heard.length >= needed) continue;
    const away = others.filter((voter) => !heard.includes(voter)).map((voter) => voter.node);
    const advice = away.length > 0 ? `; bring back ${away.join(' and ')} first` : '';
    return refuse(
      'no-majority-left',
      `without ${node}, ${name} has ${heard.length} of the ${needed} voters that it needs${advice}`,
    );
  }
  return refuseUnseated(
    cluster,
    [node],
    databases.map(({ key }) => key),
  );
}

/** A voter that nobody hears adds nothing to the majority, so removing it cannot cost that. */
export function refuseRaftForget(cluster: ObservedRaft, { node, role }: Member): Refused | undefined {
  if (role === 'offline' || role === 'stopped') return refuseLeaderless(cluster);
  return refuse('still-a-node', `${node} still runs a server; stop its databases for good first`);
}
