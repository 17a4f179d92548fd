import { hostname } from 'node:os';
import type { Location } from '../../../schemas/location';
import type { View } from '../../core/backend';
import type { Login } from '../../nodes/ssh';
import { findNodeName, isLive, isRemote } from '../../nodes/tools';
import type { Host } from './decide/status';
import { DirectoryStore } from './directory';
import { Nodes } from '../../nodes/nodes';
import { findLocation, requireLocations } from './registry';
import type { Store } from './store';

/** A command's options will do. Without `location`, it is the default one. */
export interface LocationChoice extends Login {
  location?: string;
}

/** The nodes of a saved CIB are not to be logged in to: this machine stands in for them. */
export function listHosts({ cluster }: View): Host[] {
  if (!isLive()) return [{ node: hostname(), online: true }];
  return cluster.members.map(({ node, role }) => ({ node, online: role !== 'offline' }));
}

export const listOnline = (observation: View): string[] =>
  listHosts(observation).flatMap(({ node, online }) => (online ? node : []));

/** This machine's name in the cluster, and undefined outside it. */
export const findThisNode = async (): Promise<string | undefined> =>
  isRemote() ? undefined : findNodeName();

export async function openStore(observation: View, location: Location, access: Login): Promise<Store> {
  const { resource } = observation.cluster;
  if (location.kind === 's3') {
    // Loaded only here: HTTP and TLS would slow the start of every command.
    const { BucketStore } = await import('./s3/bucket');
    return new BucketStore(location, resource);
  }
  const here = await findThisNode();
  const masters = observation.cluster.members
    .filter(({ role }) => role === 'master' || role === 'leader')
    .map(({ node }) => node);
  // The master's disk is the last to be given work.
  const rank = ({ node }: Host): number => (masters.includes(node) ? 2 : node === here ? 0 : 1);
  const hosts = listHosts(observation).sort((a, b) => rank(a) - rank(b));
  return new DirectoryStore(location, { resource, hosts, shell: new Nodes(access, here) });
}

/** Asks nothing of the location. Reading needs no more than this, so a full disk does not stop a restore. */
export function openLocation(observation: View, choice: LocationChoice): Promise<Store> {
  const location = findLocation(requireLocations(observation), choice.location);
  return openStore(observation, location, choice);
}

/** The default one first. */
export function openAllLocations(observation: View, access: Login): Promise<Store[]> {
  const record = requireLocations(observation);
  const others = record.locations.filter(({ name }) => name !== record.default);
  return Promise.all([findLocation(record), ...others].map((each) => openStore(observation, each, access)));
}
