import {
  type FailedAction,
  INFINITY,
  type Member,
  type Observed,
  type Placement,
} from '../../../schemas/observed';
import type { Reason } from './step';

/** What claims are judged on. An agent fills it from the CIB alone, and the command also from crm_mon. */
export type Board = Pick<
  Observed,
  'members' | 'claims' | 'constraints' | 'placements' | 'failures' | 'managed' | 'sticky' | 'now'
>;

/** The master's score less the best backup's: a preference this strong moves a healthy master. */
const MASTER_LEAD = 900;

const placementsOn = ({ placements }: Board, node: string): Placement[] =>
  placements.filter((placement) => placement.node === node);

export function sumPlacements(board: Board, node: string): number {
  const scores = placementsOn(board, node).map(({ score }) => score);
  if (scores.includes(-INFINITY)) return -INFINITY;
  return Math.min(
    INFINITY,
    scores.reduce((sum, score) => sum + score, 0),
  );
}

/** The operator's constraints that would keep the master off `to`, or pull it away again. */
export function findObstacles(board: Board, to: string): Placement[] {
  const bans = placementsOn(board, to).filter(({ score }) => score === -INFINITY);
  if (bans.length > 0) return bans;
  const rivals = board.members.filter(
    ({ node, role }) =>
      (role === 'master' || role === 'backup') &&
      sumPlacements(board, node) - sumPlacements(board, to) >= MASTER_LEAD,
  );
  if (rivals.length === 0) return [];
  return [
    ...rivals.flatMap(({ node }) => placementsOn(board, node)).filter(({ score }) => score > 0),
    ...placementsOn(board, to).filter(({ score }) => score < 0),
  ];
}

export const findFailedPromote = ({ failures }: Board, node: string): FailedAction | undefined =>
  failures.find((each) => each.node === node && each.action === 'promote');

/**
 * Why a hand-over to this member must not go on. Being in sync is not asked for: no one is once the
 * master has been demoted, and promote catches up with the seal.
 */
export function explainBlocked(board: Board, member: Member): Reason | undefined {
  const { node, role, report, score = -INFINITY } = member;
  if (member.standby) return { code: 'standby', why: `${node} is in standby` };
  const failure = findFailedPromote(board, node);
  if (failure) return { code: 'promote-failed', why: `promote failed on ${node}: ${failure.reason}` };
  if (role !== 'backup' && role !== 'master') return { code: 'not-a-backup', why: `${node} is ${role}` };
  if (report?.unfit || score < 0)
    return {
      code: 'unfit',
      why: `${node} may not be promoted: ${report?.unfit?.why ?? 'its score forbids it'}`,
    };
  if (report?.sync === 'detached') return { code: 'not-in-sync', why: `${node} cannot follow the master` };
  const frozen = board.members.find(
    (each) => each.maintenance && (each === member || each.role === 'master'),
  );
  if (frozen) return { code: 'maintenance', why: `${frozen.node} is in maintenance` };
  if (!board.managed && !board.members.some(({ maintenance }) => maintenance))
    return { code: 'unmanaged', why: 'Pacemaker does not manage the resource' };
  const ids = [...new Set(findObstacles(board, node).map(({ id }) => id))];
  if (ids.length === 0) return undefined;
  return { code: 'constrained', why: `${ids.join(' and ')} would keep the master off ${node}` };
}

/** Why a hand-over to this member must not begin. */
export function explainNotReady(board: Board, member: Member): Reason | undefined {
  const { node, sync, pending } = member;
  const keptOut = board.constraints.some((each) => each.kind === 'keep-out' && each.node === node);
  if (keptOut) return { code: 'kept-out', why: `an update keeps ${node} out` };
  const ready = sync === 'in-sync' && !pending;
  return (
    explainBlocked(board, member) ??
    (ready ? undefined : { code: 'not-in-sync', why: `${node} is not in sync` })
  );
}

export const wouldConvert = ({ report }: Member): boolean => report?.schemaMove === 'convert';

/** One that leaves the schemas alone comes first, and then the one that Pacemaker would choose. */
export function chooseSuccessor(members: Member[]): Member | undefined {
  return [...members].sort(
    (a, b) =>
      Number(wouldConvert(a)) - Number(wouldConvert(b)) ||
      (b.score ?? 0) - (a.score ?? 0) ||
      (a.node < b.node ? -1 : 1),
  )[0];
}

/** Above any backup's, so that no score ever moves a healthy master. */
export const MASTER_SCORE = '1000';
