import type { Copy } from '../../../schemas/copy';
import type { MemberReport } from '../../../schemas/member-report';
import type { Position } from '../../../schemas/position';
import type { Database } from './observed';

export const positionOf = (copy: Copy | undefined): Position | undefined =>
  copy?.kind === 'placed' ? copy.record.at : undefined;

/** The copy that this member could be promoted with: the previous file, while a new one is empty. */
export const heldCopy = ({ copy, previous }: Database): Copy =>
  copy.kind === 'empty' ? (previous ?? copy) : copy;

export const reportedPosition = (report: MemberReport | undefined, key: string): Position | undefined =>
  report?.databases[key]?.position;

export function sameTerm(a: Position | undefined, b: Position | undefined): boolean {
  return (
    a !== undefined && b !== undefined && a.history === b.history && a.term === b.term && a.tag === b.tag
  );
}

export const samePosition = (a: Position | undefined, b: Position | undefined): boolean =>
  sameTerm(a, b) && a?.step === b?.step;

/** Whether `position` is at `mark` or beyond it. Rival terms of one number reach neither each other. */
export function reaches(position: Position | undefined, mark: Position | undefined): boolean {
  if (!position || !mark || position.history !== mark.history) return false;
  return position.term > mark.term || (sameTerm(position, mark) && position.step >= mark.step);
}

export const isAhead = (position: Position | undefined, other: Position | undefined): boolean =>
  reaches(position, other) && !samePosition(position, other);

/**
 * Whether every write in `old` is provably in `copy`. Clients' writes do not move the position, so two
 * copies at one unsealed step may differ, unless `copy` came from the master who is still writing that step.
 */
export function holdsAllOf(copy: Copy, old: Copy, fromMaster: boolean): boolean {
  if (old.kind === 'empty') return true;
  if (copy.kind !== 'placed' || old.kind !== 'placed') return false;
  const { at } = old.record;
  if (fromMaster && samePosition(copy.record.at, at)) return true;
  const reached = [copy.record.at, ...copy.record.forks].find((position) => sameTerm(position, at));
  return reached !== undefined && (at.step < reached.step || (at.step === reached.step && at.sealed));
}
