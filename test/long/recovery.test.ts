import { expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { HistoryListing } from '../../schemas/command-history';
import { formatEvent } from '../../schemas/history';
import {
  CLONE,
  converged,
  eventually,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  RESOURCE,
  sh,
  status,
} from '../cluster/steps';
import { baton, loseOnlyHolder, monitorEvery, nbctl, readFloor, salvage, setUp } from './recovering';

const SET_ASIDE = '/var/lib/ovn/baton/set-aside';

function writeOldFiles(lab: Lab, node) {
  const create = (key, database, ...rows: [string, object][]) => {
    const file = `/var/lib/ovn/ovn${key}_db.db`;
    const inserts = rows.map(([table, row]) => ({ op: 'insert', table, row }));
    return `ovsdb-tool create ${file} /usr/share/ovn/ovn-${key}.ovsschema
      ovsdb-tool transact ${file} '${JSON.stringify([database, ...inserts])}'`;
  };
  const nb = create('nb', 'OVN_Northbound', ['NB_Global', {}], ['Logical_Switch', { name: `of-${node}` }]);
  const sb = create('sb', 'OVN_Southbound', ['SB_Global', {}], ['Chassis_Private', { name: node }]);
  return sh(lab, node, `mkdir -p /var/lib/ovn; ${nb}; ${sb}`);
}

/** Receives on the node's /dev/log, until the node goes. Python is there for pcs. */
async function listenToSyslog(lab: Lab, node) {
  const program = `import socket
s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
s.bind("/dev/log")
while True: print(s.recv(65536).decode(errors="replace").strip(), flush=True)`;
  await sh(lab, node, `setsid -f python3 -c '${program}' >/var/log/syslog 2>&1 </dev/null`);
  await eventually(() => sh(lab, node, 'test -S /dev/log'));
}

async function salvageAmongRivals(lab: Lab) {
  await Promise.all(['n1', 'n2'].map((node) => writeOldFiles(lab, node)));
  // No member looks at the floor during the two salvages that are to be cut short.
  await setUp(lab, 3600);
  await eventually(async () => {
    const { problems, members } = await status(lab);
    expect(members.map(({ unfit }) => unfit?.code)).toEqual(Array(3).fill('rival-copies'));
    expect(problems[0]).toMatchObject({ code: 'no-master', mend: 'baton salvage' });
    await sh(lab, 'n1', 'crm_resource --wait --timeout 20s');
    await sh(lab, 'n2', `grep -x resting /run/baton/${RESOURCE}/watcher.state`);
  });
  const accept = ['--accept-data-loss', '--yes'];
  expect(await salvage(lab, 'n1', ...accept)).toMatchObject({ exitCode: 3, code: 'ambiguous', best: null });
  expect(await salvage(lab, 'n1', 'n2', '--accept-data-loss')).toMatchObject({
    exitCode: 3,
    code: 'declined',
  });
  expect((await baton(lab, 'n1', 'salvage', 'n3')).stdout).toContain('WILL BE EMPTY');

  expect(await salvage(lab, 'n1', 'n2', ...accept, '--timeout', '1s')).toMatchObject({
    exitCode: 1,
    why: expect.stringMatching(/timed out.*taken back/),
  });
  expect(await readFloor(lab, 'n1')).toEqual({ format: 1, term: 0, positions: {}, holders: [] });

  const line = `echo $$ >/tmp/salvage.pid; exec baton salvage n2 ${accept.join(' ')}`;
  const interrupted = lab.exec('n1', ['sh', '-c', line], { reject: false });
  await eventually(async () =>
    expect((await status(lab)).problems).toContainEqual(expect.objectContaining({ code: 'salvage-pending' })),
  );
  await sh(lab, 'n1', 'kill -INT "$(cat /tmp/salvage.pid)"');
  expect(await interrupted).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('interrupted') });
  expect((await readFloor(lab, 'n1')).salvage).toBeUndefined();

  await monitorEvery(lab, 2);
  expect(await salvage(lab, 'n1', 'n2', ...accept)).toMatchObject({
    exitCode: 0,
    outcome: 'salvaged',
    losses: [{ code: 'unrelated', node: 'n1' }],
  });
  expect(await nbctl(lab, '--bare --columns=name list Logical_Switch')).toBe('of-n2');
  expect((await converged(lab)).master).toBe('n2');
  await sh(lab, 'n1', `grep -q of-n1 ${SET_ASIDE}/*`);
  expect(await salvage(lab, 'n1', 'n1', ...accept)).toMatchObject({ exitCode: 3, code: 'has-master' });
}

async function reseedBackup(lab: Lab) {
  const ledger = await ledgerForTest(lab);
  expect(await baton(lab, 'n1', 'member', 'reseed', 'n2', '--yes')).toMatchObject({ exitCode: 3 });
  await sh(lab, 'n1', 'SUDO_USER=ada baton member reseed n3 --yes');
  expect((await sh(lab, 'n3', `grep -l -e of-n2 -e '"n2"' ${SET_ASIDE}/*`)).split('\n')).toHaveLength(2);
  expect(await sh(lab, 'n1', 'cibadmin --query')).not.toContain('baton-reseed');
  expect((await converged(lab)).master).toBe('n2');
  await expectNothingLost(ledger);
}

async function salvageWithoutHolder(lab: Lab) {
  await loseOnlyHolder(lab, 'n2', ['n1', 'n3']);
  const floor = await readFloor(lab, 'n1');
  expect(await salvage(lab, 'n1', '--yes')).toMatchObject({
    exitCode: 3,
    awaited: [{ node: 'n2', mend: 'ssh n2 pcs cluster start' }],
    losses: expect.arrayContaining([expect.objectContaining({ code: 'behind-floor' })]),
  });
  expect(await readFloor(lab, 'n1')).toEqual(floor);

  // With newer schemas installed, the promotion also converts.
  await sh(lab, 'n3', lab.stageRelease('next', chooseReleases({}).to));
  await sh(lab, 'n1', 'baton salvage n3 --accept-data-loss --yes');
  const ledger = await ledgerForTest(lab);
  await lab.powerOn('n2');
  await sh(lab, 'n1', `crm_resource --move --promoted -r ${CLONE} -N n2`);
  await eventually(async () => expect((await converged(lab)).master).toBe('n2'));
  expect(await nbctl(lab, '--bare --columns=name list Logical_Switch')).toBe('of-n2');
  await sh(lab, 'n2', `grep -q '"lost"' ${SET_ASIDE}/*`);
  await expectNothingLost(ledger);
}

test('salvage and reseed do as they say, and the history tells of them', async () => {
  const lab = await labForTest();
  await Promise.all(['n1', 'n3'].map((node) => listenToSyslog(lab, node)));
  await salvageAmongRivals(lab);
  await reseedBackup(lab);
  await salvageWithoutHolder(lab);

  await eventually(async () => {
    const { events } = HistoryListing.parse(JSON.parse(await sh(lab, 'n3', 'baton history --json')));
    const list = (wanted: RegExp) => events.filter(({ what }) => wanted.test(what));
    expect(list(/^baton /).map(({ who, what, result }) => `${who} ${what}: ${result}`)).toEqual([
      expect.stringMatching(/^root baton setup: added/),
      expect.stringMatching(/^root baton salvage: failed: timed out/),
      expect.stringMatching(/^root baton salvage: failed: interrupted/),
      'root baton salvage: n2 is the master',
      'ada baton member reseed: n3 is in sync',
      'root baton salvage: n3 is the master',
    ]);
    for (const node of ['n1', 'n3']) {
      const syslog = await sh(lab, node, 'cat /var/log/syslog');
      const lines = events.filter((event) => event.node === node).map(formatEvent);
      expect(lines.length).toBeGreaterThan(2);
      expect(lines.filter((line) => !syslog.includes(line))).toEqual([]);
    }
    expect(list(/^promotion$/).map(({ node }) => node)).toEqual(['n2', 'n3', 'n2']);
    expect(list(/^schema$/).map(({ node }) => node)).toEqual(['n3']);
  });
});
