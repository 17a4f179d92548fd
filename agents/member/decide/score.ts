import type { Sync } from '../../../schemas/member-report';
import type { Fitness } from './fitness';
import type { SchemaMove } from './schema-move';

/** Above any backup's, so that no score ever moves a healthy master. */
export const MASTER_SCORE = '1000';

/** Anything higher would let `pcs resource move` promote an unfit member. */
export const UNFIT_SCORE = '-INFINITY';

/**
 * The schema outweighs being detached: when a master dies, its backups notice at different times, and
 * that must not decide whether the schema moves.
 */
export function scoreBackup(fitness: Fitness, move: SchemaMove, sync: Sync | undefined): string {
  if (!fitness.fit) return UNFIT_SCORE;
  if (Object.keys(fitness.catchUp).length > 0) return move.kind === 'same' ? '20' : '10';
  const bySchema = { same: 100, convert: 70, stay: 40 }[move.kind];
  return String(bySchema - (sync === 'detached' ? 10 : 0));
}
