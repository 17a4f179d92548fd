import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { Restoration, SnapshotList } from '../../schemas/snapshot';
import { expectExit, KEYS, siteForTest } from '../raft-repairs';

const ALL = ['n1,n2,n3', 'n1,n2,n3'];
const SOON = { timeout: 60_000, interval: 500 };

/** The command then ends as if it had been killed just before the start. */
const NO_START = ['--yes', '--start-command=false'];

/** Kills the command as soon as it has said `words`. */
async function killAt(command: ReturnType<Awaited<ReturnType<typeof siteForTest>>['baton']>, words: string) {
  command.all.on('data', (data: Buffer) => data.includes(words) && command.kill('SIGKILL'));
  const { signal, all } = await command;
  expect(signal, all).toBe('SIGKILL');
}

describe('baton snapshot restore', () => {
  test('keeps UUIDs, the timer, TLS, the listeners and the locations, and can be undone', async () => {
    const { site, baton, repair, status, addLocation, listSwitches } = await siteForTest({
      tls: true,
      electionTimer: 1500,
    });
    await addLocation('n2');
    const uuid = await site.ctl('nb', 'create', 'Logical_Switch', 'name=before');
    await site.ctl('sb', 'set-connection', 'ptcp:1:127.0.0.1');
    await expectExit(baton('n2', 'snapshot', 'create', 'one'), 0);
    await site.ctl('nb', 'ls-add', 'after');
    await site.ctl('sb', 'set-connection', 'role=ovn-controller', 'ptcp:2:127.0.0.1');
    const before = (await status('n2')).databases.nb;

    await expectExit(repair('n2', 'snapshot', 'restore', 'one', '--dry-run'), 0, 'on n1, n2, n3');
    expect(await listSwitches()).toEqual(['after', 'before']);
    const { stdout } = await expectExit(repair('n2', 'snapshot', 'restore', 'one', '--json'), 0);
    expect(Restoration.parse(JSON.parse(stdout))).toMatchObject({ outcome: 'restored', kept: { length: 2 } });
    expect(await site.ctl('nb', '--bare', '--columns=_uuid', 'list', 'Logical_Switch')).toBe(uuid);
    expect(await site.ctl('sb', 'get-connection')).toMatch(
      /^read-write role="ovn-controller" ptcp:2:127.0.0.1$/,
    );
    const after = await status('n3');
    expect(after).toMatchObject({ converged: true, databases: { sb: { electionTimerMilliseconds: 1500 } } });
    expect(after.databases.nb?.clusterId).not.toBe(before?.clusterId);
    expect(after.databases.nb?.index).toBeGreaterThan(before?.index ?? Infinity);
    await expectExit(baton('n1', 'history'), 0, 'to go back to one');

    const { snapshots } = SnapshotList.parse(
      JSON.parse((await baton('n1', 'snapshot', 'list', '--json')).stdout),
    );
    const kept = snapshots.find(({ name }) => name.endsWith('set-aside-n3'))?.name ?? '';
    await expectExit(repair('n1', 'snapshot', 'restore', kept), 0);
    expect(await listSwitches()).toEqual(['after', 'before']);
  });

  test('is repeated after a kill at each step, from another member', async () => {
    const { site, baton, repair, addLocation, listSwitches, listVoters } = await siteForTest();
    await addLocation('n1');
    await site.ctl('nb', 'ls-add', 'before');
    await expectExit(baton('n1', 'snapshot', 'create', 'one'), 0);
    await site.ctl('nb', 'ls-add', 'after');
    // The first member gets its new files and the second cannot, so the old ones still have the majority.
    const obstacle = join(site.folder, 'n2/data/baton/set-aside');
    mkdirSync(dirname(obstacle));
    writeFileSync(obstacle, '');
    await expectExit(repair('n1', 'snapshot', 'restore', 'one'), 1, 'run the command again');
    rmSync(obstacle);
    for (const node of site.nodes) await site.start(node);
    await site.awaitConnected('n3');
    await expectExit(baton('n1', 'status'), 4, 'baton member reseed n1');
    expect(await listSwitches()).toEqual(['after', 'before']);

    for (const step of ['Stopping', 'Replacing the files'])
      await killAt(baton('n1', 'snapshot', 'restore', 'one', ...NO_START), step);
    await expectExit(baton('n2', 'snapshot', 'restore', 'one', ...NO_START), 1, 'the new files are in place');
    await expectExit(repair('n3', 'snapshot', 'restore', 'one'), 0);
    expect([await listSwitches(), await listVoters('n2')]).toEqual([['before'], ALL]);
  });

  test('converts an older snapshot, and changes nothing if a member cannot take its files', async () => {
    const { site, baton, repair, status, addLocation, listSwitches } = await siteForTest();
    await addLocation('n1');
    await site.ctl('nb', 'ls-add', 'before');
    await expectExit(baton('n1', 'snapshot', 'create', 'one'), 0);
    const schemaOn = (node: string): string => join(site.folder, node, 'share/ovn-nb.ovsschema');
    const newer = readFileSync(schemaOn('n1'), 'utf8').replace(/"version": "[\d.]+"/, '"version": "99.0.0"');
    for (const node of site.nodes) writeFileSync(schemaOn(node), newer);
    await execa('ovsdb-client', ['convert', site.remotes('nb'), schemaOn('n1')]);
    await site.ctl('nb', 'ls-add', 'after');

    const obstacle = join(site.folder, 'n3/data/baton');
    writeFileSync(obstacle, '');
    const pid = site.pid('n1', 'nb');
    await expectExit(repair('n1', 'snapshot', 'restore', 'one'), 3, 'cannot stage a new ovnnb_db.db on n3');
    expect([site.pid('n1', 'nb'), await listSwitches()]).toEqual([pid, ['after', 'before']]);
    rmSync(obstacle);
    await expectExit(repair('n1', 'snapshot', 'restore', 'one'), 0, 'is converted to those');
    expect([(await status('n1')).databases.nb?.live?.version, await listSwitches()]).toEqual([
      '99.0.0',
      ['before'],
    ]);
  });
});

describe('baton member', () => {
  test('reseed removes the voters that two wipes have left, and mends a member that founded its own cluster', async () => {
    const { site, repair, status, listVoters, listKept, listSwitches } = await siteForTest();
    await site.ctl('nb', 'ls-add', 'before');
    async function wipe(node: string, remote?: string): Promise<void> {
      await site.stop(node);
      for (const key of KEYS) {
        rmSync(site.file(node, key));
        site.makeFile(node, key, remote);
      }
      await site.start(node);
      await site.awaitConnected(node);
    }
    await wipe('n3', 'n1');
    await wipe('n3', 'n1');
    expect((await status('n2')).problems.filter(({ code }) => code === 'stale-voter')).toHaveLength(4);
    await expectExit(repair('n2', 'member', 'reseed', 'n1'), 0, 'n1 is in sync');
    expect([await listVoters('n2'), listKept('n1').length]).toEqual([ALL, 2]);

    await wipe('n1');
    await expect
      .poll(async () => (await status('n2')).databases, SOON)
      .toMatchObject({ nb: { majority: true }, sb: { majority: true } });
    await expect
      .poll(() => site.appctl('n1', 'nb', 'cluster/status', 'OVN_Northbound'), SOON)
      .toContain('<-0000');
    await expectExit(repair('n1', 'snapshot', 'restore', 'latest'), 3, '[two-clusters]');
    await expectExit(repair('n2', 'member', 'reseed', 'n3'), 3, '[no-majority-left]');
    await expectExit(repair('n2', 'member', 'reseed', 'n1'), 0);
    expect([await listVoters('n1'), await listSwitches()]).toEqual([ALL, ['before']]);
    expect(await status('n1')).toMatchObject({ converged: true, problems: [] });
  });

  test('reseed is repeated after a kill, excludes another repair, and runs on the member itself', async () => {
    const { site, baton, repair, status, listVoters } = await siteForTest();
    await killAt(baton('n1', 'member', 'reseed', 'n3', ...NO_START), 'Stopping n3');
    await expectExit(baton('n1', 'member', 'reseed', 'n3', ...NO_START), 1, 'reseed n3 again');
    expect(await listVoters('n1')).toEqual(['n1,n2', 'n1,n2']);
    for (const key of KEYS) rmSync(site.file('n3', key));
    await expectExit(repair('n2', 'member', 'reseed', 'n3'), 0);

    const gate = join(site.folder, 'gate');
    const start = `--start-command=timeout 60 sh -c 'until [ -e ${gate} ]; do sleep 0.1; done'; ${site.commands.startCommand}`;
    const first = baton('n3', 'member', 'reseed', 'n3', '--yes', start);
    await expect.poll(() => listVoters('n1'), SOON).toEqual(['n1,n2', 'n1,n2']);
    await expectExit(repair('n1', 'member', 'reseed', 'n3'), 3, 'baton member reseed on n3 is running');
    writeFileSync(gate, '');
    await expectExit(first, 0);
    expect([await listVoters('n1'), (await status('n1')).problems]).toEqual([ALL, []]);
  });
});

describe('baton salvage', () => {
  test('takes the freshest of two survivors, is repeated after kills, and outranks the old majority that returns', async () => {
    const { site, repair, baton, status, powerOff, powerOn, listSwitches, listVoters, listKept } =
      await siteForTest({ members: 5 });
    await expectExit(repair('n4', 'salvage', '--accept-data-loss'), 3, '[has-majority]');
    await site.stop('n4');
    await site.ctl('nb', 'ls-add', 'late');
    await expect.poll(() => readFileSync(site.file('n5', 'nb'), 'utf8')).toContain('"late"');
    await powerOff('n1', 'n2', 'n3');
    const down = `--down=${['n1', 'n2', 'n3'].map(site.address).join()}`;
    await expectExit(repair('n4', 'salvage'), 3, 'nb from n5');
    await expectExit(repair('n4', 'salvage', 'n4'), 3, 'which n5 holds');
    await expectExit(repair('n4', 'salvage', '--accept-data-loss'), 3, '[majority-unknown]');
    expect([listKept('n4'), listKept('n5')]).toEqual([[], []]);

    const salvage = ['salvage', '--accept-data-loss', down, ...NO_START];
    for (const step of ['Founding', 'Replacing the files']) await killAt(baton('n4', ...salvage), step);
    await expectExit(baton('n4', ...salvage), 1, 'the new files are in place');
    await expectExit(repair('n5', 'salvage', '--accept-data-loss', down), 0);
    await site.ctl('nb', 'ls-add', 'salvaged');

    await powerOn('n1', 'n2', 'n3');
    await site.awaitConnected('n1');
    for (const node of ['n1', 'n5']) {
      const foreign = (await status(node)).problems.filter(({ code }) => code === 'two-clusters');
      expect(new Set(foreign.map((each) => each.node)).size).toBe(3);
      expect(await listVoters(node)).toEqual(['n4,n5', 'n4,n5']);
    }
    for (const node of ['n1', 'n2', 'n3'])
      await expectExit(repair('n5', 'member', 'reseed', site.address(node)), 0);
    expect(await listSwitches()).toEqual(['late', 'salvaged']);
    await expectExit(baton('n2', 'status'), 0);
  });
});
