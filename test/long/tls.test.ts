import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { keyOptions } from '../../agents/lib/ovsdb/targets';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { RELEASES } from '../../orchestrator/lab/layout';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import { Rehearsal } from '../../schemas/rehearsal';
import {
  backupsOf,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  labForTest,
  RESOURCE,
  servingWithout,
  sh,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { defaultKeyFiles, makeAuthority, placeKeys } from '../pki';
import { attempt, change, connections, ledgerWith, problemShown, setUp, switchOver } from './parameters';

const folder = mkdtempSync(join(tmpdir(), 'baton-pki-'));
afterAll(() => rmSync(folder, { recursive: true }));
const authority = makeAuthority(folder);

const keysIn = (place: string) => ({
  privateKey: `${place}/key.pem`,
  certificate: `${place}/cert.pem`,
  caCertificate: `${place}/ca.pem`,
});
const flags = (keys) => keyOptions(keys).join(' ');
const vipOptions = (lab: Lab) => ['--master-ip', lab.vip, '--cidr-netmask', String(lab.prefixLength)];

test('ssl covers clients, peers, commands and an empty member, and certificates are renewed with no restart', async () => {
  const lab = await labForTest();
  const [nbFiles, sbFiles] = [keysIn('/etc/pki/north keys'), defaultKeyFiles('sb')];
  const issued = Object.fromEntries(lab.nodes.map((node) => [node, authority.issue(node)]));
  for (const node of lab.nodes)
    for (const files of [nbFiles, sbFiles]) placeKeys(lab, node, issued[node]!, files);
  const tls = placeKeys(lab, 'hub', authority.issue('client'), keysIn('/etc/client'));
  await sh(lab, 'n3', `mv ${sbFiles.privateKey} /etc/mislaid`);
  await setUp(lab, vipOptions(lab), {
    nb_master_protocol: 'SSL',
    sb_master_protocol: ' ssl ',
    ovn_nb_db_privkey: nbFiles.privateKey,
    ovn_nb_db_cert: nbFiles.certificate,
    ovn_nb_db_cacert: nbFiles.caCertificate,
    manage_northd: 'Yes',
  });

  // A missing key keeps out its own node alone, and says which it is.
  await eventually(async () =>
    expect(await sh(lab, 'n1', 'crm_mon -1')).toContain(
      `ovn_sb_db_privkey does not exist: ${sbFiles.privateKey}`,
    ),
  );
  await sh(lab, 'n3', `mv /etc/mislaid ${sbFiles.privateKey}; pcs resource cleanup`);
  await converged(lab, 90_000);
  const ledger = await ledgerWith(lab, {
    databases: Object.values(OVN_LEDGER).map((each) => ({ ...each, tls })),
  });
  await sh(
    lab,
    'hub',
    `ovn-nbctl ${flags(tls)} --db=ssl:${lab.vip}:6641 --timeout=30 --wait=sb ls-add secure`,
  );

  const stranger = {
    ...makeAuthority(folder, 'other').issue('stranger'),
    caCertificate: authority.caCertificate,
  };
  const invalid = [
    placeKeys(lab, 'hub', stranger, keysIn('/etc/stranger')),
    placeKeys(lab, 'hub', authority.issue('late', { days: -1 }), keysIn('/etc/late')),
  ];
  const peers = lab.nodes.flatMap((node) => [6643, 6644].map((port) => `${lab.address(node)}:${port}`));
  for (const place of [`${lab.vip}:6641`, `${lab.vip}:6642`, ...peers]) {
    const list = (how) => attempt(lab, 'hub', `ovsdb-client --timeout=20 list-dbs ${how}:${place}`);
    expect((await list(`${flags(tls)} ssl`)).stdout, place).toContain('OVN_');
    for (const how of ['tcp', ...invalid.map((keys) => `${flags(keys)} ssl`)])
      expect(await list(how), `${how}:${place}`).toMatchObject({ exitCode: 1, stdout: '' });
  }

  // One node's renewal keeps its key. Another's writes the key first, and the certificate only later.
  const before = await converged(lab);
  const [backup, other] = backupsOf(before) as [string, string];
  const pids = () => Promise.all(lab.nodes.map((node) => sh(lab, node, 'cat /run/ovn/ovnsb_db.pid')));
  const running = await pids();
  const subjectOf = (node) =>
    sh(
      lab,
      'hub',
      `openssl s_client -connect ${lab.address(node)}:6644 -key ${tls.privateKey} -cert ${tls.certificate} </dev/null 2>&1 | grep ^subject=`,
    );
  const { privateKey } = issued[before.master]!;
  placeKeys(lab, before.master, authority.issue('same-key', { privateKey }), sbFiles);
  await sh(lab, before.master, `touch -r ${nbFiles.privateKey.replace(' ', '\\ ')} ${sbFiles.privateKey}`);
  const next = authority.issue('new-key');
  await lab.exec(backup, ['tee', sbFiles.privateKey], { input: readFileSync(next.privateKey, 'utf8') });
  await problemShown(lab, {
    code: 'keys-unusable',
    node: backup,
    why: expect.stringContaining('ovn_sb_db_cert'),
  });
  expect(await subjectOf(backup)).toContain(backup);
  placeKeys(lab, backup, next, sbFiles);
  await eventually(async () => expect(await subjectOf(before.master)).toContain('same-key'));
  await eventually(async () => expect(await subjectOf(backup)).toContain('new-key'));
  await eventually(async () => expect((await converged(lab)).problems).toEqual([]));
  expect(await pids()).toEqual(running);

  // A stopped member's node must reach the others over TLS, and so must the member when it returns with no files.
  expect(JSON.parse(await sh(lab, other, 'baton schema diff --json'))).toMatchObject({ identical: true });
  await sh(lab, other, `pcs node standby ${other}`);
  await servingWithout(lab, other);
  await eventually(() => sh(lab, other, `test ! -e /run/baton/${RESOURCE}/keys`));
  await sh(lab, other, 'rm -r /var/lib/ovn/*');
  lab.stageRelease('next', chooseReleases({}).to);
  const rehearsal = await sh(lab, other, `cat ${RELEASES}/next/*.ovsschema | baton schema rehearse - --json`);
  expect(Rehearsal.parse(JSON.parse(rehearsal)).databases[1]).toMatchObject({
    source: { through: 'peer-listener' },
  });
  await sh(lab, other, `pcs node unstandby ${other}`);
  await switchOver(lab);
  await expectNothingLost(ledger);
});

test('an update converts ahead over ssl', async () => {
  const lab = await labForTest();
  for (const node of lab.nodes) {
    const keys = authority.issue(node);
    for (const key of ['nb', 'sb']) placeKeys(lab, node, keys, defaultKeyFiles(key));
  }
  const tls = placeKeys(lab, 'hub', authority.issue('client'), keysIn('/etc/client'));
  await setUp(lab, vipOptions(lab), { nb_master_protocol: 'ssl', sb_master_protocol: 'ssl' });
  await converged(lab, 90_000);
  const ledger = await ledgerWith(lab, {
    databases: Object.values(OVN_LEDGER).map((each) => ({ ...each, tls })),
  });

  const { to } = chooseReleases({});
  await expectExit(
    baton(lab, 'n1', 'update --yes --run', lab.stageRelease('next', to)),
    0,
    'converting ahead',
  );
  const { master, members } = await converged(lab);
  for (const { databases } of members) expect(databases.sb?.live?.version).toBe(to.sb.schema.version);
  expect(await sh(lab, master, 'cat /var/log/pacemaker/pacemaker.log')).not.toMatch(/converted (nb|sb)/);
  await expectNothingLost(ledger);
});

test("one database on ssl beside the operator's rows, roles and SSL table; then the other changes to ssl", async () => {
  const lab = await labForTest();
  const tableKeys = keysIn('/etc/table');
  for (const node of lab.nodes) {
    const keys = authority.issue(node);
    for (const files of [defaultKeyFiles('sb'), tableKeys]) placeKeys(lab, node, keys, files);
  }
  const tls = placeKeys(lab, 'hub', authority.issue('chassis-1'), keysIn('/etc/client'));
  const ports = {
    nb_master_port: ' 7641',
    sb_master_port: '7642 ',
    nb_peer_port: '7643',
    sb_peer_port: '7644',
  };
  await setUp(lab, vipOptions(lab), { ...ports, sb_master_protocol: 'ssl', manage_northd: '1' });
  const { master } = await converged(lab, 90_000);
  const [nb, sb] = [
    { ...OVN_LEDGER.nb, port: 7641 },
    { ...OVN_LEDGER.sb, port: 7642, tls },
  ];
  const ledger = await ledgerWith(lab, { databases: [nb, sb] });

  const addRow = (ctl, global, columns) =>
    `${ctl} --id=@c create Connection ${columns} -- add ${global} . connections @c`;
  await sh(lab, master, `ovn-nbctl set-ssl ${Object.values(tableKeys).join(' ')}`);
  await sh(lab, master, addRow('ovn-nbctl --', 'NB_Global', `target='"pssl:16641"' inactivity_probe=11000`));
  await sh(
    lab,
    master,
    addRow('ovn-sbctl --', 'SB_Global', `target='"pssl:16642"' role=ovn-controller inactivity_probe=12000`),
  );
  const readTheirs = async (node) => [
    ...(await connections(lab, node, 'ovn-nbctl', 'target,_uuid,inactivity_probe,external_ids')).filter(
      (row) => row.includes('16641'),
    ),
    ...(await connections(lab, node, 'ovn-sbctl', 'target,_uuid,inactivity_probe,role,external_ids')).filter(
      (row) => row.includes('16642'),
    ),
    await sh(lab, node, 'ovn-sbctl list RBAC_Role; ovn-nbctl list SSL'),
  ];
  let round = 0;
  const expectTheirsToWork = async () => {
    const sbctl = `ovn-sbctl ${flags(tls)} --db=ssl:${lab.vip}:16642 --timeout=30`;
    await sh(
      lab,
      'hub',
      `${sbctl} --may-exist chassis-add chassis-1 geneve 198.51.100.1 -- set Chassis chassis-1 external_ids:round=${++round}`,
    );
    expect(
      (await attempt(lab, 'hub', `${sbctl} chassis-add chassis-2 geneve 198.51.100.2`)).stderr,
    ).toContain('RBAC');
    await sh(
      lab,
      'hub',
      `ovn-nbctl ${flags(tls)} --db=ssl:${lab.vip}:16641 --timeout=30 --wait=sb ls-add round-${round}`,
    );
  };
  await eventually(expectTheirsToWork);
  const theirs = await readTheirs(master);
  expect(theirs).toEqual([expect.any(String), expect.any(String), expect.stringContaining('ovn-controller')]);

  const moved = await switchOver(lab);
  await expectTheirsToWork();
  expect(await readTheirs(moved.master)).toEqual(theirs);
  await expectNothingLost(ledger);

  // The Southbound's ledger goes on through the restart that the change brings.
  const through = await ledgerWith(lab, { databases: [sb] });
  await change(lab, {
    [RESOURCE]: {
      nb_master_protocol: 'ssl',
      ovn_nb_db_privkey: tableKeys.privateKey,
      ovn_nb_db_cert: tableKeys.certificate,
      ovn_nb_db_cacert: tableKeys.caCertificate,
    },
  });
  const secure = await ledgerWith(lab, { databases: [{ ...nb, tls }] });
  const changed = await converged(lab, 90_000);
  expect(await connections(lab, changed.master, 'ovn-nbctl')).toEqual([
    'pssl:16641,11000',
    `pssl:7641:${lab.vip},5000`,
  ]);
  for (const place of [`${lab.vip}:7641`, `${lab.address(changed.master)}:7643`])
    expect((await attempt(lab, 'hub', `ovsdb-client --timeout=20 list-dbs tcp:${place}`)).exitCode).toBe(1);
  await expectTheirsToWork();
  expect(await readTheirs(changed.master)).toEqual(theirs);
  await secure.stop();
  await expectNothingLost(through);
  await expectNoFailedAction(lab);

  await sh(lab, changed.master, 'ovn-nbctl set-connection ptcp:7641');
  await problemShown(lab, { code: 'listener-conflict', node: changed.master });
});
