import { lookup } from 'node:dns/promises';
import { BlockList, connect, isIPv6 } from 'node:net';
import { type NetworkInterfaceInfo, networkInterfaces } from 'node:os';
import type { Deadline } from '../../lib/system/deadline';
import { codeOf } from '../../lib/system/errors';
import { runTool } from '../../lib/system/run-tool';
import { countAccepted, listConnections } from '../../lib/system/sockets';
import { tickle } from '../../lib/system/tickle';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import type { Network, Setting } from './ports';
import { keysInUse } from './server-keys';
import { openSession } from './session';

const ownAddresses = (): NetworkInterfaceInfo[] =>
  Object.values(networkInterfaces()).flatMap((each) => each ?? []);

/** Whether `address` is in the network of `own`, or with `exactly`, is `own` itself in any spelling. */
function covers(own: NetworkInterfaceInfo, address: string, exactly: boolean): boolean {
  const family = isIPv6(address) ? 'ipv6' : 'ipv4';
  if (own.family.toLowerCase() !== family || !own.cidr) return false;
  const list = new BlockList();
  if (exactly) list.addAddress(own.address, family);
  else list.addSubnet(own.address, Number(own.cidr.split('/')[1]), family);
  return list.check(address, family);
}

const isOwnAddress = (address: string): boolean => ownAddresses().some((own) => covers(own, address, true));

/** Rule 4: the address of the peer listeners is the node's own, never the VIP. */
export async function findPeerAddress({ spec, store, invocation }: Setting): Promise<string> {
  if (spec.peerAddress !== undefined) return spec.peerAddress;
  const candidates = ownAddresses().filter((own) => !covers(own, spec.vip, true));
  const beside = candidates.filter((own) => covers(own, spec.vip, false));
  if (beside.length === 1 && beside[0]) return beside[0].address;

  const resolved = await lookup(store.node, { all: true }).catch(() => []);
  const isNamed = (own: NetworkInterfaceInfo): boolean =>
    !own.internal && resolved.some(({ address }) => covers(own, address, true));
  // Of several, the newer may be other resources' VIPs. Linux lists IPv4 oldest first, and IPv6 newest first.
  const oldest = beside.at(isIPv6(spec.vip) ? -1 : 0);
  const chosen = beside.find(isNamed) ?? oldest ?? candidates.find(isNamed);
  if (chosen) return chosen.address;
  if (invocation.node === undefined) return '127.0.0.1';
  throw new OcfError(
    Ocf.badArguments,
    `set peer_address: ${store.node} has no address on master_ip's network or by its name`,
  );
}

function probe(host: string, port: number, timeout: number, onAnswer: () => void): void {
  const socket = connect({ host, port, timeout }, () => {
    onAnswer();
    socket.destroy();
  });
  socket.on('timeout', () => socket.destroy());
  socket.on('error', (error) => (codeOf(error) === 'ECONNREFUSED' ? onAnswer() : undefined));
}

const resolveName = (node: string): Promise<string | undefined> =>
  lookup(node).then(
    ({ address }) => address,
    () => undefined,
  );

async function dropClosing(address: string, ports: string[], deadline: Deadline): Promise<void> {
  const filter = ports.map((port) => `src [${address}]:${port}`).join(' or ');
  await runTool('ss', ['--kill', '--tcp', '--numeric', 'state', 'fin-wait-1', filter], deadline);
}

export function openNetwork(setting: Setting): Network {
  return {
    connect: (endpoint, database, deadline) =>
      openSession({ ...endpoint, tls: keysInUse(setting, database) }, setting.spec, database, deadline),
    probe,
    resolveName,
    isOwnAddress,
    listConnections,
    countAccepted,
    tickle,
    dropClosing,
  };
}
