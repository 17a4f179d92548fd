import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { tryPorts } from '../../../../agents/node/adoption/ports';

const ADDRESSES = { a: '127.0.0.1', b: '127.0.0.2' };

/** A server of someone else's on a's address. Its port is free on b's. */
async function occupy() {
  const server = createServer((socket) =>
    socket
      .on('error', () => undefined)
      .resume()
      .end('a stranger'),
  );
  await once(server.listen(0, ADDRESSES.a), 'listening');
  onTestFinished(() => void server.close());
  return { server, spec: { databases: [{ peerPort: (server.address() as AddressInfo).port }] } };
}

test('nodes that reach each other find nothing wrong', async () => {
  const { server, spec } = await occupy();
  await once(server.close(), 'close');
  expect(await Promise.all(['a', 'b'].map((node) => tryPorts(spec, node, ADDRESSES)))).toEqual([[], []]);
});

test('a port that is taken does not pass for an open one', async () => {
  const { spec } = await occupy();
  const [a, b] = await Promise.all(
    ['a', 'b'].map((node) => tryPorts(spec, node, ADDRESSES, Deadline.after(1500))),
  );
  expect(a).toMatchObject([{ code: 'peer-port-taken', why: expect.stringContaining('EADDRINUSE') }]);
  expect(b).toMatchObject([
    { code: 'peer-port-closed', why: expect.stringContaining('something else answers') },
  ]);
});
