import * as z from 'zod/mini';
import { readInstallation } from '../../../../schemas/installation';
import type { MemberReport } from '../../../../schemas/member-report';
import type { Member, Observed, ObservedRaft } from '../../../../schemas/observed';
import { hostOf, RAFT_RESOURCE, type RaftDatabase, type RaftServer } from '../../../../schemas/raft';
import { readRecord, valueOf } from '../../../../schemas/record';
import { formatTime } from '../../../../schemas/time';
import { UpdateRecord } from '../../../../schemas/update-record';
import { type Asked, type Consensus, findAsked, findMark, follows } from './consensus';
import type { NodeAnswer, ServerAnswer } from './node-answer';

export const UPDATE_KEY = 'update';
export const KEPT_OUT_KEY = 'kept-out';

export type Named = Asked & { node: string };
export type Agreed = Consensus & { key: string; name: string };

export const readKeptOut = (records: Record<string, string> | undefined): string[] =>
  valueOf(readRecord(z.array(z.string()), records?.[KEPT_OUT_KEY])) ?? [];

function describeDatabase(nodes: Named[], agreed: Agreed): RaftDatabase {
  const { key, name, cid, best, voters, leader, goneLeader, hasMajority } = agreed;
  const nameAt = (address: string): string => findAsked(nodes, address)?.node ?? hostOf(address);
  return {
    ...{ key, name, cid, hasMajority },
    leader: leader && nameAt(leader),
    goneLeader: goneLeader && nameAt(goneLeader),
    term: best?.status.term,
    index: best?.status.appliedIndex,
    electionTimer: best?.status.electionTimer,
    live: best?.live,
    voters: voters.map((voter) => ({ ...voter, node: nameAt(voter.address) })),
  };
}

function describeServer(agreed: Agreed, answer: ServerAnswer): RaftServer {
  const { status } = answer;
  const caughtUp = status?.role === 'leader' || (status?.appliedIndex ?? 0) >= findMark(agreed);
  return { ...answer, inSync: follows(agreed, answer) && caughtUp && !answer.isInconsistent };
}

/** In the agents' form, so that what compares the installed with the running serves both backends. */
function describeReport(answer: NodeAnswer, isStopped: boolean): MemberReport {
  const servers = Object.entries(answer.servers);
  const databases = servers.map(([key, { live, installed, address }]) => {
    return [key, { live, installed, peerPort: Number(/\d*$/.exec(address ?? '')?.[0]) }] as const;
  });
  return {
    format: 1,
    role: isStopped ? 'stopped' : 'backup',
    databases: Object.fromEntries(databases),
    installed: answer.installed,
    running: { ovs: servers.map(([, { version }]) => version).find(Boolean), northd: answer.runningNorthd },
    problems: [],
  };
}

function judgeSync(servers: RaftServer[], databases: RaftDatabase[]): Member['sync'] {
  if (servers.every(({ inSync }) => inSync)) return 'in-sync';
  if (servers.some(({ isInconsistent }) => isInconsistent)) return 'detached';
  const isComing = ({ state, status, cid }: RaftServer, at: number): boolean =>
    state === 'busy' ||
    status?.membership === 'joining' ||
    (status?.membership === 'member' && cid === databases[at]?.cid && databases[at]?.hasMajority === true);
  return servers.every(isComing) ? 'syncing' : 'detached';
}

function describeMember(asked: Named, agreed: Agreed[], databases: RaftDatabase[], now: number): Member {
  const { node, host: address, answer, error } = asked;
  const common = { node, standby: false, maintenance: false };
  const running = databases.some(({ leader }) => leader === node) ? 'leader' : 'follower';
  if (!answer) {
    const isHeard = databases.some(({ voters }) => voters.some((each) => each.node === node && each.heard));
    const raft = { address, servers: {}, unreached: error };
    return isHeard || running === 'leader'
      ? { ...common, role: running, sync: 'unknown', raft }
      : { ...common, role: 'offline', raft };
  }
  const entries = agreed.flatMap((each) => {
    const server = answer.servers[each.key];
    return server ? [[each.key, describeServer(each, server)] as const] : [];
  });
  const servers = entries.map(([, server]) => server);
  const isStopped = servers.every(({ state }) => state === 'stopped');
  const report = describeReport(answer, isStopped);
  return {
    ...common,
    role: isStopped ? 'stopped' : running,
    sync: isStopped ? undefined : judgeSync(servers, databases),
    report,
    lastSeen: readInstallation(report, formatTime(now)),
    raft: { address, servers: Object.fromEntries(entries), holdsConversion: answer.holdsConversion },
  };
}

function describeUpdate(
  nodes: Named[],
  text: string | undefined,
): Pick<Observed, 'update' | 'updateUnreadable'> {
  const stored = readRecord(UpdateRecord, text);
  if (stored.kind !== 'read') return stored.kind === 'unreadable' ? { updateUnreadable: true } : {};
  const record = stored.value;
  const beats = nodes.flatMap(({ answer: { heartbeat } = {} }) =>
    heartbeat && heartbeat.token === record.lease?.token ? heartbeat.time : [],
  );
  return { update: { record, heartbeat: beats.length > 0 ? Math.max(...beats) : undefined } };
}

export interface Look {
  /** The members alone. */
  nodes: Named[];
  own: string;
  agreed: Agreed[];
  records: Record<string, string> | undefined;
  now: number;
}

export function describeCluster({ nodes, own, agreed, records, now }: Look): ObservedRaft {
  const databases = agreed.map((each) => describeDatabase(nodes, each));
  return {
    backend: 'raft',
    raft: { databases, own, records },
    resource: RAFT_RESOURCE,
    parent: { kind: 'clone', id: RAFT_RESOURCE },
    agent: 'baton',
    quorum: databases.every(({ hasMajority }) => hasMajority),
    managed: true,
    disabled: false,
    members: nodes
      .map((asked) => describeMember(asked, agreed, databases, now))
      .sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true })),
    failures: [],
    placements: [],
    constraints: readKeptOut(records).map((node) => ({ id: `keep-out-${node}`, kind: 'keep-out', node })),
    claims: [],
    ...describeUpdate(nodes, records?.[UPDATE_KEY]),
    now,
  };
}
