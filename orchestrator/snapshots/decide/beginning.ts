import type { Position, PositionRecord } from '../../../schemas/position';

export type Beginning = Pick<Position, 'history' | 'term' | 'tag'>;

/** Sealed, since no master has written anything beyond it. */
export function beginHistory(old: PositionRecord | undefined, beginning: Beginning): PositionRecord {
  const at = { ...beginning, step: 0, sealed: true };
  return { format: 1, at, forks: old ? [old.at] : [], schemas: old?.schemas ?? [] };
}
