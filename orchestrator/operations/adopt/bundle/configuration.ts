import { findBundle, findRuntime } from '../../../../agents/lib/cib/bundle';
import { readMeta } from '../../../../agents/lib/cib/attribute-sets';
import { element, type Markup, select, type XmlElement } from '../../../../agents/lib/cib/xml';
import { PODMAN_CONTAINERS } from '../../../../schemas/image';
import { findPrimitive } from '../configuration';
import { Edits } from '../edits';
import type { Cib } from '../../../backends/pacemaker/cib';
import { idOf, type Resource } from '../../../backends/pacemaker/resource';
import { refuse, type Refused } from '../../../core/decide/progress';

const LABEL = '--label=baton.restarted=';
/** For hanging up the last master's clients. */
const NET_RAW = '--cap-add=NET_RAW';

function findParts(cib: Cib, { id }: Resource): { bundle: XmlElement; runtime: XmlElement } {
  const bundle = findBundle(cib, id);
  const runtime = bundle && findRuntime(bundle);
  if (!runtime) throw new Error(`${id} is in no bundle that names an image`);
  return { bundle, runtime };
}

export const readImageName = (cib: Cib, resource: Resource): string =>
  findParts(cib, resource).runtime.attributes.image ?? '';

/** What about the bundle itself keeps it from being adopted. */
export function findUnsupported(cib: Cib, resource: Resource): Refused | undefined {
  const { bundle, runtime } = findParts(cib, resource);
  const {
    network,
    masters,
    'promoted-max': promoted = masters,
    'replicas-per-host': perHost = '1',
  } = runtime.attributes;
  const target = readMeta([findPrimitive(cib, resource).primitive, bundle], 'container-attribute-target');
  const needs = [
    runtime.name !== 'podman' && `Podman, not ${runtime.name}`,
    network !== 'host' && 'network=host',
    promoted !== '1' && 'promoted-max=1',
    perHost !== '1' && 'replicas-per-host=1',
    target !== 'host' && `the meta attribute container-attribute-target=host on ${resource.id}`,
  ].filter((need) => need !== false);
  return needs.length > 0
    ? refuse('unsupported-bundle', `${idOf(bundle)} needs ${needs.join('; ')}`)
    : undefined;
}

/**
 * Pacemaker replaces a container whose options have changed, and stops its member first with the agent that
 * started it. `containers` is Podman's list of containers on the hosts, which is mapped while that costs nothing.
 */
export function restartingContainers(cib: Cib, resource: Resource, containers?: string): Markup[] {
  const { bundle, runtime } = findParts(cib, resource);
  const edits = new Edits(cib);
  const options = (runtime.attributes.options ?? '').replace(new RegExp(`\\s*${LABEL}\\S*`), '');
  const capability = options.includes(NET_RAW) ? '' : ` ${NET_RAW}`;
  edits.set(runtime, 'options', `${options}${capability} ${LABEL}${cib.root.attributes.epoch ?? ''}`.trim());
  const [storage] = select(bundle, 'storage');
  const targets = select(bundle, 'storage', 'storage-mapping').map(
    ({ attributes }) => attributes['target-dir'],
  );
  if (storage && containers !== undefined && !targets.includes(PODMAN_CONTAINERS)) {
    const id = edits.newId(`${idOf(bundle)}-baton-containers`);
    edits.add(
      storage,
      element('storage-mapping', {
        id,
        'source-dir': containers,
        'target-dir': PODMAN_CONTAINERS,
        options: 'ro',
      }),
    );
  }
  return edits.changes;
}
