import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createForwarder } from '../../../../agents/profiles/raft-forwarder/forward';
import { RaftCluster } from '../../../raft-cluster';

test('a client that insists on the leader is served through one address, whoever leads', async () => {
  const site = await RaftCluster.up();
  onTestFinished(() => site.down());
  const port = Number(site.remotes('nb').split(':').at(-1));
  const members = site.nodes.toReversed().map(site.address);
  const server = createForwarder({ database: 'OVN_Northbound', members, port }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const address = `tcp:127.0.0.1:${(server.address() as AddressInfo).port}`;
  const addSwitch = (db: string, name: string) =>
    execa('ovn-nbctl', ['--timeout=10', `--db=${db}`, '--may-exist', 'ls-add', name]);

  await expect(addSwitch(`tcp:${site.address('n2')}:${port}`, 'at-a-follower')).rejects.toThrow(
    'connection failed',
  );
  await addSwitch(address, 'before');
  await site.stop('n1');
  await vi.waitFor(() => addSwitch(address, 'after'), { timeout: 20_000, interval: 200 });
  expect(
    (await site.ctl('nb', '--bare', '--columns=name', 'list', 'Logical_Switch')).split(/\s+/).sort(),
  ).toEqual(['after', 'before']);

  await Promise.all([site.stop('n2'), site.stop('n3')]);
  await expect(addSwitch(address, 'never')).rejects.toThrow('connection failed');
  await vi.waitFor(async () =>
    expect(await new Promise((give) => server.getConnections((_, count) => give(count)))).toBe(0),
  );
});
