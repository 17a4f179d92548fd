import type { Floor } from '../../../schemas/floor';
import { Lagging, laggingKey } from '../../../schemas/lagging';
import type { Position } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import { isAhead, sameTerm } from './positions';

/** By the node that wrote each, which may have been deleted since. */
export function readLagging(records: Record<string, string>, resource: string): Record<string, Lagging> {
  const prefix = laggingKey(resource, '');
  const found: Record<string, Lagging> = {};
  for (const [name, text] of Object.entries(records)) {
    const record = name.startsWith(prefix) && valueOf(readRecord(Lagging, text));
    if (record) found[name.slice(prefix.length)] = record;
  }
  return found;
}

/** Whether the record says that `node`'s copy, at `position`, has missed writes. */
export function hasMissed({ nodes, at, master }: Lagging, node: string, position: Position): boolean {
  if (!nodes.includes(node) || position.history !== at.history) return false;
  if (!sameTerm(position, at)) return position.term < at.term;
  return !position.sealed && (master || !isAhead(position, at));
}

/** Whether the record bars a copy that the floor would let be promoted. */
export const isInForce = (record: Lagging, { positions }: Floor): boolean =>
  Object.values(positions).some((mark) => record.nodes.some((node) => hasMissed(record, node, mark)));
