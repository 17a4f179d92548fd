import type { HistoryListing } from '../../../schemas/command-history';
import { RECORD_PREFIX } from '../../../schemas/raft';
import { valueOf } from '../../../schemas/record';
import type { AnyBackend } from '../../backends/choose';
import { readCib } from '../../backends/pacemaker/cib';
import { mergeHistories } from '../../backends/pacemaker/history/read';
import { findResource } from '../../backends/pacemaker/resource';
import { HISTORY_KEY, readHistory } from '../../backends/raft/store';

/** With the names of the records that could not be read. A RAFT cluster has no agents, and so only commands. */
export async function readEvents(
  backend: AnyBackend,
  name: string | undefined,
): Promise<HistoryListing & { unreadable: string[] }> {
  if (backend.name === 'pacemaker') {
    const cib = await readCib();
    const resource = findResource(cib, name).id;
    return { resource, ...mergeHistories(cib, resource) };
  }
  const seen = await backend.observe(name);
  if (!seen.row) throw new Error('the history is in the Northbound, and none of its servers answers');
  const stored = readHistory(seen);
  return {
    resource: seen.cluster.resource,
    events: valueOf(stored)?.events ?? [],
    unreadable: stored.kind === 'unreadable' ? [RECORD_PREFIX + HISTORY_KEY] : [],
  };
}
