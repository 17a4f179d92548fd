import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { countAccepted, listConnections, normalizeAddress } from '../../../../agents/lib/system/sockets';

test.skipIf(process.platform !== 'linux').for([
  ['127.0.0.1', '127.0.0.1'],
  ['::1', '::1'],
  ['::ffff:127.0.0.1', '127.0.0.1'],
] as const)(
  'a connection to %s is listed, and stalls once it is not read',
  async ([host, address], { skip }) => {
    const server = createServer();
    await once(server.listen(0, host), 'listening').catch(() => skip('this machine has no IPv6'));
    const { port } = server.address() as AddressInfo;
    const before = countAccepted();
    const client = connect(port, address).pause();
    const [[socket]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
    onTestFinished(() => {
      client.destroy();
      socket.destroy();
      server.close();
    });

    expect(countAccepted()).toBeGreaterThan(before);
    expect(await listConnections([host], [port])).toEqual([
      {
        local: address,
        port,
        remote: address,
        remotePort: client.localPort,
        resending: false,
        stalled: false,
      },
    ]);
    socket.on('error', () => undefined).write(Buffer.alloc(1 << 25));
    await expect.poll(() => listConnections([host], [port])).toMatchObject([{ stalled: true }]);
  },
);

test('an IPv6 address has one spelling', () => {
  expect(normalizeAddress('2001:DB8:0:0::0100')).toBe('2001:db8::100');
});
