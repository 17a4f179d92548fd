import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { boundController, CONTROLLER_KEYS } from '../../../../orchestrator/core/decide/ovn-releases';
import { formatChassis } from '../../../../orchestrator/inspect/chassis/format';
import { readFleet } from '../../../../orchestrator/inspect/chassis/read';
import { sampleStatus } from '../../../../orchestrator/inspect/metrics/decide/samples';
import { readStatus } from '../../../../orchestrator/inspect/status/read';
import { listFleet } from '../../../../orchestrator/operations/update/chassis/list';
import { HAS_CHASSIS, type Site, startSite } from '../../../chassis-site';

describe.skipIf(!HAS_CHASSIS)('with a real northd and real ovn-controllers (needs ovn-host)', () => {
  let site: Site;
  beforeAll(async () => void (site = await startSite(['n5', 'n6', 'n7'])));
  afterAll(() => site.down());

  const list = async (options = {}) =>
    (await listFleet(await site.look(), { words: [], ask: true, timeout: 20_000, ...options })).list;
  const readRequest = () => site.cluster.ctl('nb', 'get', 'NB_Global', '.', 'nb_cfg');
  async function status() {
    const found = await readStatus(site.backend, undefined);
    return { ...found, frozen: found.problems.filter(({ code }) => code === 'chassis-frozen') };
  }

  test('before anyone has asked, whether they follow is unknown, and status does not ask', async () => {
    expect((await list({ ask: false })).chassis.map(({ caughtUp }) => caughtUp)).toEqual([null, null, null]);
    expect(await status()).toMatchObject({ frozen: [], chassis: { unknown: 3 } });
    expect(await readRequest()).toBe('0');
  });

  test('one request shows that each has caught up', async () => {
    const { chassis, asked } = await list();
    expect(asked).toBe(true);
    expect(chassis[0]).toMatchObject({
      name: 'chassis-n5',
      hostname: site.cluster.address('n5'),
      atLeast: expect.stringMatching(/^2\d\.\d\d$/),
    });
    expect(chassis.map(({ caughtUp }) => caughtUp)).toEqual([true, true, true]);
    expect(await readRequest()).toBe('1');
  });

  test('a pinned chassis freezes after a point release of northd, and a dead one hides no other', async () => {
    await site.sh('n6', 'ovs-vsctl set Open_vSwitch . external_ids:ovn-match-northd-version=true');
    await site.kill('n7', 'controller');
    await site.startNorthd({ pointRelease: true });
    expect((await list({ words: ['chassis-n5'] })).chassis).toMatchObject([{ caughtUp: true }]);
    expect((await list({ ask: false })).chassis.map(({ caughtUp }) => caughtUp)).toEqual([
      true,
      false,
      false,
    ]);
    expect(await status()).toMatchObject({ frozen: [], chassis: { 'caught-up': 1, behind: 2 } });

    // As it will be in a minute.
    await site.cluster.ctl('nb', 'wait-until', 'NB_Global', '.', 'sb_cfg=2');
    await site.kill('n1', 'northd');
    await site.cluster.ctl('nb', 'set', 'NB_Global', '.', `sb_cfg_timestamp=${Date.now() - 60_000}`);
    for (const name of ['chassis-n6', 'chassis-n7'])
      await site.cluster.ctl('sb', 'set', 'Chassis_Private', name, `nb_cfg_timestamp=${Date.now() - 90_000}`);
    const found = await status();
    expect(found.health).toBe('degraded');
    expect(found.frozen).toMatchObject([
      { why: expect.stringMatching(/chassis-n6 on .*chassis-n7 on .*either gone, or pinned/) },
    ]);
    expect(sampleStatus(found)).toContainEqual(['baton_chassis', { state: 'frozen' }, 2]);
    expect(await readRequest()).toBe('2');
  });

  test('without northd, no chassis is said to have caught up', async () => {
    const { asked, chassis } = await list({ timeout: 300 });
    expect([asked, ...chassis.map(({ caughtUp }) => caughtUp)]).toEqual([false, null, false, false]);
  });

  test('what a chassis has written stays text, and a report that outlasts its chassis has a mend that works', async () => {
    const name = '--all\n\u001b[2J$(reboot)\u202e';
    await site.cluster.ctl('sb', 'create', 'Chassis_Private', `name=${JSON.stringify(name)}`, 'nb_cfg=1');
    const { list: listed, problems } = await listFleet(await site.look(), {
      words: [],
      ask: false,
      timeout: 1000,
    });
    expect(listed.chassis[0]).toMatchObject({ name, hostname: null, atLeast: null, state: 'gone' });
    const { why, mend } = problems.at(-1)!;
    expect([...formatChassis(listed), why, mend].join('')).toMatch(/^[ -~]*$/);
    await site.sh('n1', mend!);
    expect((await list({ ask: false })).chassis).toHaveLength(3);
  });

  test("the server sorts every release's keys, whatever their values, into the range that they prove", async () => {
    const released = ['2203', '2209', '2212', '2303', '2309', '2403', '2409', '2503', '2509'].map((series) =>
      [...CONTROLLER_KEYS].flatMap(([key, [backported, always]]) =>
        (always === Infinity ? backported : always) <= Number(series) ? key : [],
      ),
    );
    const backported = [2112, 2203, 2309, 2403, 2503].map((series) =>
      [...CONTROLLER_KEYS].flatMap(([key, [first]]) => (first <= series ? key : [])),
    );
    const sets = [[], ...released, ...backported, released.at(-1)!.slice(4)];
    const commands = sets.flatMap((keys, at) => {
      const pairs = keys.map(
        (key, place) => `other_config:${key}=${key.endsWith('-ip') ? '""' : String((at + place) % 3 > 0)}`,
      );
      return [
        '--',
        'chassis-add',
        `set${at}`,
        'geneve',
        `192.0.2.${at + 1}`,
        '--',
        'set',
        'Chassis',
        `set${at}`,
        'other_config:datapath-type=system',
        ...pairs,
      ];
    });
    await site.cluster.ctl('sb', ...commands);
    const { chassis } = await readFleet(await site.look(), 'releases');
    const ranges = sets
      .map((_, at) => chassis.find(({ name }) => name === `set${at}`)!)
      .map(({ atLeast, olderThan }) => ({ atLeast, olderThan }));
    expect(ranges).toEqual(sets.map(boundController));
    expect(ranges[2]).toEqual({ atLeast: 2209, olderThan: 2303 });
  });
});
