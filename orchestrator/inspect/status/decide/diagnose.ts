import type { HistoryEvent } from '../../../../schemas/history';
import { countPhases, type LocationStatus } from '../../../../schemas/location';
import type { Versions } from '../../../../schemas/member-report';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import type { MemberStatus, Status } from '../../../../schemas/status';
import { isRunning, isVipAstray } from '../../../core/decide/members';
import { describeClaims } from './claim-findings';
import { describeUpdate } from '../../../core/update/decide/describe';
import { listInOrder } from '../../../core/update/decide/record';
import { findClusterNotes, findClusterProblems } from './cluster-findings';
import { findLostWrites, listLostWrites } from './lost-writes';
import { findMemberProblems } from './member-findings';
import { findPackageNotes } from './package-findings';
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
  };
}

function isConverged(cluster: Observed): boolean {
  const master = findMaster(cluster);
  return (
    master?.report?.role === 'master' &&
    cluster.quorum &&
    !isVipAstray(cluster, master.node) &&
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
}

export function diagnose(
  cluster: Observed,
  failureTimeout?: string,
  { locations, adoption, history = [] }: Surroundings = {},
): Status {
  const { resource, agent, quorum, vip, members } = cluster;
  const master = findMaster(cluster);
  const update = describeUpdate(cluster);
  const problems = [
    ...findUpdateProblems(cluster, update),
    ...findClusterProblems(cluster, failureTimeout, adoption),
    ...members.flatMap((member) => findMemberProblems(cluster, member)),
    ...members.flatMap((member) => findLostWrites(cluster, member)),
  ];
  const claims = describeClaims(cluster);
  const served = problems.length > 0 ? 'degraded' : 'healthy';
  return {
    resource,
    agent,
    health: master ? served : 'no-master',
    converged: isConverged(cluster) && claims.every(({ state }) => state !== 'moving'),
    quorum,
    master: master?.node ?? null,
    vip: vip ? { id: vip.id, address: vip.address, node: vip.node ?? null } : null,
    members: members.map(describeMember),
    claims,
    update,
    updateOrder: listInOrder(cluster),
    locations: locations ? countPhases(locations) : null,
    problems,
    notes: [
      ...findUpdateNotes(update),
      ...findClusterNotes(cluster),
      ...findRecordNotes(history, cluster.now),
      ...findPackageNotes(cluster),
      ...(locations === undefined ? [] : findLocationNotes(resource, locations)),
    ],
  };
}
