import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { chooseReleases, deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { readRelease } from '../../orchestrator/lab/release';
import {
  breakNode,
  countRuns,
  EXAMPLES,
  expectChanged,
  expectFailure,
  hostOf,
  IS_UP_TO_DATE,
  mendNode,
  offerRelease,
  openSite,
  readConfiguration,
  type Site,
  UPDATE_TASKS,
} from '../cluster/ansible';
import {
  backupsOf,
  converged,
  deploy,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  servingWithout,
  sh,
  status,
  formatPause,
} from '../cluster/steps';
import { hasReleases, releaseFolder } from '../shared-data';

const ROOT = join(import.meta.dirname, '../..');

const onAll = (lab: Lab, line: string) => Promise.all(lab.nodes.map((node) => sh(lab, node, line)));
const updateWith = (site: Site, variables, options = '') =>
  site.play(`baton.ha.rolling_update ${options}`, { baton_update_tasks: 'tasks.yml', ...variables });

async function expectFinished(lab: Lab, release) {
  await expectRelease(lab, release);
  expect(await status(lab)).toMatchObject({ health: 'healthy', update: { state: 'finished' } });
}

async function openCluster(options = {}) {
  const lab = await labForTest(options);
  const [site, before] = await Promise.all([openSite(lab), deploy(lab)]);
  site.write('tasks.yml', UPDATE_TASKS);
  return { lab, site, master: before.master, backups: backupsOf(before) };
}

describe.skipIf(!hasReleases)('23.06.0 to 23.09.0 (needs ../shared)', () => {
  test.for([
    ['first', { baton_update_order: 'inventory', baton_update_id: '23.09.0' }],
    ['last', { baton_update_unless: IS_UP_TO_DATE }],
  ] as const)(
    'master %s, with check mode before it and a second run after it',
    async ([place, variables]) => {
      const { lab, site, master, backups } = await openCluster({ schemas: releaseFolder('23.06.0') });
      const to = readRelease(releaseFolder('23.09.0'));
      site.listHosts([master, ...backups]);
      await offerRelease(lab, 'next', to);
      const ledger = await ledgerForTest(lab);

      const untouched = await readConfiguration(lab);
      await expectChanged(updateWith(site, variables, '--check'), lab.nodes);
      expect(await readConfiguration(lab)).toBe(untouched);
      expect(await countRuns(lab, lab.nodes)).toEqual([0, 0, 0]);

      const output = await expectChanged(updateWith(site, variables), lab.nodes);
      const order = output.match(/(?<=TASK \[.*Update OVN\].*\nchanged: \[db-)n\d/g);
      expect(order).toEqual(place === 'first' ? [master, ...backups] : [...backups, master]);
      await expectFinished(lab, to);
      const { acknowledged, lost, ...report } = await expectNothingLost(ledger);
      console.log(`master ${place}: ${acknowledged} acknowledged, ${lost} lost, ${formatPause(report)}`);

      const updated = await readConfiguration(lab);
      await expectChanged(updateWith(site, variables), []);
      expect(await readConfiguration(lab)).toBe(updated);
      expect(await countRuns(lab, lab.nodes)).toEqual([1, 1, 1]);
      await expectNoFailedAction(lab);
    },
  );
});

test("the page's ways to update each work, and change nothing the second time", async () => {
  const { lab, site } = await openCluster();
  expect(Object.keys(EXAMPLES)).toEqual(['update-ovn.yml', 'update-ovn-host.yml', 'site.yml', 'ovn-dbs.yml']);
  for (const [name, text] of Object.entries<string>(EXAMPLES)) site.write(name, text);
  site.write('update-tasks.yml', parse(EXAMPLES['ovn-dbs.yml']).update_tasks);
  const steps = {
    'ansible.builtin.include_tasks': 'update-tasks.yml',
    loop: [0, 1, 2, 3, 4, 5],
    loop_control: { loop_var: 'step' },
  };
  site.write('steps.yml', [{ hosts: 'ovn_dbs', become: true, serial: 1, tasks: [steps] }]);
  const ways = ['ansible-playbook site.yml', 'ansible-playbook steps.yml -e ovn_release=third'];
  const ledger = await ledgerForTest(lab);

  let release = chooseReleases({}).from;
  for (const [index, way] of ways.entries()) {
    release = deriveRelease(release);
    await offerRelease(lab, `release-${index}`, release);
    await expectChanged(site.run(way), lab.nodes);
    await expectFinished(lab, release);
    await expectChanged(site.run(way), []);
    expect(await countRuns(lab, lab.nodes)).toEqual([1, 1, 1]);
  }
  await expectNothingLost(ledger);
});

test('nodes that need no update are passed over, a failed handler keeps its node out, and the update still finishes', async () => {
  const { lab, site, master, backups } = await openCluster();
  const [early, middle] = backups as [string, string];
  const { to } = chooseReleases({});
  await offerRelease(lab, 'next', to);
  await sh(lab, early, 'update-ovn');
  const ledger = await ledgerForTest(lab);
  const play = {
    hosts: 'ovn_dbs',
    become: true,
    serial: 1,
    vars: { baton_update_needed: `{{ inventory_hostname != '${hostOf(early)}' }}` },
    roles: ['baton.ha.update'],
    handlers: UPDATE_TASKS,
  };
  site.write('site.yml', [play]);
  site.write('notify.yml', [{ 'ansible.builtin.command': 'true', notify: 'Update OVN' }]);
  site.listHosts([early, middle, master]);

  await breakNode(lab, middle);
  await expectFailure(site.play('site.yml', { baton_update_tasks: 'notify.yml' }), 'The node stays out');
  expect(await servingWithout(lab, middle)).toMatchObject({ master });
  await mendNode(lab, middle);

  // The node that is out goes first, though the inventory begins with one that would wait for it.
  site.listHosts([master, middle, early]);
  const variables = { baton_update_order: 'inventory', baton_update_unless: IS_UP_TO_DATE };
  await expectChanged(updateWith(site, variables), [middle, master]);
  await expectFinished(lab, to);
  expect(await countRuns(lab, [early, middle, master])).toEqual([1, 2, 1]);

  // Here no update is under way until the last host's turn.
  site.listHosts([early, middle, master]);
  const onlyLast = { baton_update_needed: `{{ inventory_hostname == '${hostOf(master)}' }}` };
  await expectChanged(site.play('site.yml', { baton_update_tasks: 'tasks.yml', ...onlyLast }), [master]);
  await expectFinished(lab, to);
  expect(await countRuns(lab, [early, middle, master])).toEqual([1, 2, 2]);
  await expectNothingLost(ledger);

  // Not the old master, which that update has done, and which would stay so if a hook reopened it.
  const away = backupsOf(await status(lab)).find((node) => node !== master);
  await lab.stopCluster(away!);
  await servingWithout(lab, away);
  const without = { baton_update_defer: [away], baton_update_hold: '5m', baton_allow_no_backup: true };
  await expectChanged(updateWith(site, without, `--limit ${hostOf(master)}`), [master]);
  expect((await status(lab)).update?.nodes).toContainEqual(
    expect.objectContaining({ node: away, state: 'pending' }),
  );
});

test('on two nodes, mistakes are refused with nothing changed, and hosts that run freely take turns', async () => {
  const { lab, site } = await openCluster({ nodes: 2 });
  const { to } = chooseReleases({});
  await offerRelease(lab, 'next', to);
  const ledger = await ledgerForTest(lab);
  const vars = { baton_update_tasks: 'tasks.yml', baton_allow_no_backup: true };
  const play = { hosts: 'ovn_dbs', become: true, vars, roles: ['baton.ha.update'] };
  site.write('lockstep.yml', [play]);
  site.write('free.yml', [{ ...play, strategy: 'free' }]);

  const untouched = await readConfiguration(lab);
  expect(await expectFailure(site.play('lockstep.yml'), 'this play needs')).toEqual([]);
  for (const [variables, text] of [
    [{}, '--allow-no-backup'],
    [{ baton_update_tasks: 'missing.yml' }, 'there is no such file'],
    [{ baton_update_order: 'random' }, 'baton or inventory'],
    [{ baton_update_unless: 'no-such-check' }, 'not found'],
    [{ baton_update_needed: 'perhaps' }, 'unable to convert to bool'],
    [{ baton_update_timeout: '--help' }, /invalid|duration/],
    [{ baton_resource: '$(id)' }, '$(id)'],
  ] as const) {
    expect(await expectFailure(updateWith(site, variables), text)).toEqual([]);
  }
  expect(await readConfiguration(lab)).toBe(untouched);

  await expectChanged(site.play('free.yml', { baton_update_strategy_is_free: true }), lab.nodes);
  await expectFinished(lab, to);
  await expectNothingLost(ledger);
});

describe('installing', () => {
  let packages: string;
  const packageFile = (name: RegExp) =>
    join(
      packages,
      readdirSync(packages).find((file) => name.test(file))!,
    );

  beforeAll(async () => {
    packages = mkdtempSync(join(tmpdir(), 'baton-test-'));
    await execa(process.execPath, ['scripts/package.mjs', '--out', packages, 'executable'], {
      cwd: ROOT,
    });
    await execa('npm', ['pack', '--pack-destination', packages], { cwd: ROOT });
  });
  afterAll(() => rmSync(packages, { recursive: true }));

  test('the executable and the tarball replace Baton under a running cluster', async () => {
    const { lab, site, master } = await openCluster();
    site.copy(packageFile(/^baton$/));
    site.copy(packageFile(/\.tgz$/), 'baton-ha.tgz');
    await sh(lab, 'n2', 'rm /usr/local/bin/baton');
    await sh(lab, 'hub', 'scp /root/site/baton n3:/var/tmp/baton');
    const variables = {
      baton_package: "{{ {'n1': 'baton', 'n2': 'baton-ha.tgz', 'n3': '/var/tmp/baton'}[ansible_host] }}",
      baton_package_on_node: "{{ ansible_host == 'n3' }}",
      // A plain node has no systemd.
      baton_mask_units: [],
    };
    const listServers = () => onAll(lab, 'cat /run/ovn/ovn?b_db.pid');
    const servers = await listServers();

    await expectChanged(site.play('baton.ha.install --check', variables), lab.nodes);
    await expectChanged(site.play('baton.ha.install', variables), lab.nodes);
    const paths = await onAll(lab, 'realpath "$(command -v baton)"');
    expect(paths).toEqual([
      '/usr/local/bin/baton',
      expect.stringContaining('node_modules/baton-ha'),
      '/usr/local/bin/baton',
    ]);

    const wrong = { baton_package: 'tasks.yml' };
    expect(await expectFailure(site.play('baton.ha.install', wrong), /validate|Exec format/)).toEqual([]);
    await expectChanged(site.play('baton.ha.install', variables), []);
    expect(await converged(lab)).toMatchObject({ master });
    expect(await listServers()).toEqual(servers);
    await expectNoFailedAction(lab);
  });
});
