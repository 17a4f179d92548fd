import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Deadline, TimeoutError } from '../../../../agents/lib/system/deadline';
import { ConnectionError, RefusedError, withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { JsonStream } from '../../../../agents/lib/ovsdb/json-stream';

test('a stream splits into the same objects wherever it is cut', () => {
  const objects = fc.array(
    fc.dictionary(fc.string({ unit: 'binary' }), fc.oneof(fc.jsonValue(), fc.constant('}\\"{'))),
  );
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 9 }), (values, size) => {
      const texts = values.map((value) => JSON.stringify(value));
      const bytes = Buffer.from(texts.join('\n'));
      const stream = new JsonStream();
      const found: string[] = [];
      for (let at = 0; at < bytes.length; at += size)
        found.push(...stream.push(bytes.subarray(at, at + size)));
      expect(found.map((text) => text.trim())).toEqual(texts);
    }),
    { seed: 7047 },
  );
});

/** Calls a server on loopback that hands each message to `answer`. */
async function call(answer: (message, socket: Socket) => unknown, patience = 10_000) {
  const server = createServer((socket) =>
    socket.on('data', (data) => answer(JSON.parse(String(data)), socket)),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
  return withSession(endpoint, Deadline.after(10_000), (session) =>
    session.call('ask', [], Deadline.after(patience)),
  );
}

test('echo is answered, and 64-bit integers keep every digit', async () => {
  const result = await call(({ method, result }, socket) =>
    socket.write(
      method
        ? '{"id":"echo","method":"echo","params":["x"]}'
        : `{"id":0,"error":null,"result":["${result}",9223372036854775806]}`,
    ),
  );
  expect(result).toEqual(['x', 9223372036854775806n]);
});

test('a refusal, a hang-up, silence and nonsense are told apart', async () => {
  await expect(call((_, socket) => socket.write('{"id":0,"error":"no"}'))).rejects.toThrow(RefusedError);
  await expect(call((_, socket) => socket.end())).rejects.toThrow(ConnectionError);
  await expect(call(() => undefined, 20)).rejects.toThrow(TimeoutError);
  await expect(call((_, socket) => socket.write('SSH-2.0\r\n'))).rejects.toThrow(/not JSON-RPC/);
});
