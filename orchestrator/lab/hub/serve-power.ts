import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:net';
import * as z from 'zod/mini';
import { messageOf } from '../../../agents/errors';
import { POWER_SOCKET } from '../layout';
import { type PowerAnswer, PowerRequest } from '../power';
import { Machine } from './machine';

export async function servePower(nodes: string[]): Promise<void> {
  const machines = nodes.map((node) => new Machine(node));
  const queues = new Map<Machine, Promise<unknown>>();

  async function carryOut({ action, node, joinAfter }: PowerRequest): Promise<void> {
    if (action === 'list') return;
    const machine = machines.find(({ name }) => name === node);
    if (!machine) throw new Error(`the lab has no node ${JSON.stringify(node)}`);
    const change = async (): Promise<void> => {
      if (action === 'off' || action === 'reboot') await machine.powerOff();
      if (action === 'on' || action === 'reboot') await machine.powerOn(joinAfter);
    };
    const done = (queues.get(machine) ?? Promise.resolve()).then(change, change);
    queues.set(machine, done);
    await done;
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
