import type { Problem } from '../../../schemas/member-report';
import type { Member, Observed } from '../../../schemas/observed';
import type { SalvageReport } from '../../../schemas/salvage';
import { type Cause, explainDown, findPromotionBlock, isRunning } from './members';
import { askWhy, checkDisk, deleteFloor, enable, liftStops, readLog, regainQuorum, startNode } from './mends';

// Why a cluster has no master, and what would end that.

const namesOf = (members: { node: string }[]): string[] => members.map(({ node }) => node);

const hasFloor = ({ floor }: Observed): boolean => Object.keys(floor?.positions ?? {}).length > 0;

/** A holder that has since reported an empty database no longer holds anything to wait for. */
function mayHoldFloor({ floor }: Observed, { node, report }: Member): boolean {
  const emptied = Object.values(report?.databases ?? {}).some(({ position }) => !position);
  return floor?.holders.includes(node) === true && !emptied;
}

/** The members that are down and hold the floor; without a floor, all that are down. */
export function listAwaited(cluster: Observed): SalvageReport['awaited'] {
  return cluster.members
    .filter((member) => !isRunning(member) && (!hasFloor(cluster) || mayHoldFloor(cluster, member)))
    .map((member) => ({ node: member.node, mend: explainDown(cluster, member).mend ?? 'baton status' }));
}

/** The first reason with this code that one of `members` gives for not being promoted. */
const findUnfit = (members: Member[], code: string): Problem | undefined =>
  members.flatMap(({ report }) => report?.unfit ?? []).find((reason) => reason.code === code);

/** What keeps the cluster from promoting anyone, other than the state of the copies. A salvage cannot help. */
export function findBlocker(cluster: Observed): Cause | undefined {
  const { members, parent } = cluster;
  if (!cluster.quorum) return { code: 'no-quorum', why: 'there is no quorum', mend: regainQuorum(cluster) };
  if (cluster.disabled) return { code: 'disabled', why: `${parent.id} is disabled`, mend: enable(cluster) };
  const busy = members.find(({ pending }) => pending);
  if (busy?.pending)
    return { code: 'in-transition', why: `Pacemaker is running ${busy.pending} on ${busy.node}`, mend: null };

  const running = members.filter(isRunning);
  const rival = findUnfit(running, 'rival-master');
  const away = members.find(({ node, role }) => role === 'offline' && rival?.why.startsWith(`${node} `));
  if (rival) return { ...rival, mend: away ? startNode(away.node) : null };
  const unreadable = findUnfit(running, 'floor-unreadable');
  if (unreadable) return { ...unreadable, mend: deleteFloor(cluster) };
  const fit = running.filter(
    ({ report }) => cluster.agent === 'stock' || (report?.role === 'backup' && !report.unfit),
  );
  const holds = fit.map((member) => findPromotionBlock(cluster, member));
  const free = fit.filter((_, index) => !holds[index]);
  if (free.length > 0) {
    const why = `${namesOf(free).join(' or ')} may be promoted, and Pacemaker has not done so yet`;
    return { code: 'promotable', why, mend: liftStops(cluster) ?? askWhy(parent.id) };
  }
  if (holds[0]) return { ...holds[0], why: `${fit[0]?.node ?? ''} may be promoted, but ${holds[0].why}` };
  const silent = running.find(({ report }) => report?.role !== 'backup');
  if (!silent) return undefined;
  const why = `${silent.node} has not said yet whether it may be promoted`;
  return { code: 'no-report', why, mend: readLog(cluster, silent.node) };
}

export function explainWait(cluster: Observed): Cause {
  const blocker = findBlocker(cluster);
  if (blocker) return blocker;
  const running = cluster.members.filter(isRunning);
  const full = running.find(
    (member) =>
      member.report?.unfit?.code === 'disk-full' && (!hasFloor(cluster) || mayHoldFloor(cluster, member)),
  );
  if (full)
    return {
      code: 'disk-full',
      why: `it waits for room on ${full.node}'s disk`,
      mend: checkDisk(cluster, full.node),
    };

  const awaited = listAwaited(cluster);
  if (awaited[0]) {
    const whom = hasFloor(cluster)
      ? `the newest copy, on ${namesOf(awaited).join(' or ')}`
      : `${namesOf(awaited).join(' and ')} to start and say what data is there`;
    const otherwise =
      running.length > 0 ? '. If that cannot be, baton salvage shows what going on would lose' : '';
    return { code: 'awaiting', why: `it waits for ${whom}${otherwise}`, mend: awaited[0].mend };
  }
  const [down] = cluster.members;
  if (!down) return { code: 'none-running', why: 'no node may run the resource', mend: 'baton doctor' };
  if (running.length === 0)
    return { code: 'none-running', why: 'no member is running', mend: explainDown(cluster, down).mend };
  const why = hasFloor(cluster) ? 'no member has the newest copy any more' : 'the copies cannot be ranked';
  return { code: 'stranded', why: `${why}, so an operator must choose one`, mend: 'baton salvage' };
}
