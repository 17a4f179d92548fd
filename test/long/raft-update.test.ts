import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { chooseReleases, deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { RELEASES } from '../../orchestrator/lab/layout';
import { readRelease } from '../../orchestrator/lab/release';
import { findSchemaFolder, HOST_SYSTEM } from '../../orchestrator/lab/system';
import { LARGE_RAFT, useDefaultTimer } from '../bench/flows';
import { expectChanged, offerRelease, openSite, UPDATE_TASKS } from '../cluster/ansible';
import { expectLive, expectNothingLeft, listFields, stagePackage, stillOn } from '../cluster/raft-updating';
import {
  converged,
  eventually,
  expectNothingLost,
  formatPause,
  labForTest,
  ledgerForTest,
  sh,
} from '../cluster/steps';
import { baton, expectExit, signalAt } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';
import { DEBIAN_13, hasDebian13, hostIsDebian12 } from './systems';

const { from, to } = chooseReleases({});

const ctl = (lab: Lab, key: 'nb' | 'sb', line: string) =>
  sh(lab, 'hub', `ovn-${key}ctl ${lab.keyOptions.join(' ')} --db=${lab.remote(key)} --timeout=20 ${line}`);

async function finish(lab: Lab, ledger, release, timer?: number) {
  await expectLive(lab, release);
  await expectNothingLeft(lab, timer);
  await converged(lab, 20_000);
  const report = await expectNothingLost(ledger);
  console.log(`${report.acknowledged} acknowledged, ${report.lost} lost, ${formatPause(report)}`);
}

describe.skipIf(!hasReleases)("OVN's real schemas (needs ../shared)", () => {
  async function labBetween(first: string, second: string, options = {}) {
    const lab = await labForTest({ raft: true, schemas: releaseFolder(first), ...options });
    const [last, next] = [readRelease(releaseFolder(first)), readRelease(releaseFolder(second))];
    const update = (line = '') =>
      baton(
        lab,
        'n2',
        `update --yes --json ${line}--health-command`,
        stillOn(last),
        '--run',
        stagePackage(lab, 'next', next),
      );
    return { lab, last, next, update, ledger: await ledgerForTest(lab) };
  }

  test('22.03.0 to 24.03.0, and a rollback that drops data only when told to', async () => {
    const { lab, last, next, update, ledger } = await labBetween('22.03.0', '24.03.0');
    const said = await expectExit(update(), 0);
    expect(listFields(said, 'convert', 'key').sort()).toEqual(['nb', 'sb']);
    await expectLive(lab, next);
    await expectNothingLeft(lab);

    await ctl(lab, 'nb', 'create Chassis_Template_Var chassis=only-in-24.03');
    const back = stagePackage(lab, 'last', last);
    await expectExit(
      baton(lab, 'n3', 'rollback --yes --run', back),
      1,
      '[loss-not-accepted]',
      'Chassis_Template_Var',
    );
    await expectLive(lab, next);
    await expectExit(baton(lab, 'n1', 'rollback --resume --yes --accept-data-loss'), 0);
    await finish(lab, ledger, last);
  });

  test('23.06.4 to 23.09.0, where the version goes down, over TLS', async () => {
    const { lab, next, update, ledger } = await labBetween('23.06.4', '23.09.0', { tls: true });
    await expectExit(update(), 0);
    await finish(lab, ledger, next);
  });

  test('an stt tunnel stops 25.03.0 to 25.09.0 on five members, until it is gone', async () => {
    const { lab, last, next, update, ledger } = await labBetween('25.03.0', '25.09.0', { nodes: 5 });
    await ctl(lab, 'sb', 'chassis-add compute-7 stt 192.0.2.7');
    const row = 'chassis_name="compute-7" type="stt"';
    await expectExit(update(`--schemas ${RELEASES}/next `), 3, row);
    await expectNothingLeft(lab);
    await expectExit(update(), 1, row, '[conversion-blocked]');
    await expectLive(lab, last);

    await ctl(lab, 'sb', 'chassis-del compute-7');
    await expectExit(baton(lab, 'n5', 'update --resume --yes'), 0);
    await finish(lab, ledger, next);
  });
});

test('an abort from another member starts the stopped one, lowers the timer and leaves nothing', async () => {
  const lab = await labForTest({ raft: true, electionTimer: 700 });
  const ledger = await ledgerForTest(lab);
  const install = lab.stageRelease('next', to);
  const failing = baton(lab, 'n2', 'update --yes --order n1 --run', `${install}; false`);
  await expectExit(failing, 1, '[command-failed]', 'The member on n1 is stopped');

  // With another one down there is no majority, until the abort has started the first.
  await lab.stopCluster('n2');
  await expectExit(baton(lab, 'n3', 'update --resume --yes'), 3, '[no-quorum]', 'start the member on n1');
  await expectExit(baton(lab, 'n3', 'update --abort --yes'), 0, 'n1 has other schemas');
  await lab.startCluster('n2');
  await expectLive(lab, from);
  await expectNothingLeft(lab, 700);

  for (const node of ['n2', 'n3']) await sh(lab, node, install);
  await signalAt(lab, 'n1', ['schema', 'upgrade', '--yes', '--json'], 'KILL', '"event":"set-timer"');
  await expectExit(baton(lab, 'n2', 'update --abort --yes'), 0, 'the raised election timer');
  await expectLive(lab, from);
  await expectNothingLeft(lab, 700);
  await expectExit(baton(lab, 'n3', 'schema upgrade --yes'), 0, 'converted OVN_Southbound');
  await finish(lab, ledger, to, 700);
});

test('200,000 logical flows are updated and converted, with the default election timer', async () => {
  const lab = await labForTest(LARGE_RAFT);
  await useDefaultTimer(lab);
  await converged(lab);
  const ledger = await ledgerForTest(lab);
  await expectExit(baton(lab, 'n2', 'update --yes --run', stagePackage(lab, 'next', to)), 0);
  await finish(lab, ledger, to);
});

test('the hooks, all at once, and the Ansible roles', async () => {
  const lab = await labForTest({ raft: true });
  const [site, ledger] = await Promise.all([openSite(lab), ledgerForTest(lab)]);
  const steps = `baton hook before-update; ${stagePackage(lab, 'next', to)}; sleep 1; ${stillOn(from)}; baton hook after-update`;
  await Promise.all(lab.nodes.map((node) => sh(lab, node, steps)));
  await expectLive(lab, to);
  await expectNothingLeft(lab);

  const later = deriveRelease(to);
  await offerRelease(lab, 'later', later);
  site.write('tasks.yml', UPDATE_TASKS);
  await expectChanged(site.play('baton.ha.rolling_update', { baton_update_tasks: 'tasks.yml' }), lab.nodes);
  await finish(lab, ledger, later);
});

test("a site's script with a PATH of its own converts nothing, and one that goes round the hold is told of", async () => {
  const lab = await labForTest({ raft: true, northd: false });
  const ledger = await ledgerForTest(lab);
  const ovnCtl = 'export PATH=/usr/sbin:/usr/bin; . /etc/default/ovn-central; /usr/share/ovn/scripts/ovn-ctl';
  const settings = `stop-command: ${ovnCtl} stop_ovsdb\nstart-command: ${ovnCtl} start_ovsdb $OVN_CTL_OPTS\n`;
  writeFileSync(lab.diskPath('n2', '/etc/site.yaml'), settings);
  const update = (release, ...more: string[]) =>
    baton(lab, 'n2', 'update --config /etc/site.yaml --yes --no-snapshot', ...more, '--run', release);

  await expectExit(
    update(lab.stageRelease('next', to), '--pause-before-master', '--health-command', stillOn(from)),
    0,
  );
  await expectExit(baton(lab, 'n3', 'update --resume --yes'), 0, 'The start command, as it was kept');
  await expectLive(lab, to);
  await expectExit(baton(lab, 'n1', 'restart --yes'), 3, '[no-start-command]');

  const later = deriveRelease(to);
  const convert = `/usr/bin/ovsdb-client convert ${lab.remote('sb')} /usr/share/ovn/ovn-sb.ovsschema`;
  const said = await expectExit(update(`${lab.stageRelease('later', later)} && ${convert}`, '--json'), 0);
  expect(listFields(said, 'warning', 'code')).toContain('schema-moved');
  expect(listFields(said, 'done', 'message')).toEqual([
    expect.stringContaining('other than Baton has converted'),
  ]);
  await finish(lab, ledger, later);
});

test('a container whose ovn-ctl the hold cannot reach is refused', async () => {
  const lab = await labForTest({ raft: true, northd: false });
  const start = '. /etc/default/ovn-central; /usr/share/ovn/scripts/ovn-ctl start_ovsdb $OVN_CTL_OPTS';
  await lab.stopCluster('n3');
  await sh(lab, 'n3', `unshare -m sh -c 'mount -t tmpfs image /usr/local/sbin; ${start}' >/dev/null 2>&1`);
  await converged(lab, 20_000);
  await expectExit(
    baton(lab, 'n1', 'update --yes --run true --start-command', start),
    3,
    'on n3',
    '[cannot-hold]',
  );
  await expectNothingLeft(lab);
});

test.skipIf(!hasDebian13 || !hostIsDebian12)(
  "25.03's northd stands back while 23.03's schemas are live (needs a Debian 12 host, and scripts/debian-system.mjs)",
  async () => {
    const lab = await labForTest({ raft: true, system: HOST_SYSTEM, nextSystem: DEBIAN_13 });
    async function expectWired(port: string) {
      await ctl(lab, 'nb', `ls-add ${port}s -- lsp-add ${port}s ${port}`);
      const find = `--bare --columns=logical_port find Port_Binding logical_port=${port}`;
      await eventually(async () => expect(await ctl(lab, 'sb', find)).toBe(port), 20_000);
    }
    const readPaused = () =>
      Promise.all(lab.nodes.map((node) => sh(lab, node, 'ovn-appctl -t ovn-northd is-paused')));
    const update = (line: string) =>
      baton(lab, 'hub', `update --via n3 --yes ${line}`, '--run', lab.switchTo('next'));
    await expectExit(update('--reboot --sync-timeout 40s --order n1,n2,n3 --pause-before-master'), 0);
    // Whoever else wants its lock gets it.
    await sh(lab, 'n3', 'ovn-appctl -t ovn-northd pause; sleep 1; ovn-appctl -t ovn-northd resume');
    await expectWired('meanwhile');
    expect(await readPaused()).toEqual(['true', 'true', 'false']);

    await expectExit(update('--resume'), 0);
    expect(await readPaused()).toEqual(['false', 'false', 'false']);
    await expectWired('afterwards');
  },
);

test.skipIf(!hasDebian13 || !hostIsDebian12)(
  'by reboots from OVS 3.1 to 3.5, whose log of a conversion 3.1 cannot read, and back (needs a Debian 12 host, and scripts/debian-system.mjs)',
  async () => {
    // 25.03's northd writes a DHCPv6_Options row that blocks the way back.
    const lab = await labForTest({ raft: true, northd: false, system: HOST_SYSTEM, nextSystem: DEBIAN_13 });
    const ledger = await ledgerForTest(lab);
    const common = '--via n1 --reboot --yes --sync-timeout 40s';
    const run = ['--run', lab.switchTo('next')];
    // The founder goes first, since its ovn-ctl is the one that would convert at the boot.
    await expectExit(
      baton(lab, 'hub', `update ${common} --order n1 --health-command`, stillOn(from), ...run),
      0,
      'OVS 3.1.0 -> 3.5',
    );
    await expectLive(lab, readRelease(findSchemaFolder(DEBIAN_13)));
    await expectNothingLeft(lab);

    const back = baton(lab, 'hub', `rollback ${common} --accept-data-loss --run`, lab.switchTo('first'));
    await expectExit(back, 0, '-> 3.1.0');
    await finish(lab, ledger, from);
  },
);
