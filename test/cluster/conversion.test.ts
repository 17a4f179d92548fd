import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { parseSchema } from '../../schemas/ovsdb-schema';
import { promote } from './promote';
import {
  backupsOf,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  sh,
  status,
} from './steps';

const { from, to } = chooseReleases({});

function edit(file, change) {
  const json = JSON.parse(file.text);
  change(json);
  const text = JSON.stringify({ ...json, cksum: undefined, version: '99.0.0' });
  return { ...file, text, schema: parseSchema(text) };
}

const nb = edit(from.nb, ({ tables }) => (tables.NB_Global.columns.added = { type: 'string' }));
const withoutVxlan = edit(
  from.sb,
  ({ tables }) => (tables.Encap.columns.type.type.key.enum = ['set', ['geneve']]),
);
const withNewIndex = edit(from.sb, ({ tables }) => tables.Chassis.indexes.push(['other_config']));

const problemOf = async (lab, code) => (await status(lab)).problems.find((each) => each.code === code)?.why;
const snapshots = (lab, node) => sh(lab, node, 'ls /var/lib/ovn/baton/before-conversion');

test('all databases convert or none, and the schema never moves back (rule 2)', async () => {
  const lab = await labForTest();
  const first = await deploy(lab);
  const [b, c] = backupsOf(first);
  const ledger = await ledgerForTest(lab);
  const sbctl = `ovn-sbctl --db=tcp:${lab.vip}:6642 --timeout=20`;
  await sh(lab, 'hub', `${sbctl} chassis-add one vxlan 198.51.100.1 -- chassis-add two geneve 198.51.100.2`);

  // A row that the new schema forbids.
  await sh(lab, b, lab.stageRelease('narrow', { nb, sb: withoutVxlan }));
  await promote(lab, b);
  expect(await problemOf(lab, 'conversion-failed')).toMatch(/OVN_Southbound cannot be converted.*vxlan/);
  expect(await isServed(lab, from)).toBe(true);
  expect(await snapshots(lab, b)).toBe('');
  await ledger.progress();

  // A broken index, for which ovsdb-tool writes an empty database and reports success.
  await sh(lab, c, lab.stageRelease('unique', { nb, sb: withNewIndex }));
  await promote(lab, c);
  expect(await problemOf(lab, 'conversion-failed')).toMatch(/OVN_Southbound cannot be converted.*index/);
  expect(await isServed(lab, from)).toBe(true);
  await ledger.progress();

  // Once the row is gone it blocks nothing, though the file's log still tells of it.
  await sh(lab, 'hub', `${sbctl} chassis-del one`);
  await promote(lab, b);
  expect(await isServed(lab, { nb, sb: withoutVxlan })).toBe(true);
  expect((await snapshots(lab, b)).split('\n')).toHaveLength(2);
  const kept = await sh(lab, b, 'ovsdb-tool db-version /var/lib/ovn/baton/before-conversion/*-ovnsb_db.db');
  expect(kept).toBe(from.sb.schema.version);
  await ledger.progress();

  await promote(lab, first.master);
  expect(await problemOf(lab, 'schema-skew')).toMatch(/left the installed schemas behind/);
  expect(await isServed(lab, { nb, sb: withoutVxlan })).toBe(true);
  await sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=20 --wait=sb ls-add skewed`);

  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('with schema_upgrade=manual only baton schema upgrade moves the schema (rule 2)', async () => {
  const lab = await labForTest();
  const [backup] = backupsOf(await deploy(lab, '--param', 'schema_upgrade=manual'));
  for (const node of lab.nodes) await sh(lab, node, lab.stageRelease('next', to));
  await promote(lab, backup);
  expect(await problemOf(lab, 'schema-skew')).toMatch(/schema_upgrade is manual/);
  expect(await isServed(lab, from)).toBe(true);

  const ledger = await ledgerForTest(lab);
  await eventually(async () =>
    expect((await status(lab)).problems).toMatchObject([{ mend: 'baton schema upgrade' }]),
  );
  await sh(lab, 'n1', 'baton schema upgrade --yes');
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
  expect(await sh(lab, 'n1', 'baton schema upgrade --yes')).toContain('Nothing was changed');
  expect(await sh(lab, 'n1', 'cibadmin --query --scope resources')).not.toContain('baton-consent');
});
