import type { MemberReport } from '../../../schemas/member-report';
import { isAheadOfData } from './ahead';
import type { Fitness } from './fitness';
import type { Observed } from '../../lib/protocol/observed';
import { positionOf } from '../../lib/protocol/positions';
import { decideSchemaMove } from '../../lib/protocol/schema-move';

/** Anything higher would let `pcs resource move` promote an unfit member. */
export const UNFIT_SCORE = '-INFINITY';

/** After so many failed promotes a member comes last, although the next one may convert or have to catch up. */
const MOST_PROMOTES = 3;

/**
 * Clients' writes do not move a position, so among members at one unsealed position it is a guess who has
 * the most: one that kept running, needed no upstream, and lost the master last. The schema outweighs both, since backups
 * notice a crash at different times, and that must not decide whether the schema moves.
 * Pacemaker would choose a member whose promote has failed again and again, for as long as its score is the best.
 */
export function scoreBackup(
  observed: Observed,
  fitness: Fitness,
  { outlastedBy = 0, relayed }: Pick<MemberReport, 'outlastedBy' | 'relayed'>,
): string {
  if (!fitness.fit) return UNFIT_SCORE;
  const { failedPromotes = 0 } = observed;
  if (failedPromotes >= MOST_PROMOTES) return '0';
  const move = decideSchemaMove(observed).kind;
  if (Object.keys(fitness.catchUp).length > 0) return move === 'same' ? '5' : '1';
  const restarted = observed.databases.some(
    ({ fromDisk, copy }) => fromDisk && positionOf(copy)?.sealed === false,
  );
  const doubt = failedPromotes > 0 ? 25 : restarted ? 20 : relayed ? 15 : Math.min(outlastedBy, 10);
  if (!isAheadOfData(observed)) return String({ same: 100, convert: 70, stay: 40 }[move] - doubt);
  // Its promotion moves the schema too, and its writes came by way of the proxy.
  const isWhole = move === 'same' && observed.databases.every(({ copy }) => copy.kind === 'placed');
  return String((isWhole ? 65 : 35) - doubt);
}
