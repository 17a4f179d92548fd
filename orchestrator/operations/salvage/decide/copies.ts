import { reaches } from '../../../../agents/lib/protocol/positions';
import type { Member, Observed } from '../../../../schemas/observed';
import { formatPosition, type Position } from '../../../../schemas/position';
import type { Loss, MemberCopy } from '../../../../schemas/salvage';
import { isRunning } from '../../../core/decide/members';

export function describeCopy(member: Member): MemberCopy {
  const { node, role, report } = member;
  const databases = Object.entries(report?.databases ?? {}).map(([key, { position, unplaced }]) => {
    const kind = position ? 'placed' : unplaced ? 'unplaced' : 'empty';
    return [key, { kind, position: position ?? null }] as const;
  });
  return {
    node,
    role,
    databases: databases.length > 0 ? Object.fromEntries(databases) : null,
    unfit: (isRunning(member) ? report?.unfit : undefined) ?? null,
  };
}

/** A database without a position is left out. */
export function positionsOf({ report }: Member): Record<string, Position> {
  return Object.fromEntries(
    Object.entries(report?.databases ?? {}).flatMap(([key, { position }]) =>
      position ? [[key, position]] : [],
    ),
  );
}

export function listEmpty({ report }: Member): string[] {
  return Object.entries(report?.databases ?? {})
    .filter(([, { position, unplaced }]) => !position && !unplaced)
    .map(([key]) => key);
}

/** Files from before Baton cannot be ranked against anything but an empty one. */
function covers(member: Member, other: Member): boolean {
  return Object.entries(other.report?.databases ?? {}).every(([key, { position, unplaced }]) =>
    position ? reaches(positionsOf(member)[key], position) : !unplaced,
  );
}

/**
 * The running backup that is behind no other in any database, if there is one and none of its databases is
 * empty. Of several at one position, the one that lost the master last may hold the most.
 */
export function findBest(members: Member[]): Member | undefined {
  const backups = members.filter(({ role, report }) => role === 'backup' && report);
  return backups
    .filter((member) => listEmpty(member).length === 0)
    .filter((member) => backups.every((other) => other === member || covers(member, other)))
    .sort((a, b) => (a.report?.outlastedBy ?? 0) - (b.report?.outlastedBy ?? 0))[0];
}

/** The history that `theirs` has and `own` lacks, said once for the databases that it is the same for. */
function describeGap(own: Record<string, Position>, theirs: Record<string, Position>): string {
  const gaps = new Map<string, string[]>();
  for (const [key, mark] of Object.entries(theirs)) {
    const from = own[key];
    if (reaches(from, mark)) continue;
    const span =
      from?.history === mark.history
        ? `from ${formatPosition(from)} to ${formatPosition(mark)}`
        : `of the whole history up to ${formatPosition(mark)}`;
    gaps.set(span, [...(gaps.get(span) ?? []), key]);
  }
  return [...gaps].map(([span, keys]) => `the writes to ${keys.join(' and ')} ${span}`).join(', and ');
}

function judgeCopy(chosen: Member, other: Member): Loss[] {
  const { node } = other;
  const fate = `is set aside ${isRunning(other) ? 'there' : 'when it returns'}`;
  const { databases } = describeCopy(other);
  if (!databases) {
    const why = `${node}'s copy is unknown. If it may hold writes that ${chosen.node} lacks, it ${fate}`;
    return [{ code: 'unknown', node, why }];
  }
  if (Object.values(databases).some(({ kind }) => kind === 'unplaced')) {
    const why = `all that is only in ${node}'s files from before Baton. That copy ${fate}`;
    return [{ code: 'unrelated', node, why }];
  }
  const gap = describeGap(positionsOf(chosen), positionsOf(other));
  return gap ? [{ code: 'ahead', node, why: `${gap}, which ${node} holds. That copy ${fate}` }] : [];
}

/** What the cluster gives up by going on from `chosen`'s copy. */
export function listLosses({ floor, members }: Observed, chosen: Member): Loss[] {
  const losses: Loss[] = [];
  const empty = listEmpty(chosen).join(' and ');
  if (empty) {
    const why = `EVERYTHING in ${empty}: ${chosen.node} holds no copy, so ${empty} WILL BE EMPTY on every member`;
    losses.push({ code: 'empty', node: null, why });
  }
  const gap = describeGap(positionsOf(chosen), floor?.positions ?? {});
  if (gap) losses.push({ code: 'behind-floor', node: null, why: `${gap} (the floor), and any after it` });
  return [...losses, ...members.filter((each) => each !== chosen).flatMap((each) => judgeCopy(chosen, each))];
}
