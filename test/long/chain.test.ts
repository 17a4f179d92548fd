import { expect, test } from 'vitest';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  memberOf,
  RESOURCE,
  sh,
  status,
} from '../cluster/steps';
import { cutStream, lagTooLong } from '../faults/lag-faults';
import {
  banMaster,
  becomes,
  clearBans,
  mend,
  pidOf,
  restarts,
  signal,
  standby,
  until,
  whilePreferred,
} from '../faults/tools';

async function awaitChain(lab) {
  return eventually(async () => {
    const state = await converged(lab);
    const behind = (node) => state.members.find(({ source }) => source === node)?.node;
    const [relay, last] = [behind(state.master), behind(behind(state.master))];
    expect(last).toBeDefined();
    return { master: state.master, relay: relay!, last: last! };
  });
}

test('a chain keeps its stream through a hand-over, and mends itself when its middle fails', async () => {
  const lab = await labForTest();
  await deploy(lab, '--param', 'chain_above_mb=0');
  const first = await awaitChain(lab);
  const ledger = await ledgerForTest(lab);

  // A copy begins with a new server, so the same server means the same stream.
  const server = await pidOf(lab, first.last, 'sb');
  await banMaster(lab, first.master);
  await eventually(async () => expect((await status(lab)).master).toBe(first.relay));
  await clearBans(lab, first.master);
  const second = await awaitChain(lab);
  expect(second).toEqual({ master: first.relay, relay: first.last, last: first.master });
  expect(await pidOf(lab, first.last, 'sb')).toBe(server);

  await standby(lab, second.relay, true);
  await eventually(async () =>
    expect(memberOf(await status(lab), second.last)).toMatchObject({
      source: second.master,
      sync: 'in-sync',
    }),
  );
  await standby(lab, second.relay, false);
  const third = await awaitChain(lab);
  expect(third).toEqual({ master: second.master, relay: second.last, last: second.relay });

  await restarts(lab, third.relay, 'sb', await signal(lab, third.relay, 'sb', 'KILL'));
  await sh(lab, 'n1', `crm_resource --cleanup --resource ${RESOURCE}`);
  expect((await awaitChain(lab)).master).toBe(third.master);
  await expectNothingLost(ledger);
});

test('the last of a chain is not promoted while its stream is cut, or while it waits for a copy', async () => {
  const lab = await labForTest();
  await deploy(lab, '--param', 'chain_above_mb=0');
  await sh(lab, 'n1', `pcs resource meta ${RESOURCE} failure-timeout=8s`);
  const first = await awaitChain(lab);
  const ledger = await ledgerForTest(lab);
  const crash = async ({ master }) => {
    await lagTooLong();
    const pid = await signal(lab, master, 'sb', 'KILL');
    await restarts(lab, master, 'sb', pid);
    return until(lab, (state) => (expect(state.master).not.toBeNull(), state.master));
  };

  // Only the relay can tell, since the master still reaches the last one's servers.
  await whilePreferred(lab, first.last, async () => {
    await cutStream(lab, first.last);
    expect(await crash(first)).not.toBe(first.last);
  });
  await mend(lab, first.last);

  const second = await awaitChain(lab);
  await whilePreferred(lab, second.last, async () => {
    // The copy that would mend the chain takes long.
    await cutStream(lab, second.last);
    await standby(lab, second.relay, true);
    await becomes(lab, second.relay, { role: 'stopped' });
    expect(await crash(second)).toBe(second.master);
  });
  await mend(lab, second.last);
  await standby(lab, second.relay, false);
  await awaitChain(lab);
  await ledger.progress();
  // At most what was on its way to the relay at the first crash.
  expect((await ledger.finish()).lost).toBeLessThanOrEqual(2);
});

test('backups stay with a source that is stalled for longer than its queue of connections lasts', async () => {
  const lab = await labForTest();
  const state = await deploy(lab);
  const backups = backupsOf(state);
  const servers = () => Promise.all(backups.map((node) => pidOf(lab, node, 'sb')));
  const before = await servers();

  const pid = await signal(lab, state.master, 'sb', 'STOP');
  // A look that is turned away sends three SYNs.
  await eventually(
    async () =>
      expect(
        Number(await sh(lab, state.master, "nstat -asz TcpExtListenOverflows | awk '/Tcp/ { print $2 }'")),
      ).toBeGreaterThan(8),
    50_000,
  );
  await sh(lab, state.master, `kill -CONT ${pid}`);
  expect((await converged(lab)).master).toBe(state.master);
  expect(await servers()).toEqual(before);
});
