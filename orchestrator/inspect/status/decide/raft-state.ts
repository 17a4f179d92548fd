import type { Member, Observed, ObservedRaft } from '../../../../schemas/observed';
import type { RaftServer } from '../../../../schemas/raft';
import type { MemberStatus, ServerStatus, Status } from '../../../../schemas/status';

function nameRole({ state, status }: RaftServer): ServerStatus['role'] {
  if (state !== 'running') return state;
  if (!status || ['leaving', 'left', 'failed'].includes(status.membership)) return 'left';
  return status.membership === 'joining' ? 'joining' : status.role;
}

export function describeServers({ raft }: Member): MemberStatus['servers'] {
  const described = Object.entries(raft?.servers ?? {}).map(([key, server]): [string, ServerStatus] => {
    const { cid: clusterId = null, sid: serverId = null, status, inSync } = server;
    const { term = null, appliedIndex: index = null } = status ?? {};
    return [key, { role: nameRole(server), clusterId, serverId, term, index, inSync }];
  });
  return Object.fromEntries(described);
}

export function describeDatabases({ raft }: Observed): Status['databases'] {
  const described: Status['databases'] = {};
  for (const {
    key,
    name,
    cid,
    leader,
    hasMajority,
    term,
    index,
    electionTimer,
    live,
    voters,
  } of raft?.databases ?? []) {
    described[key] = {
      name,
      clusterId: cid ?? null,
      leader: leader ?? null,
      majority: hasMajority,
      term: term ?? null,
      index: index ?? null,
      electionTimerMilliseconds: electionTimer ?? null,
      live: live ?? null,
      voters: voters.map(({ id, address, node, stale }) => ({ id, address, node, stale })),
    };
  }
  return described;
}

export const isRaftConverged = ({ quorum, members, constraints, raft }: ObservedRaft): boolean =>
  quorum &&
  constraints.length === 0 &&
  members.every(({ sync }) => sync === 'in-sync') &&
  raft.databases.every(({ voters }) => voters.length > 1 && voters.every(({ heard }) => heard));
