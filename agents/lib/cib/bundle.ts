import type { Cib } from './cib';
import { select, type XmlElement } from './xml';

// In a bundle, Baton names a member by its host, and Pacemaker by its replica's guest node. Which replica runs
// on which host is not configured: only the history of the containers tells.

const RUNTIMES = ['podman', 'docker', 'rkt'];
const NOT_RUNNING = '7';
const PENDING = '-1';

export interface Replica {
  /** The guest node, and the resource that connects to it. */
  guest: string;
  /** The resource that runs the container, and the container's name. */
  container: string;
}

/** `resource` is the primitive's id. */
export function findBundle({ root }: Cib, resource: string): XmlElement | undefined {
  return select(root, 'configuration', 'resources', 'bundle').find((bundle) =>
    select(bundle, 'primitive').some(({ attributes }) => attributes.id === resource),
  );
}

/** The element that names the image. */
export const findRuntime = (bundle: XmlElement): XmlElement | undefined =>
  RUNTIMES.flatMap((name) => select(bundle, name))[0];

/** Empty for a resource that is in no bundle. */
export function listReplicas(cib: Cib, resource: string): Replica[] {
  const bundle = findBundle(cib, resource);
  const runtime = bundle && findRuntime(bundle);
  if (!runtime) return [];
  const { id = '' } = bundle.attributes;
  // The count comes from the CIB, and no cluster has this many nodes.
  const length = Math.min(Number(runtime.attributes.replicas) || 1, 256);
  return Array.from({ length }, (_, at) => ({
    guest: `${id}-${at}`,
    container: `${id}-${runtime.name}-${at}`,
  }));
}

/** Undefined until Pacemaker has looked, as after a refresh, and where an action has failed. */
function isContainerUp({ root }: Cib, host: string, { container }: Replica): boolean | undefined {
  const last = select(root, 'status', 'node_state')
    .filter(({ attributes }) => attributes.uname === host)
    .flatMap((state) => select(state, 'lrm', 'lrm_resources', 'lrm_resource'))
    .filter(({ attributes }) => attributes.id === container)
    .flatMap((history) => select(history, 'lrm_rsc_op'))
    .find(({ attributes }) => attributes.id === `${container}_last_0`);
  const { operation, 'rc-code': result, 'op-status': status } = last?.attributes ?? {};
  if (status === PENDING) return operation === 'monitor' ? undefined : operation === 'stop';
  if (result === '0') return operation !== 'stop';
  return result === NOT_RUNNING ? false : undefined;
}

export const findReplica = (cib: Cib, resource: string, host: string): Replica | undefined =>
  listReplicas(cib, resource).find((replica) => isContainerUp(cib, host, replica));

/** The guest node of the container that runs on `host`. Undefined if none does, or outside a bundle. */
export const findGuest = (cib: Cib, resource: string, host: string): string | undefined =>
  findReplica(cib, resource, host)?.guest;

/** The host of a guest node that runs. Any other name is given back. */
export function findHost(cib: Cib, resource: string, node: string): string {
  const replica = listReplicas(cib, resource).find(({ guest }) => guest === node);
  if (!replica) return node;
  const names = select(cib.root, 'status', 'node_state').map(({ attributes }) => attributes.uname ?? '');
  return names.find((host) => isContainerUp(cib, host, replica)) ?? node;
}

/** Whether `host` is known to run none of the bundle's containers. */
export function isVacated(cib: Cib, resource: string, host: string): boolean {
  const replicas = listReplicas(cib, resource);
  return replicas.length > 0 && replicas.every((replica) => isContainerUp(cib, host, replica) === false);
}
