import { readProperty } from '../../agents/lib/cib/attribute-sets';
import { readXml, select } from '../../agents/lib/cib/xml';

/** Who is in a cluster, by one node's CIB. Remote and guest nodes cannot be gateways, and are left out. */
export interface Roster {
  cluster: string | undefined;
  nodes: string[];
  /** Those that the DC has admitted, and so has given its CIB. */
  joined: string[];
}

export function readRoster(cib: string): Roster {
  const root = readXml(cib, 'the CIB');
  const nodes = select(root, 'configuration', 'nodes', 'node').flatMap(({ attributes: { uname, type } }) =>
    uname === undefined || type === 'remote' ? [] : uname,
  );
  const states = select(root, 'status', 'node_state').map(({ attributes }) => attributes);
  return {
    cluster: readProperty({ root }, 'cluster-name'),
    nodes,
    joined: nodes.filter((node) => states.some(({ uname, join }) => uname === node && join === 'member')),
  };
}

/** The order in which to try the nodes. `doubted` are down, or will be. */
export function rankNodes({ nodes, joined }: Roster, doubted: (string | undefined)[]): string[] {
  const rank = (node: string): number => (doubted.includes(node) ? 2 : joined.includes(node) ? 0 : 1);
  return [...nodes].sort((a, b) => rank(a) - rank(b));
}

/** Why `node`, which shows `shown`, may not stand in for a node that showed `known`. */
export function findMismatch(known: Roster, node: string, shown: Roster): string | undefined {
  if (shown.cluster !== known.cluster || !known.nodes.includes(node)) return 'it is in another cluster';
  return shown.joined.includes(node) ? undefined : 'it has not joined the cluster yet';
}
