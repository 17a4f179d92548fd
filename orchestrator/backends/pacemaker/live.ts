import type { Change } from '../../../agents/lib/cib/changes';
import type { CommitOptions } from '../../core/backend';
import { Refusal } from '../../core/exit';
import { isLive } from '../../nodes/tools';
import { patchCib, requireQuorum, untilPatched } from './cib';
import { type Observation, observe } from './observe';

export function requireLiveCluster(what: string): void {
  if (isLive()) return;
  throw new Refusal({ code: 'saved-cib', why: `${what} needs a live cluster, and CIB_file is set` });
}

/** False, with nothing changed, if the CIB is no longer as it was `seen`. */
export async function commitCib(
  { cib }: Observation,
  changes: Change[],
  options?: CommitOptions,
): Promise<boolean> {
  if (changes.length === 0) return true;
  if (!options?.evenWithoutQuorum) await requireQuorum();
  return patchCib(cib, changes);
}

/** `decide` may refuse, and is asked again whenever the CIB has changed meanwhile. */
export function changeCib(
  resource: string,
  decide: (seen: Observation) => Change[],
  options?: CommitOptions,
): Promise<void> {
  return untilPatched(async () => {
    const seen = await observe(resource);
    return commitCib(seen, decide(seen), options);
  });
}
