import { createHash } from 'node:crypto';
import type { ChassisHost } from '../../../../../schemas/chassis';
import type { Observed } from '../../../../../schemas/observed';
import { byText, type Chassis, isController, isNamed } from '../../../../inspect/chassis/decide/fleet';

// Which hosts are updated together, and how the record remembers thousands of them in a few hundred bytes.

export const USUAL_BATCH = 10;

export interface Host extends ChassisHost {
  /** Two hosts that share one of these never go together. */
  groups: Set<string>;
}

/** Its command may restart the databases too. */
const CENTRAL = 'central';

export const isCentral = ({ groups }: Host): boolean => groups.has(CENTRAL);

const shorten = (hostname: string): string => hostname.replace(/^([a-z][^.]*)\..*/i, '$1').toLowerCase();

/** The ovn-controllers that an update concerns. A command reaches all those of a host, so they are excluded together. */
export function listConcerned(chassis: Chassis[], excluded: string[] | undefined): Chassis[] {
  const controllers = chassis.filter(isController);
  const spared = new Set(
    controllers.filter((each) => isNamed(each, excluded)).map(({ hostname }) => hostname),
  );
  spared.delete(undefined);
  return controllers.filter((each) => !isNamed(each, excluded) && !spared.has(each.hostname));
}

/** By host name. `groups` hold the UUIDs of chassis that stand in for one another. */
export function listHosts(
  chassis: Chassis[],
  groups: string[][],
  { members }: Pick<Observed, 'members'>,
): Host[] {
  const central = members.flatMap(({ node, raft, report }) => [
    shorten(node),
    raft?.address ?? report?.address,
  ]);
  const [byName, byUuid] = [new Map<string, Host>(), new Map<string | undefined, Host>()];
  for (const { name, uuid, hostname = '' } of chassis) {
    const own = new Set(central.includes(shorten(hostname)) ? [CENTRAL] : []);
    const host = byName.get(hostname) ?? { hostname, chassis: [], groups: own };
    host.chassis.push(name);
    byName.set(hostname, host);
    byUuid.set(uuid, host);
  }
  // Each router has a group of its own, and most are alike.
  const distinct = new Map(groups.map((group) => [group.toSorted().join(), group]));
  for (const [id, group] of distinct) for (const uuid of group) byUuid.get(uuid)?.groups.add(id);
  return [...byName.values()].sort((a, b) => byText(a.hostname, b.hostname));
}

/** What the fewest depend on. */
export const chooseCanary = (hosts: Host[]): Host | undefined =>
  hosts.find(({ groups }) => groups.size === 0) ?? hosts[0];

/** Keeps the order, on which `packHosts` relies: a batch ends early rather than pass over a host. */
export function cutBatches(hosts: Host[], size: number): Host[][] {
  const batches: Host[][] = [];
  for (const host of hosts) {
    const last = batches.at(-1);
    const isRival = ({ groups }: Host): boolean => [...host.groups].some((group) => groups.has(group));
    if (last && last.length < size && !last.some(isRival)) last.push(host);
    else batches.push([host]);
  }
  return batches;
}

/** `canary` is the host that has been that, if one has. */
export function planBatches(hosts: Host[], size: number, canary?: string): Host[][] {
  const first = canary === undefined ? chooseCanary(hosts) : undefined;
  const others = hosts.filter((host) => host !== first && host.hostname !== canary);
  return [...(first ? [[first]] : []), ...cutBatches(others, size)];
}

// A mere last name would miss a host that appears before it while the update is stopped. So each host falls in a bucket,
// and the record has a digest of each bucket's finished hosts. A bucket that no longer fits its digest is done again.

const BUCKETS = 128;

function digest(hostname: string): [bucket: number, digest: number] {
  const hash = createHash('sha256').update(hostname).digest();
  return [hash.readUInt8(0) % BUCKETS, hash.readUInt32BE(1)];
}

const combine = (sum: number | undefined, more: number): number => ((sum ?? 0) ^ more) >>> 0;

/** Adds hosts that are done to those that are `packed` already. */
export function packHosts(hostnames: Iterable<string>, packed = ''): string {
  const texts = packed.split(',');
  const sums = Array.from({ length: BUCKETS }, (_, at) => parseInt(texts[at] || '0', 36));
  for (const [bucket, more] of [...hostnames].map(digest)) sums[bucket] = combine(sums[bucket], more);
  return sums.map((sum) => (sum === 0 ? '' : sum.toString(36))).join();
}

/** Those of `hostnames`, which are in order, that `packed` shows to be done. */
export function unpackHosts(packed: string | undefined, hostnames: string[]): Set<string> {
  const wanted = packed?.split(',') ?? [];
  const buckets = new Map<number, { sum: number; hostnames: string[] }>();
  const done = new Set<string>();
  for (const hostname of hostnames) {
    const [at, more] = digest(hostname);
    const bucket = buckets.get(at) ?? { sum: 0, hostnames: [] };
    bucket.sum = combine(bucket.sum, more);
    bucket.hostnames.push(hostname);
    buckets.set(at, bucket);
    if (bucket.sum.toString(36) === wanted[at]) for (const each of bucket.hostnames) done.add(each);
  }
  return done;
}
