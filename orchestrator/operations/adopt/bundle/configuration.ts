import { type Bundle, findBundle } from '../../../../agents/lib/cib/bundle';
import type { Change } from '../../../../agents/lib/cib/changes';
import { type Cib, readEpoch } from '../../../../agents/lib/cib/cib';
import { Edits } from '../../../../agents/lib/cib/edits';
import { findById, listLineage, readMeta } from '../../../../agents/lib/cib/resources';
import { PODMAN_CONTAINERS } from '../../../../schemas/image';
import type { Resource } from '../../../backends/pacemaker/resource';
import { refuse, type Refused } from '../../../core/decide/progress';

const LABEL = '--label=baton.restarted=';
/** For hanging up the last master's clients. */
const NET_RAW = '--cap-add=NET_RAW';

export function requireBundle(cib: Cib, { id }: Resource): Bundle {
  const bundle = findBundle(cib, id);
  if (!bundle) throw new Error(`${id} is in no bundle that names an image`);
  return bundle;
}

/** What about the bundle itself keeps it from being adopted. */
export function findUnsupported(cib: Cib, resource: Resource): Refused | undefined {
  const { engine, network, promotedMax, replicasPerHost } = requireBundle(cib, resource).container;
  const target = readMeta(listLineage(findById(cib, resource.id)), 'container-attribute-target');
  const needs = [
    engine !== 'podman' && `Podman, not ${engine}`,
    network !== 'host' && 'network=host',
    promotedMax !== 1 && 'promoted-max=1',
    replicasPerHost !== 1 && 'replicas-per-host=1',
    target !== 'host' && `the meta attribute container-attribute-target=host on ${resource.id}`,
  ].filter((need) => need !== false);
  return needs.length > 0
    ? refuse('unsupported-bundle', `${resource.parent.id} needs ${needs.join('; ')}`)
    : undefined;
}

/**
 * Pacemaker replaces a container whose options have changed, and stops its member first with the agent that
 * started it. `containers` is Podman's list of containers on the hosts, which is mapped while that costs nothing.
 */
export function restartingContainers(cib: Cib, resource: Resource, containers?: string): Change[] {
  const bundle = requireBundle(cib, resource);
  const edits = new Edits(cib);
  const options = bundle.container.options.replace(new RegExp(`\\s*${LABEL}\\S*`), '');
  const capability = options.includes(NET_RAW) ? '' : ` ${NET_RAW}`;
  edits.setContainerOptions(bundle, `${options}${capability} ${LABEL}${readEpoch(cib)}`.trim());
  if (containers !== undefined && !bundle.mappings.some(({ target }) => target === PODMAN_CONTAINERS))
    edits.mapReadOnly(bundle, `${bundle.id}-baton-containers`, containers, PODMAN_CONTAINERS);
  return edits.changes;
}
