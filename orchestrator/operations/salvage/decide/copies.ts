import { reaches } from '../../../../agents/lib/protocol/positions';
import type { Member } from '../../../../schemas/observed';
import type { Position } from '../../../../schemas/position';
import type { MemberCopy } from '../../../../schemas/salvage';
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
