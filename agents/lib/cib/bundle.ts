import { select, type XmlElement } from '../system/xml';
import type { Cib } from './cib';
import { findById } from './resources';
import { findResult, listNodeStates } from './status';
import { ELEMENT, type Item, itemOf } from './xml/tree';

// In a bundle, Baton names a member by its host, and Pacemaker by its replica's guest node. Which replica runs
// on which host is not configured: only the history of the containers tells.

const ENGINES = ['podman', 'docker', 'rkt'];
const NOT_RUNNING = 7;

interface Replica {
  /** The guest node, and the resource that connects to it. */
  guest: string;
  /** The resource that runs the container, and the container's name. */
  container: string;
}

export interface Bundle extends Item {
  container: Item & {
    /** `podman`, `docker` or `rkt`. */
    engine: string;
    image: string;
    network?: string;
    /** For the engine's `run`. */
    options: string;
    replicas: number;
    replicasPerHost: number;
    promotedMax: number;
  };
  /** `source` is on the host, and absent where Pacemaker makes a folder for each replica. */
  mappings: { source?: string; target?: string }[];
}

function readBundle(bundle: XmlElement): Bundle | undefined {
  const [container] = ENGINES.flatMap((name) => select(bundle, name));
  if (!container) return undefined;
  const { attributes } = container;
  return {
    ...itemOf(bundle),
    container: {
      ...itemOf(container),
      engine: container.name,
      image: attributes.image ?? '',
      network: attributes.network,
      options: attributes.options ?? '',
      replicas: Number(attributes.replicas) || 1,
      replicasPerHost: Number(attributes['replicas-per-host'] ?? 1),
      promotedMax: Number(attributes['promoted-max'] ?? attributes.masters ?? 0),
    },
    mappings: select(bundle, 'storage', 'storage-mapping').map(({ attributes: mapping }) => ({
      source: mapping['source-dir'],
      target: mapping['target-dir'],
    })),
  };
}

/** `resource` is the primitive's id. */
export function findBundle(cib: Cib, resource: string): Bundle | undefined {
  const parent = findById(cib, resource)?.parent;
  return parent?.kind === 'bundle' ? readBundle(parent[ELEMENT]) : undefined;
}

/** Empty for a resource that is in no bundle. */
export function listReplicas(cib: Cib, resource: string): Replica[] {
  const bundle = findBundle(cib, resource);
  if (!bundle) return [];
  const { id, container } = bundle;
  // The count comes from the CIB, and no cluster has this many nodes.
  return Array.from({ length: Math.min(container.replicas, 256) }, (_, at) => ({
    guest: `${id}-${at}`,
    container: `${id}-${container.engine}-${at}`,
  }));
}

/** Undefined until Pacemaker has looked, as after a refresh, and where an action has failed. */
function isContainerUp(cib: Cib, host: string, { container }: Replica): boolean | undefined {
  const { action, exitCode, pending } = findResult(cib, host, container, 'last') ?? {};
  if (pending) return action === 'monitor' ? undefined : action === 'stop';
  if (exitCode === 0) return action !== 'stop';
  return exitCode === NOT_RUNNING ? false : undefined;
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
  return listNodeStates(cib).find(({ name }) => isContainerUp(cib, name, replica))?.name ?? node;
}

/** Whether `host` is known to run none of the bundle's containers. */
export function isVacated(cib: Cib, resource: string, host: string): boolean {
  const replicas = listReplicas(cib, resource);
  return replicas.length > 0 && replicas.every((replica) => isContainerUp(cib, host, replica) === false);
}
