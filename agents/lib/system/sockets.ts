import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIPv6, SocketAddress } from 'node:net';
import { endianness } from 'node:os';

/** An established TCP connection to one of this node's ports, as its kernel sees it. */
export interface Connection {
  local: string;
  port: number;
  remote: string;
  remotePort: number;
  /** The other kernel has not acknowledged what was sent, which no load explains. */
  resending: boolean;
  /** What was sent on it is not getting through. */
  stalled: boolean;
}

/** More than this is waiting only behind a link that cannot keep up. */
const BACKLOG_BYTES = 1 << 16;
const ZERO_WINDOW_TIMER = 4;

/** One spelling for each address. An IPv4 address that came through an IPv6 socket is IPv4 again. */
export const normalizeAddress = (address: string): string =>
  isIPv6(address)
    ? new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '')
    : address;

/** The kernel prints each 32 bits as a number. */
function readAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  if (bytes.length === 4) return bytes.join('.');
  return normalizeAddress(bytes.toString('hex').replace(/(.{4})(?!$)/g, '$1:'));
}

/** `table` is the text of /proc/net/tcp or tcp6. */
export function parseConnections(table: string, ports: number[]): Connection[] {
  const spelt = ports.map((port) => port.toString(16).toUpperCase().padStart(4, '0')).join('|');
  const line = new RegExp(`: (\\w+):(${spelt}) (\\w+):(\\w+) 01 (\\w+):\\w+ (\\w+):\\w+ (\\w+)`, 'g');
  const number = (hex = ''): number => parseInt(hex, 16);
  return [...table.matchAll(line)].map(([, local = '', port, remote = '', from, queued, timer, resent]) => ({
    local: readAddress(local),
    port: number(port),
    remote: readAddress(remote),
    remotePort: number(from),
    resending: number(resent) > 0,
    stalled: number(resent) > 0 || number(timer) === ZERO_WINDOW_TIMER || number(queued) > BACKLOG_BYTES,
  }));
}

/** `addresses` are those that the ports listen on: each family has a table, which takes milliseconds to read. */
export async function listConnections(addresses: string[], ports: number[]): Promise<Connection[]> {
  const files = new Set(addresses.map((address) => `/proc/net/tcp${isIPv6(address) ? '6' : ''}`));
  const tables = await Promise.all([...files].map((file) => readFile(file, 'latin1')));
  return tables.flatMap((table) => parseConnections(table, ports));
}

/** How many connections this node has ever taken, which is cheap to ask. */
export function countAccepted(): number {
  const [names = [], values = []] = [...readFileSync('/proc/net/snmp', 'latin1').matchAll(/^Tcp: .*/gm)].map(
    ([line]) => line.split(' '),
  );
  return Number(values[names.indexOf('PassiveOpens')]);
}
