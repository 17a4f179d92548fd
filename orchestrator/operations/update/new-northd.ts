import { messageOf } from '../../../agents/lib/system/errors';
import type { UpdateRecord } from '../../../schemas/update-record';
import type { View } from '../../core/backend';
import { listDone } from '../../core/update/decide/entries';
import { listPausedNorthds } from './decide/raft-northd';
import type { Run } from './run';

/** Pauses northd on the updated members that are named, and resumes it on the others. It may be repeated. */
export async function steerNorthds(
  { backend: { converter }, journal }: Pick<Run, 'backend' | 'journal'>,
  seen: View,
  record: UpdateRecord,
  paused = listPausedNorthds(seen.cluster, record),
): Promise<void> {
  if (!converter || record.kind === 'restart') return;
  await Promise.all(
    listDone(record).map(async (node) => {
      const command = paused.includes(node) ? 'pause' : 'resume';
      await converter.tellNorthd(seen, node, command).catch((error: unknown) => {
        const why = `ovn-appctl -t ovn-northd ${command} failed on ${node}: ${messageOf(error)}`;
        journal.warn({ code: 'northd-unreached', why });
      });
    }),
  );
}
