import { hostname } from 'node:os';
import type { Location } from '../../../schemas/location';
import type { Member } from '../../../schemas/observed';
import type { Observation } from '../../backends/pacemaker/observe';
import type { Login } from '../../nodes/ssh';
import { isRemote, runTool } from '../../nodes/tools';
import { DirectoryStore, type Host } from './directory';
import { Nodes } from '../../nodes/nodes';
import { findLocation, requireLocations } from './registry';
import type { Store } from './store';

/** A command's options will do. Without `location`, it is the default one. */
export interface LocationChoice extends Login {
  location?: string;
}

/** The nodes of a saved CIB are not to be logged in to: this machine stands in for them. */
export function listHosts({ cluster }: Observation): Host[] {
  if (process.env.CIB_file) return [{ node: hostname(), online: true }];
  return cluster.members.map(({ node, role }) => ({ node, online: role !== 'offline' }));
}

export const listOnline = (observation: Observation): string[] =>
  listHosts(observation).flatMap(({ node, online }) => (online ? node : []));

/** This machine's name in the cluster, and undefined outside it. */
export async function findThisNode(): Promise<string | undefined> {
  if (isRemote()) return undefined;
  return process.env.CIB_file ? hostname() : (await runTool('crm_node', ['--name'])).trim();
}

export async function openStore(observation: Observation, location: Location, access: Login): Promise<Store> {
  const resource = observation.resource.id;
  if (location.kind === 's3') {
    // Loaded only here: HTTP and TLS would slow the start of every command.
    const { BucketStore } = await import('./s3/bucket');
    return new BucketStore(location, resource);
  }
  const here = await findThisNode();
  const roleOf = (node: string): Member['role'] | undefined =>
    observation.cluster.members.find((member) => member.node === node)?.role;
  // The master's disk is the last to be given work.
  const rank = ({ node }: Host): number => (roleOf(node) === 'master' ? 2 : node === here ? 0 : 1);
  const hosts = listHosts(observation).sort((a, b) => rank(a) - rank(b));
  return new DirectoryStore(location, { resource, hosts, shell: new Nodes(access, here) });
}

/** Asks nothing of the location. Reading needs no more than this, so a full disk does not stop a restore. */
export function openLocation(observation: Observation, choice: LocationChoice = {}): Promise<Store> {
  const location = findLocation(requireLocations(observation.cib, observation.resource.id), choice.location);
  return openStore(observation, location, choice);
}

/** The default one first. */
export function openAllLocations(observation: Observation, access: Login = {}): Promise<Store[]> {
  const record = requireLocations(observation.cib, observation.resource.id);
  const others = record.locations.filter(({ name }) => name !== record.default);
  return Promise.all([findLocation(record), ...others].map((each) => openStore(observation, each, access)));
}
