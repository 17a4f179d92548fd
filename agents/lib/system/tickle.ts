import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import type { Deadline } from './deadline';
import { runTool } from './run-tool';

/** Where resource-agents puts it. */
const TICKLE_TCP = ['/usr/libexec/heartbeat/tickle_tcp', '/usr/lib/heartbeat/tickle_tcp'];
const PYTHON = ['/usr/bin/python3', '/usr/libexec/platform-python'];

// Debian's tickle_tcp gets the checksum of IPv6 wrong, and Node.js has no raw sockets. Python is there for Pacemaker's sake.
const TICKLE_IPV6 = `
import socket, struct, sys
raw = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_TCP)
raw.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_CHECKSUM, 16)
raw.bind((sys.argv[1], 0))
for line in sys.stdin:
    (_, port), (client, client_port) = (end.rsplit(':', 1) for end in line.split())
    try:
        raw.sendto(struct.pack('!HH8xBBH4x', int(port), int(client_port), 0x50, 0x10, 1024), (client, 0))
    except OSError:
        pass
`;

const findProgram = (places: string[], name: string): string => places.find(existsSync) ?? name;

/** Sends one stray acknowledgement from this node's `address` to each client. `clients` are ADDRESS:PORT, by our port. */
export async function tickle(
  address: string,
  clients: Record<string, string[]>,
  deadline: Deadline,
): Promise<void> {
  const input = Object.entries(clients)
    .flatMap(([port, ends]) => ends.map((end) => `${address}:${port} ${end}\n`))
    .join('');
  if (!input) return;
  await (isIPv6(address)
    ? runTool(findProgram(PYTHON, 'python3'), ['-I', '-c', TICKLE_IPV6, address], deadline, { input })
    : runTool(findProgram(TICKLE_TCP, 'tickle_tcp'), [], deadline, { input }));
}
