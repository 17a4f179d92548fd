import { lookup } from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { normalizeAddress } from '../../../agents/lib/system/sockets';
import type { Frozen } from './decide/findings';
import type { Chassis } from './decide/fleet';
import { isHostname, MOST_NAMED } from './decide/names';
import { judgeConnected } from './decide/standing';
import { type Ovn, readRows, select, transactOn } from './read';

const FOLLOWERS_COMPARED = 3;
const LOOKUP_LIMIT = 1000;

const EncapRow = z.object({ chassis_name: z.string(), ip: z.string() });

/** Undefined if the resolver is slow. */
function resolve(hostname = ''): Promise<string[] | undefined> {
  if (!isHostname(hostname)) return Promise.resolve([]);
  const found = lookup(hostname, { all: true }).then(
    (all) => all.map(({ address }) => address),
    () => [],
  );
  return Promise.race([found, sleep(LOOKUP_LIMIT, undefined, { ref: false })]);
}

/** Adds to each frozen chassis whether it is connected to the Southbound, where that can be told. */
export async function addConnections(ovn: Ovn, frozen: Chassis[], following: Chassis[]): Promise<Frozen[]> {
  const { backend, seen, sb } = ovn;
  const clients = frozen.length > 0 && (await backend.data.listClients(seen, sb).catch(() => undefined));
  if (!clients) return frozen;
  const tunnels = new Map<string, string[]>();
  const [encaps] = await transactOn(ovn, 'sb', select('Encap', ['chassis_name', 'ip']));
  for (const { chassis_name: name, ip } of readRows(EncapRow, encaps))
    tunnels.set(name, [...(tunnels.get(name) ?? []), ip]);

  // Tunnels often have a network of their own. Names are looked up only for a few, and the others do without.
  const compared = following.slice(0, FOLLOWERS_COMPARED);
  const few = [...compared, ...frozen.slice(0, MOST_NAMED)];
  const resolved = new Map(
    await Promise.all(few.map(async (each) => [each, await resolve(each.hostname)] as const)),
  );
  const { members, vip } = seen.cluster;
  const central = [vip?.address, ...members.map(({ report, raft }) => raft?.address ?? report?.address)];
  const known = {
    clients: new Set(clients),
    central: central.flatMap((each) => (each ? normalizeAddress(each) : [])),
  };
  return frozen.map((chassis) => {
    const byName = Boolean(resolved.get(chassis)?.length);
    const locate = (each: Chassis): string[] =>
      [...(tunnels.get(each.name) ?? []), ...((byName && resolved.get(each)) || [])].map(normalizeAddress);
    return {
      ...chassis,
      connected: judgeConnected(locate(chassis), { ...known, followers: compared.map(locate) }),
    };
  });
}
