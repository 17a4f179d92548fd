import { samePosition } from '../../../../agents/lib/protocol/positions';
import type { Floor } from '../../../../schemas/floor';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import type { Loss, SalvageReport } from '../../../../schemas/salvage';
import {
  describeFailedAction,
  explainDown,
  findMember,
  findPromotionBlock,
  isRunning,
  isVipElsewhere,
  refuseFor,
  refuseStockAgent,
} from '../../../core/decide/members';
import { checkDisk } from '../../../core/decide/mends';
import { DONE, failed, type Progress, refuse, type Refused, waiting } from '../../../core/decide/progress';
import { findBlocker, listAwaited } from '../../../core/decide/wait';
import { describeCopy, findBest, listEmpty, listLosses, positionsOf } from './copies';

export type Consent = NonNullable<Floor['salvage']>;

export interface Plan extends Omit<Consent, 'by'> {
  kind: 'salvage';
  losses: Loss[];
}

/** A salvage is only for a cluster in which nothing but the copies stands between it and a master. */
export function refuseUnlessStuck(cluster: Observed): Refused | undefined {
  const master = cluster.members.find(({ role }) => role === 'master');
  if (master) return refuse('has-master', `${master.node} is the master, so there is nothing to salvage`);
  const blocker = findBlocker(cluster);
  return refuseStockAgent(cluster) ?? (blocker && refuseFor(blocker));
}

function askForNode({ members }: Observed): Refused {
  const backups = members.filter(({ role }) => role === 'backup');
  if (backups.length === 0) return refuse('none-running', 'no member is running; start one first');
  const hasData = (member: Member): boolean =>
    listEmpty(member).length < Object.keys(member.report?.databases ?? {}).length;
  if (!backups.some(hasData))
    return refuse('only-empty', 'no running member holds any data; to serve EMPTY databases, name a NODE');
  const why = 'no copy is both whole and ahead of the others; name the NODE whose copy is to be kept';
  return refuse('ambiguous', why);
}

function findObstacle(cluster: Observed, chosen: Member): Refused | undefined {
  const { node, role, report } = chosen;
  if (role !== 'backup') {
    const cause = explainDown(cluster, chosen);
    return refuseFor({ ...cause, code: 'not-running', why: `${node} is not a running backup: ${cause.why}` });
  }
  if (report?.unfit?.code === 'disk-full')
    return refuseFor({ code: 'disk-full', why: `${node}'s disk is full`, mend: checkDisk(cluster, node) });
  const block = findPromotionBlock(cluster, chosen);
  return block && refuseFor(block);
}

/** `node` is the operator's choice, if there is one. */
export function planSalvage(cluster: Observed, node: string | undefined): Plan | Refused {
  const needless = refuseUnlessStuck(cluster);
  if (needless) return needless;
  const chosen = node === undefined ? findBest(cluster.members) : findMember(cluster, node);
  if (!chosen) return askForNode(cluster);
  const obstacle = findObstacle(cluster, chosen);
  if (obstacle) return obstacle;
  return {
    kind: 'salvage',
    node: chosen.node,
    positions: positionsOf(chosen),
    losses: listLosses(cluster, chosen),
  };
}

/** The term and the positions stay: should the salvage not happen, the cluster waits as before. */
export function addConsent(floor: Floor | undefined, salvage: Consent): Floor {
  return { ...(floor ?? { format: 1, term: 0, positions: {}, holders: [] }), salvage };
}

export type Survey = Omit<SalvageReport, 'outcome' | 'code' | 'why'>;

/** All that an operator needs in order to choose. */
export function survey(cluster: Observed, plan: Plan | Refused): Survey {
  const { resource, floor, members } = cluster;
  const stuck = !refuseUnlessStuck(cluster);
  return {
    resource,
    floor:
      floor && Object.keys(floor.positions).length > 0
        ? { positions: floor.positions, holders: floor.holders }
        : null,
    copies: members.map(describeCopy),
    awaited: stuck ? listAwaited(cluster) : [],
    best: (stuck ? findBest(members)?.node : undefined) ?? null,
    chosen: plan.kind === 'salvage' ? plan.node : null,
    sources: {},
    losses: plan.kind === 'salvage' ? plan.losses : [],
  };
}

function hasMoved(chosen: Member, { positions }: Consent): boolean {
  const held = positionsOf(chosen);
  return Object.keys({ ...held, ...positions }).some((key) => !samePosition(held[key], positions[key]));
}

/** `before` is the cluster as it was when the consent was written. */
export function judgeSalvage(cluster: Observed, before: Observed, consent: Consent): Progress {
  const { node } = consent;
  const { floor } = cluster;
  const master = findMaster(cluster);
  const chosen = findMember(cluster, node);
  const failure = cluster.failures.find(
    (each) => each.node === node && !before.failures.some(({ key }) => key === each.key),
  );
  if (failure) return failed(describeFailedAction(failure));
  if (!chosen || !isRunning(chosen)) return failed(`${node} is no longer running`);
  if (master && master !== chosen) return failed(`${master.node} was promoted instead`);
  if (!cluster.quorum) return failed('quorum was lost');

  if (master) {
    if (master.pending || master.report?.role !== 'master' || floor?.salvage)
      return waiting(`${node} is being promoted`);
    return isVipElsewhere(cluster, node) ? waiting(`the VIP has not started on ${node}`) : DONE;
  }
  if (chosen.pending || chosen.report?.role !== 'backup') return waiting(`${node} is being promoted`);
  if (floor?.salvage?.node !== node) return failed('someone else has changed the floor');
  if (hasMoved(chosen, consent)) return failed(`${node}'s copy is no longer the one that was shown`);
  const why = chosen.report.unfit ? `${node} has not seen the consent` : `Pacemaker has not promoted ${node}`;
  return waiting(why);
}
