import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:net';
import * as z from 'zod/mini';
import { messageOf } from '../../../agents/lib/system/errors';
import { POWER_SOCKET } from '../layout';
import { type PowerAnswer, PowerRequest } from '../power';
import type { Machine } from './machine';

export async function servePower(machines: Machine[]): Promise<void> {
  async function carryOut(request: PowerRequest): Promise<void> {
    if (request.action === 'list') return;
    const machine = machines.find(({ name }) => name === request.node);
    if (!machine) throw new Error(`the lab has no node ${JSON.stringify(request.node)}`);
    await machine.switch(request);
  }

  async function answer(request: string): Promise<PowerAnswer> {
    try {
      await carryOut(z.parse(PowerRequest, JSON.parse(request)));
      return { switches: Object.fromEntries(machines.map(({ name, isOn }) => [name, isOn])) };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let request = '';
    socket.on('data', (chunk) => (request += chunk.toString()));
    socket.on('end', () => void answer(request).then((reply) => socket.end(JSON.stringify(reply))));
    // A node that fences itself is not there to hear the answer.
    socket.on('error', () => socket.destroy());
  });
  await once(server.listen(POWER_SOCKET), 'listening');
  chmodSync(POWER_SOCKET, 0o600);
}
