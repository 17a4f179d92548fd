import type { Claim } from '../../../schemas/claims';
import { groupSuspects, type Suspect } from '../../../schemas/lost-writes';
import {
  type FailedAction,
  INFINITY,
  type Member,
  type Observed,
  type OwnConstraint,
} from '../../../schemas/observed';
import { restoreBanId } from '../../../schemas/snapshot';
import type { Finding } from '../../../schemas/status';
import {
  askWhy,
  cleanUp,
  deleteConstraints,
  enable,
  liftStops,
  manage,
  readLog,
  regainQuorum,
  releaseNode,
  startNode,
} from './mends';
import { refuse, type Refused } from './progress';

export type Cause = Omit<Finding, 'node'>;

export const findMember = ({ members }: Observed, node: string | undefined): Member | undefined =>
  members.find((member) => member.node === node);

export const listOnline = ({ members }: Observed): string[] =>
  members.flatMap(({ node, role }) => (role === 'offline' ? [] : node));

export const listKeptOut = ({ constraints }: Observed): OwnConstraint[] =>
  constraints.filter(({ kind }) => kind === 'keep-out');

export const isVipElsewhere = ({ vip }: Observed, master: string): boolean =>
  vip !== undefined && vip.node !== master;

export const listFailureKeys = ({ failures }: Observed): string[] => failures.map(({ key }) => key);

export const describeFailedAction = ({ action, node, reason }: FailedAction): string =>
  `${action} failed on ${node}: ${reason}`;

/** The report of a member that is not running tells of the past. */
export const isRunning = ({ role }: Pick<Member, 'role'>): boolean =>
  ['master', 'backup', 'active', 'leader', 'follower'].includes(role);

type SuspectFile = Suspect & { key: string };

/** The sets of files that may hold lost writes, the oldest first. Only a running member notices that one has been dismissed. */
export function listSuspectSets(member: Member | undefined): [SuspectFile, ...SuspectFile[]][] {
  const databases = (member && isRunning(member) && member.report?.databases) || {};
  return groupSuspects(
    Object.entries(databases).flatMap(([key, { suspects = [] }]) =>
      suspects.map((file) => ({ key, ...file })),
    ),
  );
}

const isRestoreBan = ({ resource }: Observed, id: string): boolean => id.startsWith(restoreBanId(resource));

function findBans(cluster: Observed, node: string, on: 'member' | 'master'): string[] {
  const bans = cluster.placements.filter(
    (each) =>
      each.node === node && each.on === on && each.score === -INFINITY && !isRestoreBan(cluster, each.id),
  );
  return [...new Set(bans.map(({ id }) => id))];
}

/** The claim of a restore that is under way, or has died and not yet lapsed. */
export const findRestore = ({ claims, now }: Observed): Claim | undefined =>
  claims.find(({ kind, expires = Infinity }) => kind === 'restore' && expires > now);

function explainStopped(cluster: Observed, member: Member): Cause {
  const { node } = member;
  const stopped = (why: string, mend: string): Cause => ({
    code: 'stopped',
    why: `the member is stopped${why}`,
    mend,
  });
  if (!cluster.quorum) return stopped(' for lack of quorum', regainQuorum(cluster));
  if (cluster.failures.some((failure) => failure.node === node))
    return stopped(' after a failure', cleanUp(cluster, node));
  const unmanaged = explainUnmanaged(cluster, member);
  if (unmanaged) return stopped(`, and ${unmanaged.why}`, unmanaged.mend);
  const lift = liftStops(cluster);
  return lift ? stopped(' by the configuration', lift) : stopped('', askWhy(cluster.parent.id, node));
}

/** Why a member is not running, and the command that brings it back. */
export function explainDown(cluster: Observed, member: Member): Cause {
  const { parent, constraints, failures } = cluster;
  const { node, role, standby, pending } = member;
  if (role === 'offline') return { code: 'offline', why: 'the node is offline', mend: startNode(node) };
  if (role === 'failed') {
    const reason = failures.findLast((failure) => failure.node === node)?.reason;
    const why = `the member has failed${reason === undefined ? '' : `: ${reason}`}`;
    return { code: 'failed', why, mend: readLog(cluster, node) };
  }
  if (standby)
    return { code: 'standby', why: 'the node is in standby', mend: releaseNode(cluster, node, 'standby') };
  const bans = findBans(cluster, node, 'member');
  if (bans[0]) return { code: 'banned', why: `${bans[0]} bans the member`, mend: deleteConstraints(...bans) };
  if (cluster.placements.some(({ id }) => isRestoreBan(cluster, id))) {
    const why = 'a restore keeps the member stopped; if that has died, the member starts within two minutes';
    return { code: 'restoring', why, mend: null };
  }
  if (cluster.disabled) return { code: 'disabled', why: `${parent.id} is disabled`, mend: enable(cluster) };
  const keepOut = constraints.find((each) => each.kind === 'keep-out' && each.node === node);
  if (keepOut)
    return { code: 'kept-out', why: 'an update keeps the member out', mend: deleteConstraints(keepOut.id) };
  if (pending) return { code: 'in-transition', why: `Pacemaker is running ${pending}`, mend: null };
  return explainStopped(cluster, member);
}

/** Why Pacemaker would take no action on a member. */
export function explainUnmanaged(
  cluster: Observed,
  { node, maintenance }: Member,
): (Cause & { mend: string }) | undefined {
  if (maintenance) {
    const mend = releaseNode(cluster, node, 'maintenance');
    return { code: 'maintenance', why: `${node} is in maintenance`, mend };
  }
  if (cluster.managed || cluster.members.some((member) => member.maintenance)) return undefined;
  return { code: 'unmanaged', why: `Pacemaker does not manage ${cluster.parent.id}`, mend: manage(cluster) };
}

/** Why Pacemaker would not promote a running member, whatever its copy. */
export function findPromotionBlock(cluster: Observed, member: Member): Cause | undefined {
  const { node } = member;
  const unmanaged = explainUnmanaged(cluster, member);
  const bans = findBans(cluster, node, 'master');
  if (unmanaged ?? !bans[0]) return unmanaged;
  return {
    code: 'master-banned',
    why: `${bans[0]} keeps the master off ${node}`,
    mend: deleteConstraints(...bans),
  };
}

export const refuseFor = ({ code, why, mend }: Cause): Refused =>
  refuse(code, mend === null ? why : `${why}; run: ${mend}`);

export function refuseStockAgent({ agent, resource }: Observed): Refused | undefined {
  return agent === 'stock' ? refuse('stock-agent', `${resource} does not run Baton's agent`) : undefined;
}

export function refuseRestoring(cluster: Observed, own?: string): Refused | undefined {
  const claim = findRestore(cluster);
  if (!claim || claim.to === own) return undefined;
  const why = `${claim.by} is restoring a snapshot on ${claim.to ?? 'another node'}; if that has died, it lapses within two minutes`;
  return refuse('restore-running', why);
}
