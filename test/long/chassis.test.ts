import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { readRelease } from '../../orchestrator/lab/release';
import { findSchemaFolder, HOST_SYSTEM } from '../../orchestrator/lab/system';
import {
  awaitChassis,
  ctl,
  listChassis,
  plugPort,
  readPins,
  setPin,
  startPing,
  UPDATE_CHASSIS,
} from '../cluster/chassis';
import { EXAMPLES, expectFailure, offerRelease, openSite, UPDATE_TASKS } from '../cluster/ansible';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  converged,
  deploy,
  eventually,
  expectNothingLost,
  expectRelease,
  formatPause,
  labForTest,
  ledgerForTest,
  sh,
  status,
} from '../cluster/steps';
import { baton, expectExit, signalAt } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';
import { DEBIAN_13, hasDebian13, hostIsDebian12 } from './systems';

const BACKENDS = ['pacemaker', 'raft'] as const;
const PINNED = 'ovn-match-northd-version=true';
const hasBoth = hasDebian13 && hostIsDebian12;

async function deployed(backend: (typeof BACKENDS)[number], options: object) {
  const lab = await labForTest({ raft: backend === 'raft', system: HOST_SYSTEM, ...options });
  await (lab.raft ? converged(lab) : deploy(lab));
  expect((await awaitChassis(lab)).chassis.map(({ caughtUp }) => caughtUp)).toEqual(
    lab.chassis.map(() => true),
  );
  return lab;
}

const provide = (lab: Lab, machine: string, name: string, text: string) =>
  writeFileSync(lab.diskPath(machine, `/usr/local/sbin/${name}`), `#!/bin/sh\n${text}\n`, { mode: 0o755 });

const listEvents = (said: string) =>
  said
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));

const outline = (said: string) =>
  listEvents(said)
    .filter(({ event }) => ['keep-out', 'pin-chassis', 'chassis-batch', 'restore-chassis'].includes(event))
    .map(({ event, hosts }) => hosts?.join('+') ?? event);

const readRuns = (lab: Lab, hosts: string[]) =>
  Promise.all(
    hosts.map(async (host) => Number(await sh(lab, host, 'cat /var/tmp/runs 2>/dev/null | wc -l'))),
  );

test.skipIf(!hasBoth).each(BACKENDS)(
  'on %s, central and chassis go from OVN 23.03 to 25.03 under a ping (needs a Debian 12 host, and scripts/debian-system.mjs)',
  async (backend) => {
    const lab = await deployed(backend, { chassis: 2, nextSystem: DEBIAN_13 });
    await plugPort(lab, 'hv1', 1);
    await plugPort(lab, 'hv2', 2);
    await setPin(lab, 'hv2', 'false');
    const old = { atLeast: '22.09', olderThan: '23.09', caughtUp: true };
    expect((await listChassis(lab)).chassis).toMatchObject([old, old]);

    // Central first, with nothing pinned, would break them.
    lab.stageRelease('next', findSchemaFolder(DEBIAN_13));
    const dryRun = baton(lab, 'n1', 'update --dry-run --schemas /run/baton-lab/releases/next');
    await expectExit(
      dryRun,
      3,
      'ovn-controllers last',
      'break the chassis chassis-hv1 on hv1, chassis-hv2',
      '[chassis-behind]',
    );

    const ledger = await ledgerForTest(lab);
    const endPing = startPing(lab, 2);
    const commands = ['--run', lab.switchTo('next'), '--chassis-run', UPDATE_CHASSIS];
    const update = baton(lab, 'hub', 'update --via n1 --reboot --sync-timeout 60s --json --yes', ...commands);
    const said = await expectExit(update, 0);
    const { sent, lost } = await endPing();
    expect(outline(said)).toEqual(['keep-out', 'pin-chassis', 'keep-out', 'keep-out', 'hv1', 'hv2']);

    await expectRelease(lab, readRelease(findSchemaFolder(DEBIAN_13)));
    const { northd, chassis } = await listChassis(lab, 'hv1 hv2');
    expect(northd).toMatch(/^25\.03\./);
    expect(chassis).toMatchObject(Array(2).fill({ atLeast: '25.03', caughtUp: true }));
    expect(await sh(lab, 'hv2', 'ovs-appctl version')).toContain(' 3.5.');
    expect(await readPins(lab)).toEqual(['', 'ovn-match-northd-version=false']);
    await plugPort(lab, 'hv2', 3);
    const { acknowledged, ...report } = await expectNothingLost(ledger);
    console.log(
      `${backend}: ${acknowledged} writes acknowledged, none lost, ${formatPause(report)}; ${lost} of ${sent} pings lost`,
    );
    // Packets are lost only while ovs-vswitchd itself restarts, on either end.
    expect(lost).toBeLessThan(sent / 4);
  },
);

test.each(BACKENDS)(
  'on %s, a run outlasts a dead chassis, a canary that fails and a kill',
  async (backend) => {
    const lab = await deployed(backend, { chassis: 5 });
    const release = deriveRelease(readRelease(findSchemaFolder(HOST_SYSTEM)));
    const gateways =
      'lrp-set-gateway-chassis uplink chassis-hv1 2 -- lrp-set-gateway-chassis uplink chassis-hv3 1';
    await ctl(
      lab,
      'nb',
      `--wait=sb lr-add edge -- lrp-add edge uplink 02:00:00:00:02:01 203.0.113.254/24 -- ${gateways}`,
    );
    await setPin(lab, 'hv3', 'true');
    await lab.powerOff('hv5');

    const command = 'echo >>/var/tmp/runs; [ ! -e /var/tmp/broken ] && sleep 1 && baton-lab-chassis restart';
    const commands = ['--run', lab.stageRelease('next', release), '--chassis-run', command];
    const update = (line: string) =>
      baton(lab, 'n1', `update --json --yes --sync-timeout 40s ${line}`.trim(), ...commands);
    await expectExit(update(''), 3, 'hv5: ', '[no-login]');

    // The canary is no gateway.
    await sh(lab, 'hv2', ': >/var/tmp/broken');
    const failed = await expectExit(
      update('--exclude-chassis hv5'),
      1,
      'the chassis command failed on hv2',
      '[chassis-failed]',
    );
    expect(outline(failed)).toEqual(['keep-out', 'hv2']);
    expect((await status(lab)).update).toMatchObject({ state: 'stopped', schemaMoved: false });

    await sh(lab, 'hv2', 'rm /var/tmp/broken');
    const resume = ['update', '--resume', '--json', '--yes'];
    const killed = await signalAt(lab, 'n2', resume, 'KILL', '"hosts":["hv3","hv4"]');
    expect(outline(killed.stdout)).toEqual(['hv2', 'hv1', 'hv3+hv4']);

    const resumed = await expectExit(
      baton(lab, 'n3', resume.join(' ')),
      4,
      'chassis-hv5 on hv5 does not follow',
    );
    expect(outline(resumed)).toEqual(['hv3+hv4', 'keep-out', 'keep-out', 'restore-chassis']);
    const alive = lab.chassis.slice(0, 4);
    expect((await readRuns(lab, alive)).slice(0, 2)).toEqual([1, 2]);
    expect(await readPins(lab, alive)).toEqual(['', '', PINNED, '']);

    // The operator deletes the dead one's rows. Baton never does.
    const { problems } = await status(lab);
    expect(problems).toMatchObject([{ code: 'chassis-frozen' }]);
    expect((await listChassis(lab, '--timeout 3s')).chassis.map(({ caughtUp }) => caughtUp)).toEqual([
      true,
      true,
      true,
      true,
      false,
    ]);
    await ctl(lab, 'sb', 'chassis-del chassis-hv5');
    await expectRelease(lab, release);
    expect(await status(lab)).toMatchObject({ health: 'healthy', chassis: { 'caught-up': 4 } });
  },
);

test("the guide's commands update the whole deployment, and an abort takes Baton's pins back", async () => {
  const lab = await deployed('pacemaker', { chassis: 2 });
  const release = deriveRelease(readRelease(findSchemaFolder(HOST_SYSTEM)));
  for (const node of lab.nodes) provide(lab, node, 'update-ovn', lab.stageRelease('next', release));
  for (const host of lab.chassis)
    provide(lab, host, 'update-ovn-host', `echo >>/var/tmp/runs; ${UPDATE_CHASSIS}`);
  await runBlocks(lab, blocksOf('update.md', 'The whole deployment'));
  await expectRelease(lab, release);
  expect(await readRuns(lab, lab.chassis)).toEqual([1, 1]);
  await runBlocks(lab, blocksOf('chassis.md'));

  if (!hasBoth) return;
  lab.stageRelease('far', findSchemaFolder(DEBIAN_13));
  const line =
    'update --yes --no-snapshot --schemas /run/baton-lab/releases/far --run false --chassis-run true';
  await expectExit(baton(lab, 'n1', line), 1, '[command-failed]');
  expect(await readPins(lab)).toEqual(Array(2).fill(`baton-own-ovn-match-northd-version=unset ${PINNED}`));
  await expectExit(baton(lab, 'n2', 'update --abort --yes'), 0, "Baton's pins");
  expect(await readPins(lab)).toEqual(['', '']);
});

test.skipIf(!hasBoth).each(BACKENDS)(
  'on %s, Ansible pins the chassis across a jump, stops at a canary that fails, and finishes when run again',
  async (backend) => {
    const lab = await deployed(backend, { chassis: 3, nextSystem: DEBIAN_13 });
    const site = await openSite(lab);
    await offerRelease(lab, 'next', readRelease(findSchemaFolder(DEBIAN_13)));
    site.write('update-ovn.yml', UPDATE_TASKS);
    site.write('update-ovn-host.yml', EXAMPLES['update-ovn-host.yml']);
    for (const host of lab.chassis) provide(lab, host, 'update-ovn-host', 'echo >>/var/tmp/runs');
    await setPin(lab, 'hv2', 'false');
    const variables = {
      baton_update_tasks: 'update-ovn.yml',
      baton_chassis_tasks: 'update-ovn-host.yml',
      baton_update_id: 'next',
      baton_no_snapshot: true,
      baton_sync_timeout: '40s',
    };
    const play = () => site.play('baton.ha.update_deployment', variables);

    await expectFailure(play(), 'ovn-controller 23.03 is running, which is older than 25.03');
    expect(await readRuns(lab, [...lab.nodes, ...lab.chassis])).toEqual([1, 1, 1, 1, 0, 0]);
    for (const pins of await readPins(lab)) expect(pins).toContain(` ${PINNED}`);

    for (const host of lab.chassis) provide(lab, host, 'update-ovn-host', UPDATE_CHASSIS);
    const { exitCode, output } = await play();
    expect(exitCode, output).toBe(0);
    expect(output.match(/^PLAY \[Update the chassis, a batch.*\n\nTASK/gm)).toHaveLength(2);
    expect(await readRuns(lab, lab.nodes)).toEqual([1, 1, 1]);
    expect(await readPins(lab)).toEqual(['', 'ovn-match-northd-version=false', '']);
    expect((await listChassis(lab)).chassis).toMatchObject(
      Array(3).fill({ atLeast: '25.03', caughtUp: true }),
    );
  },
);

test.skipIf(!hasReleases)(
  'the hooks refuse to go past an old chassis, and a pinned one is reported once northd has changed',
  async () => {
    const lab = await deployed('pacemaker', { chassis: 3 });
    const { master } = await converged(lab);
    const [first, ...others] = [...lab.nodes.filter((node) => node !== master), master];
    // northd is the same program under the next number, as after a point release.
    const pointRelease = `sed -i 's/23\\.03\\.[0-9]/23.03.9/g' /usr/bin/ovn-northd`;
    const install = `${lab.stageRelease('next', releaseFolder('24.03.0'))}; ${pointRelease}`;
    await setPin(lab, 'hv2', 'true');
    const plan = baton(lab, 'n1', 'update --dry-run');
    await expectExit(plan, 0, 'cannot tell yet', 'If they are pinned, these freeze', 'chassis-hv2 on hv2');

    await sh(lab, first, `baton hook before-update --no-snapshot; ${install}; baton hook after-update`);
    const refusal = 'break the chassis chassis-hv1 on hv1, chassis-hv3 on hv3, whose';
    await expectExit(baton(lab, others[0], 'hook before-update'), 3, refusal, '[chassis-behind]');
    await sh(lab, 'hv3', 'baton-lab-chassis stop');
    for (const node of others)
      await sh(
        lab,
        node,
        `baton hook before-update --exclude-chassis hv1,hv3; ${install}; baton hook after-update`,
      );

    const { health, problems, chassis } = await status(lab);
    expect({ health, chassis }).toMatchObject({
      health: 'degraded',
      chassis: { 'caught-up': 1, frozen: 1, gone: 1 },
    });
    expect(problems).toMatchObject([
      { code: 'chassis-frozen', why: expect.stringMatching(/chassis-hv2 .* probably pinned .*23\.03\.9/) },
      { code: 'chassis-frozen', why: expect.stringMatching(/chassis-hv3 .* not connected/) },
    ]);
    await setPin(lab, 'hv2', 'false');
    await sh(lab, first, problems[1]!.mend);
    await eventually(
      async () => expect(await status(lab)).toMatchObject({ health: 'healthy', chassis: { 'caught-up': 2 } }),
      15_000,
    );
  },
);

test.skipIf(!hasReleases)(
  "a rollback takes Baton's pins back, and a schema upgrade refuses to go past an old chassis",
  async () => {
    const lab = await deployed('raft', { chassis: 1 });
    const install = lab.stageRelease('far', releaseFolder('25.03.0'));
    const line =
      'update --yes --no-snapshot --schemas /run/baton-lab/releases/far --run false --chassis-run true';
    await expectExit(baton(lab, 'n1', line), 1, '[command-failed]');
    expect(await readPins(lab)).toEqual([`baton-own-ovn-match-northd-version=unset ${PINNED}`]);
    await expectExit(baton(lab, 'n2', 'rollback --yes --no-snapshot --run true'), 0);
    expect(await readPins(lab)).toEqual(['']);

    for (const node of lab.nodes) await sh(lab, node, install);
    await expectExit(baton(lab, 'n1', 'schema upgrade --yes'), 3, 'chassis-hv1 on hv1', '[chassis-behind]');
  },
);
