import type { UpdateRecord } from '../../../../schemas/update-record';
import { endRecord } from '../../../core/update/decide/record';

/** Undefined if there is nothing to drop. Not while an update is running: that one stops for a member that is gone, and its resume drops it. */
export function dropFromUpdate(
  record: UpdateRecord | undefined,
  node: string,
  now: number,
): UpdateRecord | undefined {
  if (!record?.nodes.some((entry) => entry.node === node) || record.lease) return undefined;
  const nodes = record.nodes.filter((entry) => entry.node !== node);
  const settings = { ...record.settings, order: record.settings.order?.filter((each) => each !== node) };
  return endRecord({ ...record, nodes, settings }, now);
}
