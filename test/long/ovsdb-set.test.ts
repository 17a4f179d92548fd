import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { keyOptions } from '../../agents/lib/ovsdb/targets';
import { Lab } from '../../orchestrator/lab/lab';
import {
  IC_PARAMETERS,
  INVENTORY,
  INVENTORY_2,
  INVENTORY_PARAMETERS,
} from '../agents/profiles/ovsdb-set/inventory';
import {
  eventually,
  expectNothingLost,
  keepLogs,
  labForTest,
  RESOURCE,
  sh,
  status,
  formatPause,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { makeAuthority, placeKeys } from '../pki';
import { createSet, ledgerOn, serving, statusOf, writeEverywhere } from './ovsdb-set';
import { OVN_IC_LEDGER } from '../orchestrator/lab/ledger/ic-databases';

const NEXT = '/var/tmp/next';
const VIP = INVENTORY_PARAMETERS.master_ip;
const KEYS = {
  privateKey: '/etc/keys/key.pem',
  certificate: '/etc/keys/cert.pem',
  caCertificate: '/etc/keys/ca.pem',
};

const ITEM = { table: 'Item', map: 'tags', fill: { state: 'new' } };
const ITEMS = {
  key: 'inventory',
  name: 'Inventory',
  title: 'Inventory',
  port: 7001,
  socket: '/run/baton/inventory/servers/inventory.sock',
  parent: { ...ITEM, name: 'name' },
  receipt: ITEM,
};

const json = async (lab: Lab, node, line) =>
  JSON.parse((await lab.exec(node, ['baton', ...line.split(' '), '--json'])).stdout);

describe('beside ovndb-servers, with all files in one folder', () => {
  const items = { ...ITEMS, tls: KEYS };
  const ALL = [RESOURCE, 'ic', 'inventory'];
  let lab: Lab;

  beforeAll(async () => {
    lab = await Lab.up();
    const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
    const authority = makeAuthority(folder);
    for (const machine of ['hub', ...lab.nodes]) placeKeys(lab, machine, authority.issue(machine), KEYS);
    rmSync(folder, { recursive: true });
    await writeEverywhere(lab, INVENTORY_PARAMETERS.schemas, JSON.stringify(INVENTORY));
    await writeEverywhere(lab, `${NEXT}/inventory.ovsschema`, JSON.stringify(INVENTORY_2), [
      'hub',
      ...lab.nodes,
    ]);
    await sh(lab, 'n1', 'pcs property set stonith-action=off');
  });
  afterEach(({ task }) => (task.result?.state === 'fail' ? keepLogs(lab) : undefined));
  afterAll(() => lab.down());

  test('two sets and the OVN resource converge, and each is chosen by name', async () => {
    await createSet(lab, 'ic', IC_PARAMETERS);
    await lab.exec('n1', ['baton', 'setup', '--master-ip', lab.vip, '--yes']);
    const keys = {
      protocol: 'SSL',
      private_key: KEYS.privateKey,
      certificate: KEYS.certificate,
      ca_cert: KEYS.caCertificate,
    };
    await createSet(lab, 'inventory', { ...INVENTORY_PARAMETERS, ...keys });
    for (const id of ALL) await serving(lab, id);

    await expectExit(baton(lab, 'n1', 'status'), 2, 'choose a resource with --resource', 'ic (in ic-clone)');
    console.log(await expectExit(baton(lab, 'n1', 'status --resource ic-clone'), 0, '1.1.1'));
    const { master } = await serving(lab, 'ic');
    await sh(lab, master, 'ovn-ic-nbctl ts-add local; ovn-ic-sbctl show');
    expect(await sh(lab, 'hub', 'ovn-ic-nbctl --db=tcp:192.0.2.101:6645 ts-list')).toContain('(local)');
    expect(await sh(lab, master, 'ovn-ic-nbctl get-connection')).toBe('ptcp:6645:192.0.2.101');
    const ask = (server) =>
      sh(lab, 'hub', `ovsdb-client --timeout=10 get-schema-version ${server} Inventory`);
    expect(await ask(`${keyOptions(KEYS).join(' ')} ssl:${VIP}:7001`)).toBe('1.0.0');
    for (const server of [`tcp:${VIP}:7001`, 'tcp:192.0.2.1:7101'])
      await expect(ask(server)).rejects.toThrow();
  });

  test('a switchover of each set loses nothing, and moves nothing else', async () => {
    const ledgers = [
      await ledgerOn(lab, IC_PARAMETERS, ...Object.values(OVN_IC_LEDGER)),
      await ledgerOn(lab, INVENTORY_PARAMETERS, items),
    ];
    const ovn = (await statusOf(lab, RESOURCE)).members;
    for (const id of ['ic', 'inventory']) {
      const { before, master } = await json(lab, 'n1', `switchover --yes --timeout 60s --resource ${id}`);
      expect(master).not.toBe(before);
      expect((await serving(lab, id)).master).toBe(master);
    }
    for (const ledger of ledgers) await expectNothingLost(ledger);
    expect((await statusOf(lab, RESOURCE)).members).toEqual(ovn);
  });

  test('a rolling update across an incompatible change loses no acknowledged write', async () => {
    expect(await json(lab, 'n1', `schema diff /usr/local/share ${NEXT}`)).toMatchObject({
      newFollowsOld: false,
      oldFollowsNew: false,
    });
    expect(await json(lab, 'n2', 'schema diff --resource inventory')).toMatchObject({ identical: true });
    const ledger = await ledgerOn(lab, INVENTORY_PARAMETERS, items);
    expect(await json(lab, 'hub', `schema rehearse ${NEXT} --resource inventory --via n2`)).toMatchObject({
      problems: [],
      losesData: false,
      databases: [{ name: 'Inventory', from: { version: '1.0.0' }, to: { version: '2.0.0' } }],
    });

    const others = () => Promise.all([RESOURCE, 'ic'].map(async (id) => (await statusOf(lab, id)).members));
    const before = await others();
    const install = `cp ${NEXT}/inventory.ovsschema /usr/local/share/`;
    const update = baton(lab, 'n1', `update --resource inventory --schemas ${NEXT} --yes --run`, install);
    console.log(await expectExit(update, 0, 'Inventory 1.0.0 -> 2.0.0'));

    for (const { databases } of (await serving(lab, 'inventory')).members)
      expect(databases.Inventory).toMatchObject({
        live: { version: '2.0.0' },
        installed: { version: '2.0.0' },
      });
    const { acknowledged, ...report } = await expectNothingLost(ledger);
    console.log(`${acknowledged} writes were acknowledged; ${formatPause(report)}`);
    expect(await others()).toEqual(before);
    for (const node of lab.nodes)
      expect(await sh(lab, node, 'grep "Unexpected result" /var/log/pacemaker/pacemaker.log || true')).toBe(
        '',
      );
  });

  test("every resource outlives a crash of the sets' master, which rejoins", async () => {
    const { master } = await serving(lab, 'inventory');
    await expectExit(baton(lab, 'n1', `switchover --yes --resource ic --to ${master}`), 0);
    await serving(lab, 'ic');
    const startLedgers = () =>
      Promise.all([
        ledgerOn(lab, INVENTORY_PARAMETERS, items),
        ledgerOn(lab, IC_PARAMETERS, OVN_IC_LEDGER.nb),
      ]);
    // Replication is asynchronous, so only what has reached the backups is promised.
    const replicated = await startLedgers();
    for (const ledger of replicated) await expectNothingLost(ledger);
    const running = await startLedgers();

    await lab.powerOff(master);
    for (const id of ALL) expect((await serving(lab, id)).master).not.toBe(master);
    for (const ledger of running) await ledger.progress().then(() => ledger.stop());

    await lab.powerOn(master);
    for (const id of ALL) await serving(lab, id);
    for (const ledger of replicated)
      expect(await ledger.finish()).toMatchObject({ lost: 0, members: { equal: true } });
  });
});

test('a set alone is salvaged from existing files, reseeded, and gains and loses a database', async () => {
  const lab = await labForTest();
  const { files, schemas } = INVENTORY_PARAMETERS;
  await writeEverywhere(lab, schemas, JSON.stringify(INVENTORY));
  // All of n2's data is in the row that will hold the position.
  for (const [node, table, row] of [
    ['n1', 'Item', { name: 'rival', state: 'new' }],
    ['n2', 'Depot', { owner: 'kept' }],
  ] as const) {
    const insert = JSON.stringify(['Inventory', { op: 'insert', table, row }]);
    await sh(lab, node, `ovsdb-tool create ${files} ${schemas}; ovsdb-tool transact ${files} '${insert}'`);
  }
  await createSet(lab, 'inventory', { ...INVENTORY_PARAMETERS, inactive_probe_interval: '1000' });
  await eventually(async () =>
    expect((await status(lab)).members.map(({ unfit }) => unfit?.code)).toEqual(
      Array(3).fill('rival-copies'),
    ),
  );
  await expectExit(baton(lab, 'n1', 'salvage n2 --accept-data-loss --yes'), 0);
  expect((await serving(lab, 'inventory')).master).toBe('n2');
  expect(await sh(lab, 'hub', `ovsdb-client dump tcp:${VIP}:7001 Inventory Depot`)).toMatch(
    /baton-position.*kept/,
  );
  expect(await sh(lab, 'n1', `ovsdb-client dump unix:${ITEMS.socket} Inventory`)).not.toContain('rival');
  await eventually(() => sh(lab, 'n1', 'grep -q rival /var/lib/ovn/baton/set-aside/*-inventory.db'));

  // A client that says nothing is probed, and then dropped.
  const silent = `exec 3<>/dev/tcp/${VIP}/7001; cat <&3`;
  expect((await lab.exec('hub', ['bash', '-c', silent], { timeout: 30_000 })).stdout).toContain('"echo"');
  expect(await sh(lab, 'n2', 'cat /var/log/baton/inventory/inventory.log')).toContain(
    'probe after 1 seconds',
  );
  expect(await sh(lab, 'n1', 'ss -Hltn sport = :7001')).toBe('');

  const ledger = await ledgerOn(lab, INVENTORY_PARAMETERS, ITEMS);
  await expectExit(baton(lab, 'n1', 'member reseed n3 --yes'), 0, 'n3 is in sync');

  await writeEverywhere(
    lab,
    '/usr/local/share/spares.ovsschema',
    JSON.stringify({ ...INVENTORY, name: 'Spares' }),
  );
  await sh(
    lab,
    'n1',
    `pcs resource update inventory databases=Spares,Inventory ports=7002,7001 peer_ports=7102,7101 \
      schemas=/usr/local/share/spares.ovsschema,${schemas} files=/var/lib/spares/spares.db,${files} \
      position_tables=Depot.labels,Depot.labels`,
  );
  const spares = {
    ...ITEMS,
    name: 'Spares',
    port: 7002,
    socket: ITEMS.socket.replace('inventory.', 'spares.'),
  };
  const added = await ledgerOn(lab, INVENTORY_PARAMETERS, spares);
  await serving(lab, 'inventory');
  for (const each of [ledger, added]) await expectNothingLost(each);

  // Pacemaker overlooks the next change on the member that this demotes.
  const { before: demoted } = await json(lab, 'n1', 'switchover --yes');
  await serving(lab, 'inventory');
  await sh(
    lab,
    'n1',
    `pcs resource update inventory databases=Spares ports=7003 peer_ports=7102 position_tables=Depot.labels \
      schemas=/usr/local/share/spares.ovsschema files=/var/lib/spares/spares.db`,
  );
  await ledgerOn(lab, INVENTORY_PARAMETERS, { ...spares, port: 7003 });
  await eventually(async () => expect(await sh(lab, demoted, 'ss -Hltn sport = :7101')).toBe(''));
  await serving(lab, 'inventory');
  expect(await added.finish()).toMatchObject({ lost: 0 });
});

test('a set is examined, updated by hooks, rolled back and restored', async () => {
  const lab = await labForTest();
  const { schemas } = INVENTORY_PARAMETERS;
  await writeEverywhere(lab, schemas, JSON.stringify(INVENTORY));
  await writeEverywhere(lab, `${NEXT}/inventory.ovsschema`, JSON.stringify(INVENTORY_2));
  await createSet(lab, 'inventory', INVENTORY_PARAMETERS);
  await serving(lab, 'inventory');
  await expectExit(baton(lab, 'n1', 'doctor'), 0);
  const liveVersion = () => sh(lab, 'hub', `ovsdb-client get-schema-version tcp:${VIP}:7001 Inventory`);

  const ledger = await ledgerOn(lab, INVENTORY_PARAMETERS, ITEMS);
  for (const node of lab.nodes) {
    await sh(lab, node, `cp ${schemas} /var/tmp/old.ovsschema; baton hook before-update`);
    await sh(lab, node, `cp ${NEXT}/inventory.ovsschema ${schemas}; baton hook after-update`);
  }
  expect(await liveVersion()).toBe('2.0.0');
  await expectExit(baton(lab, 'n1', 'rollback --yes --run', `cp /var/tmp/old.ovsschema ${schemas}`), 0);
  expect(await liveVersion()).toBe('1.0.0');
  await expectNothingLost(ledger);
  await expectExit(baton(lab, 'n1', 'history'), 0, 'Inventory 1.0.0 to 2.0.0');

  await expectExit(baton(lab, 'n1', 'snapshot create whole'), 0);
  const wipe = JSON.stringify(['Inventory', { op: 'delete', table: 'Item', where: [] }]);
  await sh(lab, 'hub', `ovsdb-client transact tcp:${VIP}:7001 '${wipe}'`);
  expect((await ledger.finish()).lost).toBeGreaterThan(0);
  await expectExit(baton(lab, 'n1', 'snapshot restore whole --yes'), 0);
  await serving(lab, 'inventory');
  expect(await ledger.finish()).toMatchObject({ lost: 0, members: { equal: true } });
});
