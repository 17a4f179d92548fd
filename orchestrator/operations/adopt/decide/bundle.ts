import { findMaster, isKeptOut, type Observed } from '../../../../schemas/observed';
import {
  describeFailedAction,
  findMember,
  isRunning,
  isVipElsewhere,
  listKeptOut,
} from '../../../core/decide/members';
import { DONE, failed, type Progress, refuse, type Refused, waiting } from '../../../core/decide/progress';
import { findUnfinished } from '../../../core/update/decide/record';
import { isKeptDown } from './waits';

export const isUpdating = (cluster: Observed): boolean =>
  findUnfinished(cluster) !== undefined || cluster.updateUnreadable === true;

/** The members that a run which was cut short has kept out. */
export const listLeftOut = (cluster: Observed): string[] =>
  isUpdating(cluster) ? [] : listKeptOut(cluster).map(({ node }) => node);

export const listOthers = ({ members }: Observed, holder: string): string[] =>
  members.map(({ node }) => node).filter((node) => node !== holder);

/** The node with every write: the master, or the one member that a switch which found no master left in. */
export function findHolder(cluster: Observed): string | undefined {
  const [only, ...others] = cluster.members.filter(({ node }) => !isKeptOut(cluster, node));
  const isAlone = others.length === 0 && listKeptOut(cluster).length > 0;
  return findMaster(cluster)?.node ?? (isAlone ? only?.node : undefined);
}

/** The stock agent converts a member's files to the installed schema at start, whatever the master runs. */
export function findSkew({ members }: Observed): Refused | undefined {
  const skewed = members.filter(
    (member) =>
      isRunning(member) &&
      Object.values(member.report?.databases ?? {}).some(
        ({ live, installed }) => live?.hash !== installed?.hash,
      ),
  );
  const why = `the image on ${skewed.map(({ node }) => node).join(', ')} has other schemas than the live ones, which the stock agent cannot bear; finish the update first`;
  return skewed.length > 0 ? refuse('schema-skew', why) : undefined;
}

/** Done once the containers on `nodes` are gone. */
export function judgeGone({ members }: Observed, nodes: string[]): Progress {
  const left = members.find(
    ({ node, role, pending }) => nodes.includes(node) && (role !== 'stopped' || pending),
  );
  return left ? waiting(`the container on ${left.node} has not stopped`) : DONE;
}

/** Done once the member on `node` has `role`, or if the operator keeps it down. `old` failures do not count. */
export function judgeArrival(
  cluster: Observed,
  node: string,
  role: 'master' | 'backup',
  old: string[],
): Progress {
  const failure = cluster.failures.find((each) => each.node === node && !old.includes(each.key));
  if (failure) return failed(describeFailedAction(failure));
  const member = findMember(cluster, node);
  if (role === 'backup' && isKeptDown(cluster, node)) return DONE;
  if (member?.role !== role || member.pending) {
    const unfit = member?.role === 'backup' ? member.report?.unfit?.why : undefined;
    return waiting(`${node} is not the ${role} yet${unfit === undefined ? '' : `: ${unfit}`}`);
  }
  if (role === 'master') return isVipElsewhere(cluster, node) ? waiting(`the VIP is not on ${node}`) : DONE;
  return cluster.agent === 'stock' || member.sync === 'in-sync' ? DONE : waiting(`${node} is not in sync`);
}
