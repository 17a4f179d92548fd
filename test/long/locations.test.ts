import { copyFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, OPERATOR } from '../../orchestrator/lab/layout';
import { joinWords } from '../../orchestrator/core/decide/shell-words';
import { LocationList } from '../../schemas/location';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  labForTest,
  RESOURCE,
  servingWithout,
  sh,
  status,
} from '../cluster/steps';
import { nbctl } from '../cluster/updating';
import { formatCredentials, IDENTITIES, KEYS, WEED, WEED_ENVIRONMENT, weedArguments } from '../seaweed';

const snapshot = (lab: Lab, machine: string, ...words: string[]) =>
  lab.exec(machine, ['baton', 'snapshot', ...words], { reject: false });

async function json(lab: Lab, machine: string, ...words: string[]) {
  return JSON.parse((await lab.exec(machine, ['baton', 'snapshot', ...words, '--json'])).stdout);
}

async function standing(lab: Lab, node: string, name: string) {
  const { locations } = LocationList.parse(await json(lab, node, 'location', 'list'));
  return locations.find((each) => each.name === name)!;
}

const phasesOf = ({ nodes }) => Object.fromEntries(nodes.map(({ node, phase }) => [node, phase]));
const readVersion = (lab: Lab) =>
  sh(lab, 'n1', `cibadmin --query | head -1 | grep -oE ' (epoch|num_updates)="[0-9]+"'`);

test('a directory is judged on each node, keeps two copies, and keeps what it can without ssh', async () => {
  const lab = await labForTest();
  const state = await deploy(lab);
  const [{ master }, [near, far]] = [state, backupsOf(state) as [string, string]];
  expect(state.locations).toEqual({ Available: 0, Unavailable: 0, Unverified: 1 });

  // With no set-up, from the master.
  expect(await json(lab, master, 'create', 'first')).toMatchObject({ places: [near, far], warnings: [] });
  const folder = `/var/lib/baton/snapshots/${RESOURCE}`;
  expect(await sh(lab, far, `find ${folder} -perm /077 -o ! -user root; ls -A ${folder}`)).toBe('first');
  expect((await status(lab)).locations).toEqual({ Available: 1, Unavailable: 0, Unverified: 0 });

  // From outside, with one node's disk full.
  const outside = ['--via', `${OPERATOR}@${near}`, '--sudo'];
  await sh(
    lab,
    near,
    'mkdir /var/disk; mount -t tmpfs -o size=64k,mode=700 tmpfs /var/disk; cat /dev/zero >/var/disk/x || :',
  );
  const added = await json(lab, HUB, 'location', 'add', 'disk', '--path', '/var/disk', ...outside);
  expect(phasesOf(added)).toEqual({ [master]: 'Available', [near]: 'Unavailable', [far]: 'Available' });
  expect(added).toMatchObject({
    phase: 'Available',
    reason: expect.stringContaining('No space left on device'),
  });
  expect(await standing(lab, far, 'disk')).toEqual(added);
  expect((await json(lab, near, 'create', '--location', 'disk')).places.sort()).toEqual([master, far].sort());
  expect(await json(lab, HUB, 'verify', 'first', ...outside)).toMatchObject({ good: true });
  expect(await status(lab)).toMatchObject({
    health: 'healthy',
    notes: [{ code: 'location-unavailable', node: near }],
  });

  // Refused up front, with nothing written to the CIB.
  await json(lab, near, 'location', 'set', 'disk', '--path', '/var/unmounted/disk', '--default');
  const version = await readVersion(lab);
  const refused = { exitCode: 3, stderr: expect.stringContaining('[location-unavailable]') };
  expect(await snapshot(lab, near, 'create')).toMatchObject(refused);
  expect(await readVersion(lab)).toBe(version);
  expect(
    await lab.exec(near, ['baton', 'update', '--run', 'touch /run/ran', '--yes'], { reject: false }),
  ).toMatchObject(refused);

  // A broken location holds up neither a failover nor a start, and a node that joins writes no verdict to the CIB.
  await lab.stopCluster(master);
  await servingWithout(lab, master);
  expect(await standing(lab, near, 'disk')).toMatchObject({
    phase: 'Unavailable',
    reason: expect.stringContaining(`${master}: it is offline`),
  });
  await lab.startCluster(master);
  await converged(lab);
  expect(phasesOf(await standing(lab, master, 'local'))).toEqual({
    [master]: 'Unverified',
    [near]: 'Available',
    [far]: 'Available',
  });
  expect(await sh(lab, master, 'cibadmin --query')).not.toContain('baton-location-');

  for (const node of [master, far]) await sh(lab, node, 'systemctl stop ssh');
  expect(await json(lab, near, 'create', 'alone', '--location', 'local')).toMatchObject({
    places: [near],
    warnings: [{ why: expect.stringMatching(`kept on ${near} only.*cannot log in over ssh`) }],
  });
  expect(phasesOf(await standing(lab, far, 'local'))).toEqual({
    [master]: 'Unverified',
    [near]: 'Available',
    [far]: 'Unverified',
  });
});

describe.skipIf(!WEED)('S3 (needs weed on PATH)', () => {
  const PERIOD = 10_000;
  const FILE = '/etc/s3-credentials';

  /** Only its S3 port is on the lab's network. */
  async function placeSeaweed(lab: Lab) {
    const folder = '/var/weed';
    await lab.exec(HUB, ['sh', '-ec', `mkdir ${folder}; cat >${folder}/identities.json`], {
      input: IDENTITIES,
    });
    copyFileSync(WEED, `${lab.locate(HUB)}/root${folder}/weed`);
    const ports = Array.from({ length: 8 }, (_, index) => 8333 + index);
    const words = [`${folder}/weed`, ...weedArguments(folder, ports), `-s3.ip.bind=${lab.address(HUB)}`];
    const line = `cd ${folder}; setsid ${joinWords(words)} >>log 2>&1 </dev/null & echo $! >pid`;
    const endpoint = `http://${lab.address(HUB)}:${ports[0]}`;
    const ask = (script: string) => lab.exec(HUB, ['node', '-e', script]);
    return {
      endpoint,
      async start() {
        await lab.exec(HUB, ['sh', '-ec', line], { env: WEED_ENVIRONMENT });
        await eventually(() => ask(`fetch('${endpoint}')`));
      },
      stop: () => sh(lab, HUB, `kill -KILL "$(cat ${folder}/pid)"`),
      /** A folder of SeaweedFS's filer is a bucket. */
      makeBucket: () => ask(`fetch('http://127.0.0.1:${ports[6]}/buckets/ovn/', { method: 'POST' })`),
    };
  }

  test('a bucket takes snapshots and gives them back, and its phase follows its server within one period', async () => {
    const lab = await labForTest();
    const weed = await placeSeaweed(lab);
    await weed.start();
    await deploy(lab, '--controller');
    await weed.makeBucket();
    for (const node of lab.nodes)
      await lab.exec(node, ['sh', '-ec', `umask 077; cat >${FILE}`], { input: formatCredentials() });
    const place = ['--endpoint', weed.endpoint, '--bucket', 'ovn', '--credentials-file', FILE];
    const add = (name: string, frequency: string) =>
      json(
        lab,
        HUB,
        'location',
        'add',
        name,
        ...place,
        '--prefix',
        name,
        '--validation-frequency',
        frequency,
        '--via',
        'n2',
      );
    const never = await add('never', '0');
    expect([never, await add('far', `${PERIOD / 1000}s`)]).toMatchObject([
      { phase: 'Available' },
      { phase: 'Available' },
    ]);
    await nbctl(lab, 'ls-add earlier');
    const switches = await nbctl(lab, 'ls-list');
    await json(lab, 'n1', 'create', 'kept', '--location', 'far');
    const version = await readVersion(lab);

    /** The first validation that begins after the change has the new phase. */
    async function expectTurn(phase: string) {
      const changed = Date.now();
      const next = await eventually(async () => {
        const found = await standing(lab, 'n3', 'far');
        expect(Date.parse(found.lastValidationTime!)).toBeGreaterThan(changed);
        return found;
      }, 4 * PERIOD);
      expect(next.phase, next.reason ?? '').toBe(phase);
    }
    await weed.stop();
    await expectTurn('Unavailable');
    expect(await status(lab)).toMatchObject({
      health: 'healthy',
      locations: { Available: 2, Unavailable: 1 },
    });
    expect(await snapshot(lab, 'n1', 'create', '--location', 'far')).toMatchObject({ exitCode: 3 });
    await weed.start();
    await eventually(
      async () => expect((await standing(lab, 'n3', 'far')).phase).toBe('Available'),
      4 * PERIOD,
    );

    expect(await standing(lab, 'n1', 'never')).toEqual(never);
    expect(await readVersion(lab)).toBe(version);
    expect(await json(lab, 'n2', 'verify', 'kept')).toMatchObject({ good: true });
    await nbctl(lab, 'ls-del earlier -- ls-add later');
    expect(await json(lab, 'n3', 'restore', 'kept', '--yes')).toMatchObject({ outcome: 'restored' });
    await converged(lab);
    expect(await nbctl(lab, 'ls-list')).toBe(switches);
    for (const node of lab.nodes) {
      const input = Object.values(KEYS).join('\n');
      const places = ['/var/log', '/var/lib/pacemaker/cib', '/var/lib/baton'];
      expect((await lab.exec(node, ['grep', '-rlFf', '-', ...places], { input, reject: false })).stdout).toBe(
        '',
      );
    }
  });
});
