import type { Floor } from '../../../schemas/floor';
import type { MemberReport } from '../../../schemas/member-report';
import type { Position } from '../../../schemas/position';
import { type Stored, valueOf } from '../../../schemas/record';
import type { Observed } from './observed';
import { isAhead, reportedPosition } from './positions';

// Rule 6. A demote that can reach neither the CIB nor every backup fails, and gives its seal as the reason. Pacemaker
// writes that to the CIB itself, so the backups still learn which writes to wait for. It keeps 128 bytes.

const LEADS = { none: 'only this node holds the seal', some: 'a backup lacks the seal' };
const UNHELD_SEAL = new RegExp(`^(?:${LEADS.none}|${LEADS.some}) (\\S+)/(\\d+)/(\\S+)(.*)`);

export function formatUnheldSeal(seal: Record<string, Position>, holders: string[] = []): string {
  const { history = '', term = 0, tag = '' } = Object.values(seal)[0] ?? {};
  const steps = Object.entries(seal).map(([key, { step }]) => ` ${key}=${step};`);
  return `${holders.length > 0 ? LEADS.some : LEADS.none} ${history}/${term}/${tag}${steps.join('')}`;
}

/** The floor as `node`'s demote would have left it; undefined if `reason` tells of nothing above `floor`. */
export function raiseToUnheldSeal(floor: Floor | undefined, node: string, reason: string): Floor | undefined {
  const [, history, term, tag = '', steps = ''] = UNHELD_SEAL.exec(reason) ?? [];
  if (history === undefined) return undefined;
  const above = [...steps.matchAll(/ (\S+)=(\d+);/g)]
    .map(
      ([, key = '', step]) =>
        [key, { history, term: Number(term), tag, step: Number(step), sealed: true }] as const,
    )
    .filter(([key, position]) => !floor?.positions[key] || isAhead(position, floor.positions[key]));
  return above.length > 0
    ? { ...raiseFloor(floor, Object.fromEntries(above), [node]), salvage: floor?.salvage }
    : undefined;
}

/**
 * The floor as `node`'s last report demands it; undefined if that shows no seal above `floor`. An old CIB that is put
 * back while no member runs lowers the floor, and a stopped member cannot restore it. Its report outlasts that.
 */
export function raiseToReportedSeal(
  floor: Floor | undefined,
  node: string,
  report: MemberReport | undefined,
): Floor | undefined {
  if (!floor || report?.role !== 'stopped') return undefined;
  const positions = Object.keys(floor.positions).map((key) => [key, reportedPosition(report, key)] as const);
  return raiseToSeal(floor, Object.fromEntries(positions), [node]);
}

/** `floor`, raised to those of `positions` that are seals above it; undefined if there is none. */
export function raiseToSeal(
  floor: Floor | undefined,
  positions: Record<string, Position | undefined>,
  holders: string[],
): Floor | undefined {
  const above = Object.entries(positions).flatMap(([key, position]) =>
    position?.sealed && isAhead(position, floor?.positions[key]) ? [[key, position] as const] : [],
  );
  return above.length > 0
    ? { ...raiseFloor(floor, Object.fromEntries(above), holders), salvage: floor?.salvage }
    : undefined;
}

/** The floor that counts: the record's, or higher if a node's last failed action or its report shows a seal above that. */
export function deriveFloor(
  stored: Stored<Floor>,
  nodes: { name: string; report?: MemberReport; exitReason?: string }[],
): Pick<Observed, 'floor' | 'floorRecord'> {
  if (stored.kind === 'unreadable') return { floorRecord: 'unreadable' };
  let floor = valueOf(stored);
  for (const { name, report, exitReason = '' } of nodes) {
    floor = raiseToUnheldSeal(floor, name, exitReason) ?? floor;
    floor = raiseToReportedSeal(floor, name, report) ?? floor;
  }
  return floor === valueOf(stored) ? { floor } : { floor, floorRecord: 'unwritten' };
}

/** `floor` with `positions` written over it. Its term never goes down. */
export function raiseFloor(
  floor: Floor | undefined,
  positions: Floor['positions'],
  holders: string[],
): Floor {
  return {
    format: 1,
    term: Math.max(floor?.term ?? 0, ...Object.values(positions).map(({ term }) => term)),
    ...(floor?.spare && { spare: floor.spare }),
    positions: { ...floor?.positions, ...positions },
    holders: [...new Set(holders)].sort(),
  };
}
