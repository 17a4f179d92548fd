import { parseCib } from '../../agents/lib/cib/cib';
import { listNodes } from '../../agents/lib/cib/nodes';
import { readProperty } from '../../agents/lib/cib/settings';
import { listNodeStates } from '../../agents/lib/cib/status';

/** Who is in a cluster, by one node's CIB. Remote and guest nodes cannot be gateways, and are left out. */
export interface Roster {
  cluster: string | undefined;
  nodes: string[];
  /** Those that the DC has admitted, and so has given its CIB. */
  joined: string[];
}

export function readRoster(text: string): Roster {
  const cib = parseCib(text);
  const nodes = listNodes(cib).flatMap(({ name, type }) => (name === '' || type === 'remote' ? [] : name));
  return {
    cluster: readProperty(cib, 'cluster-name'),
    nodes,
    joined: nodes.filter((node) => listNodeStates(cib).some(({ name, joined }) => name === node && joined)),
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
