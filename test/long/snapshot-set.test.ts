import { expect, test } from 'vitest';
import { INVENTORY, INVENTORY_PARAMETERS } from '../agents/profiles/ovsdb-set/inventory';
import { labForTest, sh } from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { folderForTest } from '../orchestrator/snapshots/rehearsal/databases';
import { defaultKeyFiles, makeAuthority, placeKeys } from '../pki';
import { createSet, serving, writeEverywhere } from './ovsdb-set';

test("a set that is not OVN's is copied over TLS, and restored", async () => {
  const lab = await labForTest();
  const [authority, keys] = [makeAuthority(folderForTest()), defaultKeyFiles('nb')];
  for (const node of lab.nodes) placeKeys(lab, node, authority.issue(node), keys);
  await writeEverywhere(lab, INVENTORY_PARAMETERS.schemas, JSON.stringify(INVENTORY));
  const tls = {
    protocol: 'ssl',
    private_key: keys.privateKey,
    certificate: keys.certificate,
    ca_cert: keys.caCertificate,
  };
  await createSet(lab, 'inventory', { ...INVENTORY_PARAMETERS, ...tls });
  const { master } = await serving(lab, 'inventory');
  const transact = async (operation) => {
    const line = `ovsdb-client transact unix:/run/baton/inventory/servers/inventory.sock '${JSON.stringify(['Inventory', operation])}'`;
    return JSON.parse(await sh(lab, master, line))[0];
  };

  const { uuid } = await transact({ op: 'insert', table: 'Item', row: { name: 'earlier', state: 'new' } });
  expect(await expectExit(baton(lab, master, 'snapshot create'), 0)).not.toContain(`from ${master}`);
  await transact({ op: 'delete', table: 'Item', where: [] });
  await expectExit(baton(lab, master, 'snapshot restore latest --yes'), 0);
  expect(await serving(lab, 'inventory')).toMatchObject({ master });
  expect(await transact({ op: 'select', table: 'Item', where: [], columns: ['_uuid', 'name'] })).toEqual({
    rows: [{ _uuid: uuid, name: 'earlier' }],
  });
});
