import type { Floor } from '../../../../schemas/floor';
import type { Member, Observed } from '../../../../schemas/observed';
import type { Loss } from '../../../../schemas/salvage';
import { explainDown, findHold, refuseFor, refuseStockAgent } from '../../../core/decide/members';
import { checkDisk } from '../../../core/decide/mends';
import { refuse, type Refused } from '../../../core/decide/progress';
import { findBlocker } from '../../../core/decide/wait';
import { findBest, listEmpty, positionsOf } from './copies';
import { listLosses } from './losses';

export type Consent = NonNullable<Floor['salvage']>;

export interface Plan extends Omit<Consent, 'by'> {
  kind: 'salvage';
  losses: Loss[];
}

/** A salvage is only for a cluster in which nothing but the copies stands between it and a master. */
export function findNeedless(cluster: Observed): Refused | undefined {
  const master = cluster.members.find(({ role }) => role === 'master');
  if (master) return refuse('has-master', `${master.node} is the master, so there is nothing to salvage`);
  const blocker = findBlocker(cluster);
  return refuseStockAgent(cluster) ?? (blocker && refuseFor(blocker));
}

function askForNode({ members }: Observed): Refused {
  const backups = members.filter(({ role }) => role === 'backup');
  if (backups.length === 0) return refuse('none-running', 'no member is running; start one first');
  return backups.every(
    (member) => listEmpty(member).length === Object.keys(member.report?.databases ?? {}).length,
  )
    ? refuse('only-empty', 'no running member holds any data; to serve EMPTY databases, name a NODE')
    : refuse(
        'ambiguous',
        'no copy is both whole and ahead of the others; name the NODE whose copy is to be kept',
      );
}

function findObstacle(cluster: Observed, chosen: Member): Refused | undefined {
  const { node, role, report } = chosen;
  if (role !== 'backup') {
    const cause = explainDown(cluster, chosen);
    return refuseFor({ ...cause, code: 'not-running', why: `${node} is not a running backup: ${cause.why}` });
  }
  if (report?.unfit?.code === 'disk-full')
    return refuseFor({ code: 'disk-full', why: `${node}'s disk is full`, mend: checkDisk(cluster, node) });
  const hold = findHold(cluster, chosen);
  return hold && refuseFor(hold);
}

/** `node` is the operator's choice, if there is one. */
export function planSalvage(cluster: Observed, node: string | undefined): Plan | Refused {
  const needless = findNeedless(cluster);
  if (needless) return needless;
  const chosen =
    node === undefined ? findBest(cluster.members) : cluster.members.find((each) => each.node === node);
  if (!chosen) return askForNode(cluster);
  return (
    findObstacle(cluster, chosen) ?? {
      kind: 'salvage',
      node: chosen.node,
      positions: positionsOf(chosen),
      losses: listLosses(cluster, chosen),
    }
  );
}

/** The term and the positions stay: should the salvage not happen, the cluster waits as before. */
export function addConsent(floor: Floor | undefined, salvage: Consent): Floor {
  return { ...(floor ?? { format: 1, term: 0, positions: {}, holders: [] }), salvage };
}
