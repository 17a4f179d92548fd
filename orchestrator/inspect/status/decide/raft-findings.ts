import { isKeptOut, type Member, type ObservedRaft } from '../../../../schemas/observed';
import {
  majorityOf,
  type RaftDatabase,
  type RaftServer,
  readAwaited,
  type Voter,
} from '../../../../schemas/raft';
import type { Finding } from '../../../../schemas/status';
import { findMember } from '../../../core/decide/members';
import { onNode } from '../../../core/decide/mends';
import { joinWords } from '../../../core/decide/shell-words';
import { findMove } from '../../../core/update/decide/installed';
import { findUnfinished } from '../../../core/update/decide/record';
import { finding } from './finding';
import { mendSchemas } from './package-findings';

export const titleOf = ({ name }: RaftDatabase): string => name.replace(/^OVN_/, '');

/** What is alike for several databases is said once, with their names. */
export function forDatabases<T extends { why: string }>(
  { raft }: ObservedRaft,
  find: (database: RaftDatabase) => T[],
): T[] {
  const alike = new Map<string, { found: T; titles: string[] }>();
  for (const database of raft.databases) {
    for (const found of find(database)) {
      const titles = alike.get(JSON.stringify(found))?.titles ?? [];
      alike.set(JSON.stringify(found), { found, titles: [...titles, titleOf(database)] });
    }
  }
  return [...alike.values()].map(({ found, titles }) => ({
    ...found,
    why: `${found.why} (${titles.join(', ')})`,
  }));
}

/** The words that give the database's leader a command, on its node. Undefined without a leader that can be asked. */
export function tellLeader(
  cluster: ObservedRaft,
  database: RaftDatabase,
  command: string,
  word: string,
): { member: Member; words: string[] } | undefined {
  const { key, name, leader, hasMajority } = database;
  const member = findMember(cluster, leader);
  const socket = member?.raft?.servers[key]?.paths.controlSocket;
  if (!hasMajority || !member || socket === undefined) return undefined;
  return { member, words: ['ovs-appctl', '-t', socket, command, name, word] };
}

export function explainStale({ voters }: RaftDatabase, { id, address }: Voter): string {
  const needed = `${majorityOf(voters.length)} of ${voters.length}`;
  return `the voter ${id} at ${address} is stale: another server has that address now, and it still counts towards the majority of ${needed}`;
}

const runOn = ({ node, raft }: Member, words: string[]): string =>
  onNode(raft?.address ?? node, joinWords(words));

const reseed = ({ node }: Member): string => joinWords(['baton', 'member', 'reseed', node]);

/** A unit may count as active although its server has exited. */
function start(member: Member): string {
  const stopped = Object.values(member.raft?.servers ?? {}).filter(({ state }) => state === 'stopped');
  const units = new Set(stopped.flatMap(({ unit }) => unit ?? []));
  return runOn(member, units.size > 0 ? ['systemctl', 'restart', ...units] : ['START_COMMAND']);
}

function explainLeaderless(cluster: ObservedRaft, database: RaftDatabase): Finding[] {
  const { key, voters, leader, goneLeader } = database;
  if (voters.length === 0) {
    const why =
      'no member that could be asked has its file, or knows the voters; run baton status on another';
    return [finding('no-data', why)];
  }
  const serverOf = (node: string | undefined): RaftServer | undefined =>
    findMember(cluster, node)?.raft?.servers[key];
  const isUp = ({ node, stale }: Voter): boolean =>
    !stale && findMember(cluster, node)?.role !== 'offline' && serverOf(node)?.state !== 'stopped';
  const [up, needed] = [voters.filter(isUp).length, majorityOf(voters.length)];
  const gone =
    goneLeader === undefined
      ? []
      : [
          finding(
            'leader-gone',
            'it led, and is gone: nothing is written until the others have elected another',
            null,
            goneLeader,
          ),
        ];
  if (up < needed) {
    const why = `${up} of ${voters.length} voters run, and a leader needs ${needed}. Bring the others back; if they are lost for good, salvage`;
    return [...gone, finding('no-quorum', why, 'baton salvage')];
  }
  if (gone.length > 0) return gone;
  const why =
    leader === undefined
      ? 'no member leads: an election is under way, or the members cannot reach each other'
      : `${leader} leads, but ${serverOf(leader)?.state === 'busy' ? 'does not answer' : 'no majority is in touch with it'}`;
  return [finding('no-leader', why)];
}

function findDatabaseProblems(cluster: ObservedRaft, database: RaftDatabase): Finding[] {
  const { voters, hasMajority } = database;
  const stale = voters
    .filter((voter) => voter.stale)
    .map((voter) => {
      const kick = tellLeader(cluster, database, 'cluster/kick', voter.id);
      // The member that has its address must be replaced anyway, and that removes the voter too.
      const isForeign = findMember(cluster, voter.node)?.raft?.servers[database.key]?.cid !== database.cid;
      const mend = kick && !isForeign ? runOn(kick.member, kick.words) : null;
      return finding('stale-voter', explainStale(database, voter), mend, voter.node);
    });
  const alone = `there is only one voter. If there were more, this one has founded a cluster of its own: run baton status on another`;
  return [
    ...(hasMajority ? [] : explainLeaderless(cluster, database)),
    ...stale,
    ...(voters.length === 1 ? [finding('single-member', alone)] : []),
  ];
}

type Cause = [code: string, why: string, mend?: string];

function explainStopped(
  cluster: ObservedRaft,
  member: Member,
  { storage, paths, withoutFile }: RaftServer,
): Cause {
  if (storage === 'missing' && withoutFile !== undefined) {
    const start = withoutFile === 'found' ? 'found a new, empty cluster' : 'leave a stale voter';
    return ['no-file', `${paths.file} is gone, and a start would ${start}`, reseed(member)];
  }
  if (!isKeptOut(cluster, member.node)) return ['stopped', 'its server is stopped', start(member)];
  return [
    'kept-out',
    'Baton keeps the member out',
    findUnfinished(cluster) ? undefined : 'baton update --abort',
  ];
}

function explainServer(
  cluster: ObservedRaft,
  database: RaftDatabase,
  member: Member,
  server: RaftServer,
): Cause | undefined {
  const { state, status, cid, sid = '', storage, connected, inSync } = server;
  if (cid !== undefined && cid !== database.cid) {
    const ids = `${cid.slice(0, 4)}, and the others in ${database.cid?.slice(0, 4) ?? ''}`;
    return [
      'two-clusters',
      `it is in the cluster ${ids}: what clients write to it reaches no other member`,
      reseed(member),
    ];
  }
  if (storage === 'standalone' || (state === 'running' && !status))
    return ['not-clustered', 'its database is not a clustered one', reseed(member)];
  if (state === 'stopped') return explainStopped(cluster, member, server);
  if (!status) return ['busy', 'its server does not answer, as while it loads, compacts or converts'];
  if (inSync) return undefined;
  if (server.isInconsistent || status.membership === 'failed') {
    const why = 'its server could not apply its log, so its copy is wrong and it refuses every write';
    return ['inconsistent', why, reseed(member)];
  }
  if (status.membership === 'joining') return ['syncing', 'it is joining the cluster'];
  const voter = database.voters.find(({ id }) => sid.startsWith(id));
  if (!voter || !['member', 'disconnected'].includes(status.membership))
    return [
      'not-a-voter',
      'it has left the cluster, or was removed, and its file cannot rejoin',
      reseed(member),
    ];
  // The leader's own finding says it for all.
  if (!database.hasMajority && connected) return undefined;
  const isUnasked = findMember(cluster, database.leader)?.raft?.unreached !== undefined;
  if (connected && isUnasked) return undefined;
  if (connected && voter.heard) return ['syncing', 'it has not applied all that the leader has committed'];
  return ['no-majority', 'it is not in touch with a majority, so it takes no write and its copy may be old'];
}

function findMemberProblems(cluster: ObservedRaft, member: Member): Finding[] {
  const { node, role, raft } = member;
  // Its files are of a cluster that is no more, or are being replaced.
  if (node in readAwaited(cluster.raft.records) && (role === 'stopped' || role === 'offline')) {
    const why = `it is ${role}, and has yet to join this cluster; if it is gone for good, forget it`;
    return [finding('awaited', why, reseed(member), node)];
  }
  if (raft?.unreached !== undefined) {
    const [code, state] =
      role === 'offline' ? ['offline', 'the node is offline'] : ['no-login', 'it votes, but cannot be asked'];
    return [finding(code, `${state}: ${raft.unreached}`, runOn(member, ['true']), node)];
  }
  return forDatabases(cluster, (database) => {
    const server = raft?.servers[database.key];
    const causes: (Cause | undefined)[] = [
      server && explainServer(cluster, database, member, server),
      server?.inSync && isKeptOut(cluster, node) ? explainStopped(cluster, member, server) : undefined,
    ];
    return causes.flatMap((cause) => (cause ? finding(cause[0], cause[1], cause[2], node) : []));
  });
}

export const findRaftProblems = (cluster: ObservedRaft): Finding[] => [
  ...forDatabases(cluster, (database) => findDatabaseProblems(cluster, database)),
  ...cluster.members.flatMap((member) => findMemberProblems(cluster, member)),
];

export function findRaftNotes(cluster: ObservedRaft): Finding[] {
  const ahead = cluster.members.filter((member) => member.sync === 'in-sync' && findMove(member));
  if (ahead.length === 0) return [];
  const nodes = ahead.map(({ node }) => node).join(', ');
  const { why, mend } = mendSchemas(cluster, `the live schemas are not those that are installed on ${nodes}`);
  return [finding('schema-pending', why, mend)];
}
