import { isIP } from 'node:net';
import { type Checker, finding, listFacts, onEachNode, unchecked } from './check';
import type { Chain, PortProbe, NodeFacts } from './facts';
import { type Mend, runOn } from './mend';

interface End {
  node: string;
  facts: NodeFacts;
}

/** iptables stops working on a table in which nft has put a rule that it cannot read. */
const isOfIptables = ({ table, name }: Chain): boolean => table === 'filter' && /^(IN|OUT)PUT$/.test(name);

/** Opens the port to one member alone, since a peer listener gives a copy to whoever asks. */
function allow({ node, facts }: End, hook: Chain['hook'], peer: string, ports: number[]): Mend {
  const { manager, chains } = facts.firewall;
  const six = isIP(peer) === 6;
  const incoming = hook === 'input';
  if (manager === 'firewalld' && incoming) {
    const rules = ports.map(
      (port) =>
        `--add-rich-rule=rule family=${six ? 'ipv6' : 'ipv4'} source address=${peer} port port=${port} protocol=tcp accept`,
    );
    return [[], ['--permanent']].flatMap((lasting) => runOn(node, 'firewall-cmd', ...lasting, ...rules));
  }
  if (manager === 'ufw' && incoming) {
    const rule = ['allow', 'proto', 'tcp', 'from', peer, 'to', 'any', 'port', ports.join()];
    return runOn(node, 'ufw', 'prepend', ...rule);
  }

  const own = chains.filter(
    (chain) => chain.hook === hook && [six ? 'ip6' : 'ip', 'inet'].includes(chain.family),
  );
  const viaIptables = (name: string): Mend =>
    runOn(
      ...([node, six ? 'ip6tables' : 'iptables', '-I', name, incoming ? '-s' : '-d', peer] as const),
      ...['-p', 'tcp', '-m', 'multiport', '--dports', ports.join(), '-j', 'ACCEPT'],
    );
  if (manager === 'iptables' && incoming && own.length === 0) return viaIptables('INPUT');
  const match = `${six ? 'ip6' : 'ip'} ${incoming ? 'saddr' : 'daddr'} ${peer} tcp dport { ${ports.join(', ')} }`;
  return own
    .filter(({ table }) => table !== 'firewalld')
    .flatMap((chain) =>
      isOfIptables(chain)
        ? viaIptables(chain.name)
        : runOn(node, 'nft', `insert rule ${chain.family} ${chain.table} ${chain.name} ${match} accept`),
    );
}

function open(from: End, to: End, ports: number[]): Mend | undefined {
  if (from.facts.address === undefined || to.facts.address === undefined) return undefined;
  const steps = [
    ...allow(to, 'input', from.facts.address, ports),
    ...allow(from, 'output', to.facts.address, ports),
  ];
  return steps.length > 0 ? steps : undefined;
}

type Reach = 'open' | 'closed' | 'idle' | 'unknown';

/** A refusal is what a port gives where nothing listens, so it tells of a firewall only where something does. */
function judge({ result, port }: PortProbe, { listening }: NodeFacts): Reach {
  if (result === 'refused') return listening.includes(port) ? 'closed' : 'idle';
  return result === 'blocked' ? 'closed' : result;
}

export const checkPeerPorts: Checker = (seen) => {
  if ('error' in seen.spec) return [unchecked(seen.spec.error)];
  const ends = listFacts(seen);
  return onEachNode(seen, (node, facts) => {
    const listPorts = (reach: Reach, from?: string): number[] => {
      const probes = seen.portProbes.filter((it) => it.to === node && [undefined, it.from].includes(from));
      return [...new Set(probes.filter((it) => judge(it, facts) === reach).map(({ port }) => port))];
    };
    const verdicts = ends.flatMap((from) => {
      const closed = listPorts('closed', from.node);
      if (listPorts('unknown', from.node).length > 0)
        return unchecked(`${from.node} could not try its ports`, node);
      if (closed.length === 0) return [];
      const mend = open(from, { node, facts }, closed);
      const where = mend ? '' : '; neither node has a firewall that Baton can read, so look between them';
      const why = `${from.node} cannot reach its port ${closed.join(' or ')}, and so cannot copy from it${where}`;
      return finding('peer-port-closed', why, mend, node);
    });
    const idle = listPorts('idle');
    if (idle.length === 0) return verdicts;
    const why = `nothing listens on ${idle.join(' or ')}, so a firewall that answers with a reset would not show`;
    return [...verdicts, unchecked(why, node)];
  });
};
