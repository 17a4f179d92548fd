import type { HistoryEvent } from '../../../../schemas/history';
import { countPhases, type LocationStatus } from '../../../../schemas/location';
import type { Versions } from '../../../../schemas/member-report';
import {
  findMaster,
  isRaft,
  type Member,
  type Observed,
  type ObservedRaft,
} from '../../../../schemas/observed';
import type { MemberStatus, Status } from '../../../../schemas/status';
import { isRunning, isVipElsewhere } from '../../../core/decide/members';
import { describeClaims } from './claim-findings';
import { describeUpdate } from '../../../core/update/decide/describe';
import { findRaftUpdateFindings } from '../../../core/update/decide/raft-findings';
import { listInOrder } from '../../../core/update/decide/record';
import { findClusterNotes, findClusterProblems } from './cluster-findings';
import { finding } from './finding';
import { findLostWrites, listLostWrites } from './lost-writes';
import { findMemberProblems } from './member-findings';
import { findPackageNotes } from './package-findings';
import { findRaftNotes, findRaftProblems } from './raft-findings';
import { describeDatabases, describeServers, isRaftConverged } from './raft-state';
import { findLocationNotes, findRecordNotes } from './record-findings';
import { findUpdateNotes, findUpdateProblems } from './update-findings';

function spellOut({ ovs, northd, baton, image }: Versions = {}): MemberStatus['installed'] {
  return { ovs: ovs ?? null, northd: northd ?? null, baton: baton ?? null, image: image ?? null };
}

function describeMember(member: Member): MemberStatus {
  const { node, role, sync, report } = member;
  const current = isRunning(member) ? report : undefined;
  const databases: MemberStatus['databases'] = {};
  for (const [key, { live, installed = null, position = null }] of Object.entries(report?.databases ?? {}))
    databases[key] = { live: (current && live) ?? null, installed, position };
  return {
    node,
    role,
    sync: sync ?? null,
    source: current?.source ?? null,
    databases,
    installed: spellOut(report?.installed),
    running: spellOut(current?.running),
    unfit: current?.unfit ?? null,
    lostWrites: listLostWrites(member),
    servers: describeServers(member),
  };
}

function isConverged(cluster: Observed): boolean {
  const master = findMaster(cluster);
  return (
    master?.report?.role === 'master' &&
    cluster.quorum &&
    !isVipElsewhere(cluster, master.node) &&
    cluster.members.every((member) => member === master || member.sync === 'in-sync') &&
    cluster.failures.length === 0 &&
    cluster.constraints.length === 0
  );
}

/** What only `baton status` looks at. */
interface Surroundings {
  /** Null if their record cannot be read. */
  locations?: LocationStatus[] | null;
  /** Why `baton adopt` has the resource in maintenance, if it has. */
  adoption?: string;
  history?: HistoryEvent[];
  /** Set while a migration is unfinished. */
  migration?: { why: string; mend: string };
}

/** What depends on the backend. */
interface Verdict extends Pick<Status, 'converged' | 'problems' | 'notes'> {
  takesWrites: boolean;
}

function judgePacemaker(cluster: Observed, failureTimeout?: string, adoption?: string): Verdict {
  const { members } = cluster;
  return {
    takesWrites: findMaster(cluster) !== undefined,
    converged: isConverged(cluster),
    problems: [
      ...findClusterProblems(cluster, failureTimeout, adoption),
      ...members.flatMap((member) => findMemberProblems(cluster, member)),
      ...members.flatMap((member) => findLostWrites(cluster, member)),
    ],
    notes: findClusterNotes(cluster),
  };
}

function judgeRaft(cluster: ObservedRaft): Verdict {
  const ofUpdate = findRaftUpdateFindings(cluster);
  return {
    takesWrites: cluster.quorum,
    converged: isRaftConverged(cluster),
    problems: [...ofUpdate.problems, ...findRaftProblems(cluster)],
    notes: [...ofUpdate.notes, ...findRaftNotes(cluster)],
  };
}

export function diagnose(
  cluster: Observed,
  failureTimeout?: string,
  { locations, adoption, history = [], migration }: Surroundings = {},
): Status {
  const { resource, agent, quorum, vip, members } = cluster;
  const verdict = isRaft(cluster) ? judgeRaft(cluster) : judgePacemaker(cluster, failureTimeout, adoption);
  const update = describeUpdate(cluster);
  const problems = [
    ...(migration ? [finding('migration-unfinished', migration.why, migration.mend)] : []),
    ...findUpdateProblems(cluster, update),
    ...verdict.problems,
  ];
  const claims = describeClaims(cluster);
  const served = problems.length > 0 ? 'degraded' : 'healthy';
  return {
    backend: isRaft(cluster) ? 'raft' : 'pacemaker',
    resource,
    node: cluster.raft?.own ?? null,
    agent,
    health: verdict.takesWrites ? served : 'no-master',
    converged: verdict.converged && !migration && claims.every(({ state }) => state !== 'moving'),
    quorum,
    master: findMaster(cluster)?.node ?? null,
    vip: vip ? { id: vip.id, address: vip.address, node: vip.node ?? null } : null,
    members: members.map(describeMember),
    databases: describeDatabases(cluster),
    claims,
    update,
    updateOrder: listInOrder(cluster),
    locations: locations ? countPhases(locations) : null,
    chassis: null,
    problems,
    notes: [
      ...findUpdateNotes(cluster, update),
      ...verdict.notes,
      ...findRecordNotes(history, cluster.now),
      ...findPackageNotes(cluster),
      ...(locations === undefined ? [] : findLocationNotes(resource, locations)),
    ],
  };
}
