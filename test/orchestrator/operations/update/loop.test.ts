import { expect, onTestFinished, test, vi } from 'vitest';
import type { Backend, View } from '../../../../orchestrator/core/backend';
import { UPDATE_CLAIM } from '../../../../orchestrator/core/decide/claims';
import { Lease } from '../../../../orchestrator/core/lease';
import type { Nodes } from '../../../../orchestrator/nodes/nodes';
import { Journal } from '../../../../orchestrator/operations/update/journal';
import { runUpdate } from '../../../../orchestrator/operations/update/loop';
import { findMaster, isKeptOut } from '../../../../schemas/observed';
import { buildCluster } from '../../observed';
import { Model, SETTINGS } from './decide/model';

type Edit = () => unknown;

/** The real loop, lease and actions, over a backend that is no more than the planner's model. */
function setUp() {
  const model = new Model(buildCluster());
  const { cluster } = model;
  const faults = { lostRaces: 0, command: (node: string): boolean => node === '' };
  const observe = (): Promise<View> => {
    while (model.tick());
    // The scores follow the role, as the agents' do.
    for (const member of cluster.members) member.score = member.role === 'master' ? 1000 : 100;
    return Promise.resolve({ cluster: structuredClone(cluster), resource: { parameters: {} } });
  };
  const commit = (_: View, changes: Edit[]) => {
    if (faults.lostRaces-- > 0) return Promise.resolve(false);
    for (const change of changes) change();
    return Promise.resolve(true);
  };
  const backend = {
    store: {
      put: (_, record) => [() => (cluster.update = record && { record })],
      commit,
      async change(_, decide) {
        for (let seen = await observe(); !(await commit(seen, decide(seen) as Edit[]));)
          seen = await observe();
      },
      beat: () => Promise.resolve(),
    },
    observe,
    specify: () => ({ databases: [] }),
    takeOut: (_, node) => [() => cluster.constraints.push({ id: `out-${node}`, kind: 'keep-out', node })],
    bringBack: (_, node) => [
      () => (cluster.constraints = cluster.constraints.filter((each) => each.node !== node)),
    ],
    handOver: (_, { from, to }) =>
      Promise.resolve(void cluster.claims.push({ ...UPDATE_CLAIM, from, to, by: 'ada', since: cluster.now })),
    continueHandOver: () => Promise.resolve(),
    endHandOver: () => Promise.resolve(void (cluster.claims = [])),
  } as Backend;

  const ran: string[] = [];
  const nodes = {
    run(node: string) {
      ran.push(node);
      return Promise.resolve(
        faults.command(node) ? { kind: 'failed', why: 'exit 1' } : { kind: 'succeeded' },
      );
    },
  } as unknown as Nodes;
  const journal = new Journal('aside');
  vi.spyOn(journal, 'say').mockReturnValue();

  async function takeLease(resume = false) {
    expect(model.call({ resume })).toBeUndefined();
    const lease = await Lease.take(backend, cluster.resource, undefined, () => model.record);
    onTestFinished(() => lease.drop());
    return lease;
  }
  async function update(resume = false) {
    const { signal } = new AbortController();
    const [lease, interruption] = [await takeLease(resume), { soon: signal, now: signal }];
    const settings = { ...SETTINGS, syncTimeout: 30_000 };
    await runUpdate({ backend, nodes, lease, settings, journal, interruption });
  }
  return { model, cluster, backend, faults, ran, takeLease, update };
}

test('an update takes the backups, hands over, takes the old master, and leaves nothing behind', async () => {
  const { model, cluster, faults, ran, update } = setUp();
  faults.lostRaces = 3;
  await update();
  expect(ran).toEqual(['n2', 'n3', 'n1']);
  expect(findMaster(cluster)?.node).toBe('n2');
  expect(cluster).toMatchObject({ constraints: [], claims: [] });
  expect(model.record).toMatchObject({ finished: expect.any(String), lease: undefined });
});

test('a failed command leaves its node out and the lease free, and a resume runs only what is left', async () => {
  const { model, cluster, faults, ran, update } = setUp();
  faults.command = (node) => node === 'n3';
  await expect(update()).rejects.toThrow(/^the update stopped: .* \[command-failed\]\n[^]*n3 is kept out/);
  expect(isKeptOut(cluster, 'n3')).toBe(true);
  expect(model.record).toMatchObject({ halted: { code: 'command-failed' }, lease: undefined });

  faults.command = () => false;
  await update(true);
  expect(ran).toEqual(['n2', 'n3', 'n3', 'n1']);
});

test('a process whose lease was taken over writes nothing more', async () => {
  const { model, faults, ran, update } = setUp();
  let theirs;
  faults.command = () => {
    theirs = model.record = { ...model.record, lease: { token: 'theirs', host: 'n3', since: 0 } };
    return false;
  };
  await expect(update()).rejects.toMatchObject({ code: 'lease-lost' });
  expect(ran).toEqual(['n2']);
  expect(model.record).toBe(theirs);
});

test('a lease that is held is taken only from a holder that was found dead', async () => {
  const { model, cluster, backend, takeLease } = setUp();
  await takeLease();
  const take = (dead?: string) => Lease.take(backend, cluster.resource, dead, () => model.record);
  await expect(take()).rejects.toMatchObject({ reason: { code: 'update-running' } });

  const lease = await take(model.record.lease?.token);
  await lease.giveBack(undefined);
  expect(cluster.update).toBeUndefined();
});
