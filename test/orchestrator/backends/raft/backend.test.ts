import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { transact } from '../../../../agents/lib/ovsdb/transact';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { chooseBackend } from '../../../../orchestrator/backends/choose';
import type { RaftBackend } from '../../../../orchestrator/backends/raft/backend';
import { putRecord, readHistory } from '../../../../orchestrator/backends/raft/store';
import { requireMember } from '../../../../orchestrator/core/backend';
import { awaitFreeLease, Lease } from '../../../../orchestrator/core/lease';
import { Nodes } from '../../../../orchestrator/nodes/nodes';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { RaftCluster } from '../../../raft-cluster';

let site: RaftCluster;
beforeAll(async () => {
  site = await RaftCluster.up({ electionTimer: 2000 });
  return () => site.down();
});

const RECORD: UpdateRecord = {
  ...{ format: 1, token: 'a', kind: 'restart', by: 'root', began: '2026-01-01T00:00:00Z' },
  ...{ settings: { timeout: 1000, syncTimeout: 1000 }, nodes: [], oldFailures: [], handOvers: 0 },
};

const awaitSync = (raft: RaftBackend) =>
  expect
    .poll(async () => (await raft.observe()).cluster.members.map(({ sync }) => sync), { timeout: 30_000 })
    .toEqual(['in-sync', 'in-sync', 'in-sync']);

test('a member finds the cluster with no configuration, and names the others', async () => {
  const raft = site.enter('n2');
  expect((await chooseBackend({})).name).toBe('raft');
  await awaitSync(raft);
  const { cluster } = await raft.observe();
  expect(cluster.members.map(({ node, role }) => `${node} ${role}`)).toEqual([
    'n1 leader',
    'n2 follower',
    'n3 follower',
  ]);
  expect(cluster).toMatchObject({ quorum: true, raft: { own: 'n2' } });
  expect(cluster.raft.databases[1]).toMatchObject({ key: 'sb', leader: 'n1', electionTimer: 2000 });
  const { live, installed } = cluster.members[2]?.report?.databases.sb ?? {};
  expect(live?.hash).toBe(installed?.hash ?? 'none');
  expect(requireMember(cluster, site.address('n3')).node).toBe('n3');
  expect(await new Nodes({}).ask('n3', 'echo $ADDRESS')).toEqual({ said: site.address('n3') });
});

test('a follower reads and writes with no login, and one that is stopped goes through the others', async () => {
  const raft = site.enter('n3');
  async function insertRow() {
    const seen = await raft.observeData(undefined);
    const insert = { op: 'insert', table: 'DHCP_Options', row: { type: 'bool' } };
    const select = { op: 'select', table: 'DHCP_Options', where: [['type', '==', 'bool']] };
    const [, found] = await raft.data.transact(
      seen,
      raft.specify(seen).databases[1]!,
      [insert, select],
      20_000,
    );
    return [found?.rows?.length, ...seen.cluster.members.map(({ node }) => node)];
  }
  expect(await insertRow()).toEqual([1, 'n3']);
  await site.stop('n3', undefined, ['sb']);
  expect(await insertRow()).toEqual([2, 'n1', 'n2', 'n3']);
  await site.start('n3');
  await awaitSync(raft);
});

test('followers are in sync under steady writes', async () => {
  const raft = site.enter('n1');
  const deadline = Deadline.after(30_000);
  const isOver = new AbortController();
  const insert = { op: 'insert', table: 'DHCP_Options', row: { type: 'str' } };
  const writing = withSession({ path: site.socket('n1', 'sb') }, deadline, (session) =>
    deadline.poll(
      () => transact(session, 'OVN_Southbound', [insert], deadline).then(() => undefined),
      5,
      isOver.signal,
    ),
  );
  const looks = [await raft.observe(), await raft.observe(), await raft.observe()];
  isOver.abort();
  await writing;
  expect(looks.flatMap(({ cluster }) => cluster.members.filter(({ sync }) => sync !== 'in-sync'))).toEqual(
    [],
  );
  expect(new Set(looks.map(({ cluster }) => cluster.raft.databases[1]?.index)).size).toBe(3);
});

test('of two writes from one look, only the first is made, and other keys stay', async () => {
  const [one, other] = [site.enter('n2'), site.enter('n2')];
  for (const round of ['with no global row', 'with one']) {
    const [first, second] = [await one.observe(), await other.observe()];
    if (first.row?.externalIds) await site.ctl('nb', 'set', 'NB_Global', '.', 'external_ids:theirs=1');
    expect(await one.store.commit(first, putRecord('test', [round]))).toBe(true);
    expect(await other.store.commit(second, putRecord('test', ['lost']))).toBe(false);
    expect((await other.observe()).cluster.raft.records?.test).toBe(JSON.stringify([round]));
  }
  expect(await site.ctl('nb', 'get', 'NB_Global', '.', 'external_ids:theirs')).toBe('"1"');
});

test('a lease outlasts its leader, and is found from the member that is out', async () => {
  const raft = site.enter('n1');
  const lease = await Lease.take(raft, 'ovn-raft', undefined, () => RECORD);
  await lease.amend((record, seen) => ({ record, changes: raft.takeOut(seen, 'n1') }), 10_000);
  await raft.stopMember(await raft.observe(), 'n1', site.commands);
  expect(readFileSync(site.file('n1', 'nb'), 'utf8')).toContain('transfer leadership');
  await lease.amend((record) => ({ record: { ...record, handOvers: 1 } }), 20_000);

  const later = site.enter('n1');
  const { cluster } = await later.observe();
  expect(cluster.members.map(({ node, role }) => (role === 'stopped' ? node : ''))).toEqual(['n1', '', '']);
  expect(cluster).toMatchObject({ update: { record: { handOvers: 1 } }, constraints: [{ node: 'n1' }] });
  await expect(awaitFreeLease(later, cluster)).rejects.toThrow('update-running');
  await lease.release((record, seen) => ({ record, changes: raft.bringBack(seen, 'n1') }), 10_000);

  const file = site.file('n1', 'sb');
  renameSync(file, `${file}.away`);
  await expect(raft.startMember(await raft.observe(), 'n1', site.commands)).rejects.toThrow('is gone');
  renameSync(`${file}.away`, file);
  await raft.startMember(await raft.observe(), 'n1', site.commands);
  await awaitSync(raft);
});

test('a busy server is waited for, and gets no signal', async () => {
  const raft = site.enter('n2');
  const pid = site.pid('n1', 'sb');
  process.kill(pid, 'SIGSTOP');
  const stopping = raft.observe().then((seen) => raft.stopMember(seen, 'n1', site.commands));
  const { cluster } = await site.enter('n2').observe();
  expect(cluster.members[0]).toMatchObject({
    role: 'follower',
    raft: { servers: { sb: { state: 'busy' } } },
  });
  await expect.poll(() => site.pid('n1', 'nb'), { timeout: 20_000 }).toBe(0);
  process.kill(pid, 'SIGCONT');
  await stopping;
  expect(existsSync(join(site.folder, 'n1/run/ovnsb_db.ctl'))).toBe(false);
  expect(readFileSync(join(site.folder, 'n1/log/ovsdb-server-sb.log'), 'utf8')).not.toContain('signal');
  await raft.startMember(await raft.observe(), 'n1', site.commands);
});

test("a stop fails if the operator's command does, or leaves the servers running", async () => {
  const raft = site.enter('n2');
  await awaitSync(raft);
  const seen = await raft.observe();
  const stop = (stopCommand: string) => raft.stopMember(seen, 'n1', { ...site.commands, stopCommand });
  await expect(stop('echo "it\'s stuck"; exit 3')).rejects.toThrow(
    /on n1: --stop-command failed: .*it's stuck/,
  );
  await expect(stop(site.commands.startCommand)).rejects.toThrow('has started its servers again');
});

test('a command is kept in the history', async () => {
  const raft = site.enter('n3');
  await awaitSync(raft);
  await raft.store.recordOutcome({ resource: 'ovn-raft', what: 'baton x', why: 'y' }, () =>
    Promise.resolve('z'),
  );
  expect(readHistory(await raft.observe())).toMatchObject({
    value: { events: [{ what: 'baton x', result: 'z' }] },
  });
});

test('the records are read from a lone server that holds a write which it cannot commit', async () => {
  const raft = site.enter('n3');
  await awaitSync(raft);
  const seen = await raft.observe();
  expect(await raft.store.commit(seen, putRecord('test', ['alone']))).toBe(true);
  const leader = seen.cluster.raft.databases[0]!.leader!;
  for (const { node } of seen.cluster.members) if (node !== leader) await site.stop(node, 'SIGKILL');
  const deadline = Deadline.after(500);
  const writing = withSession({ path: site.socket(leader, 'nb') }, deadline, (session) =>
    transact(session, 'OVN_Northbound', [{ op: 'insert', table: 'Logical_Switch', row: {} }], deadline),
  );
  await expect(writing).rejects.toThrow();
  expect(await site.appctl(leader, 'nb', 'cluster/status', 'OVN_Northbound')).toMatch(
    /not yet committed: [1-9]/,
  );

  const { cluster } = await site.enter(leader).observe();
  expect(cluster.raft.records?.test).toBe('["alone"]');
});
