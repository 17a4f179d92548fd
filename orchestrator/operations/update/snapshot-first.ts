import { messageOf } from '../../../agents/lib/system/errors';
import type { Backend, View } from '../../core/backend';
import { describeFailure, Refusal } from '../../core/exit';
import { refuseIfAborted } from '../../core/terminal/signals';
import type { Login } from '../../nodes/ssh';
import { isRemote } from '../../nodes/tools';
import { createSnapshot, describeCreated, requireWritable } from '../../snapshots/create';
import { isConfigured } from '../../snapshots/locations/registry';
import { pruneSnapshots } from '../../snapshots/prune';
import type { Journal } from './journal';

/** Of the snapshots that updates took, in the default location. */
const KEPT = 10;

type Options = Login & { backend: Backend; journal: Journal };

/**
 * A site that has set up no location is not stopped by a login or a gateway that cannot keep a snapshot: promote
 * still keeps the files that it converts. Nor is a rescue stopped by the want of a master. A RAFT cluster keeps no
 * such files, and a majority that it lacks for a moment may be back for the conversion.
 */
function mayGoOnWithout(seen: View, code: string): boolean {
  if (seen.cluster.backend === 'raft') return false;
  if (code === 'no-master') return true;
  const wants = ['not-root', 'no-baton', ...(seen.cluster.parent.kind === 'bundle' ? ['no-copy'] : [])];
  return wants.includes(code) && !isConfigured(seen);
}

function refuseOrWarn(seen: View, journal: Journal, error: unknown): void {
  const { code, why } = describeFailure(error, 'no-snapshot');
  const advice = `no snapshot can be taken first: ${why}; --no-snapshot goes on without one`;
  if (!mayGoOnWithout(seen, code)) throw new Refusal({ code, why: advice });
  journal.warn({ code: 'no-snapshot', why: `going on without a snapshot: ${why}` });
}

/** For a dry run. From outside the cluster, the location is the gateway's to judge. */
export async function checkSnapshotLocation(seen: View, options: Options): Promise<void> {
  if (isRemote()) return;
  const { journal, sshUser, sudo } = options;
  try {
    await requireWritable(seen, { sshUser, sudo });
  } catch (error) {
    refuseOrWarn(seen, journal, error);
  }
}

export async function takeSnapshotFirst(
  resource: string,
  options: Options,
  signal: AbortSignal,
): Promise<void> {
  const { journal, sshUser, sudo } = options;
  const seen = await options.backend.observe(resource);
  try {
    const created = await createSnapshot(seen, { reason: 'update', signal, sshUser, sudo });
    const { name, location, places, warnings } = created;
    journal.tell('snapshot', describeCreated(created), { snapshot: name, location, places });
    journal.warn(...warnings);
    await pruneSnapshots(seen, { keep: KEPT, reason: 'update', location, sshUser, sudo }).catch(
      (error: unknown) =>
        journal.warn({ code: 'not-pruned', why: `older snapshots were not pruned: ${messageOf(error)}` }),
    );
  } catch (error) {
    refuseIfAborted(signal);
    refuseOrWarn(seen, journal, error);
  }
}
