import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import { Adoption, adoptionKey } from '../../../schemas/adoption';
import { valueOf } from '../../../schemas/record';
import type { Status } from '../../../schemas/status';
import type { AnyBackend } from '../../backends/choose';
import { readCib } from '../../backends/pacemaker/cib';
import { mergeHistories } from '../../backends/pacemaker/history/read';
import { explainMigration } from '../../backends/pacemaker/migration';
import { observe } from '../../backends/pacemaker/observe';
import { listResources } from '../../backends/pacemaker/resource';
import { Exit } from '../../core/exit';
import { readLocations } from '../../snapshots/locations/registry';
import { readLocationStatuses } from '../../snapshots/locations/validate';
import { addChassis } from '../chassis/status';
import { diagnose } from './decide/diagnose';
import { nameResource } from './decide/name-resource';
import { confirmHealth } from './probe-vip';

/** For an operator who finds the resource in maintenance. Undefined unless a change of agent is under way. */
function explainAdoption(cib: Cib, resource: string): string | undefined {
  const record = valueOf(readStored(cib, Adoption, adoptionKey(resource)));
  if (!record || record.stage === 'finished') return undefined;
  return `baton adopt keeps ${resource} in maintenance. If it is not running any more, baton adopt finishes the change and baton adopt --revert goes back`;
}

/** `name` is what `--resource` gave, if anything. */
export async function readStatus(
  backend: AnyBackend,
  name: string | undefined,
  reading = readCib(),
): Promise<Status> {
  if (backend.name === 'raft') {
    // Most RAFT clusters have no Pacemaker to ask.
    const [view, migration] = await Promise.all([
      backend.observe(name),
      reading.then(explainMigration, () => undefined),
    ]);
    return addChassis(backend, view, diagnose(view.cluster, undefined, { migration }));
  }
  const seen = await observe(name, reading);
  const { cib, cluster, resource } = seen;
  const locations = readLocations(cib, resource.id) ? await readLocationStatuses(seen) : null;
  const adoption = explainAdoption(cib, resource.id);
  const history = mergeHistories(cib, resource.id).events;
  const diagnosed = diagnose(cluster, resource.failureTimeout, {
    locations,
    adoption,
    history,
    migration: explainMigration(cib),
  });
  const status = await addChassis(backend, seen, await confirmHealth(seen, diagnosed));
  return listResources(cib).length > 1 ? nameResource(status) : status;
}

export const exitCodeOf = ({ health }: Status): Exit =>
  ({ healthy: Exit.done, degraded: Exit.degraded, 'no-master': Exit.failed })[health];
