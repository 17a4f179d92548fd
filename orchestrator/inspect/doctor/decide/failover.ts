import type { Failover } from '../../../../schemas/doctor';
import type { HistoryEvent } from '../../../../schemas/history';
import { parseTime } from '../../../../schemas/time';

type Totem = Pick<Failover, 'tokenMilliseconds' | 'consensusMilliseconds' | 'detectionMilliseconds'>;

/** A node that was lost for longer may have come back meanwhile, which the history does not tell. */
const LONGEST_FENCING = 600_000;

/**
 * From corosync-cmapctl, whose runtime values include `token_coefficient` and the defaults. A dead node costs both
 * timeouts: the others miss the token, and then wait for that node to agree on the new membership.
 */
export function readTotem(said: string): Totem {
  const [token = null, consensus = null] = ['token', 'consensus'].map((key) => {
    const value = new RegExp(`^runtime\\.config\\.totem\\.${key} \\(u32\\) = (\\d+)$`, 'm').exec(said)?.[1];
    return value === undefined ? undefined : Number(value);
  });
  const detectionMilliseconds = token === null || consensus === null ? null : token + consensus;
  return { tokenMilliseconds: token, consensusMilliseconds: consensus, detectionMilliseconds };
}

/** Pacemaker's own history has only the end of each fencing. A member's also has when it saw the node lost. */
export function listFencingTimes(events: HistoryEvent[]): number[] {
  const lost = new Map<string, number>();
  return events.flatMap(({ time, what, why, result }) => {
    const [node = ''] = (what === 'fencing' ? result : why).split(' ');
    if (what === 'node-lost') lost.set(node, parseTime(time));
    if (what !== 'fencing') return [];
    const took = parseTime(time) - (lost.get(node) ?? NaN);
    lost.delete(node);
    return took <= LONGEST_FENCING ? took : [];
  });
}
