import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSeries } from '../../../../../orchestrator/core/decide/ovn-releases';
import { Lease } from '../../../../../orchestrator/core/lease';
import { Nodes } from '../../../../../orchestrator/nodes/nodes';
import { updateChassis } from '../../../../../orchestrator/operations/update/chassis/batches';
import { checkLogins, lookAt, visit } from '../../../../../orchestrator/operations/update/chassis/hosts';
import { pinChassis, restorePins } from '../../../../../orchestrator/operations/update/chassis/pins';
import { beginRecord } from '../../../../../orchestrator/operations/update/decide/next-record';
import { Journal } from '../../../../../orchestrator/operations/update/journal';
import { HAS_CHASSIS, type Site, startSite } from '../../../../chassis-site';

const NODES = ['n5', 'n6', 'n7'];
const KEY = 'ovn-match-northd-version';

describe.skipIf(!HAS_CHASSIS)('with real ovn-controllers behind sshd (needs ovn-host)', () => {
  let site: Site;
  let release: number;
  beforeAll(async () => {
    site = await startSite(NODES);
    release = readSeries((await site.sh('n5', 'ovn-controller --version')).split(/\s/)[1])!;
  });
  afterAll(() => site.down());

  const nodes = new Nodes({});
  const hostOf = (node: string) => ({ hostname: site.cluster.address(node), chassis: [`chassis-${node}`] });
  const vsctl = (node: string, line: string) => site.sh(node, `ovs-vsctl --no-wait ${line}`);
  const readPins = async (node: string) =>
    ((await vsctl(node, 'get Open_vSwitch . external_ids')).match(/[\w-]*ovn-match[^,}]*/g) ?? []).join(' ');
  const countRuns = () =>
    Promise.all(NODES.map((node) => site.sh(node, 'cat $OVS_RUNDIR/runs 2>/dev/null | wc -l')));

  async function begin(chassisRun: string, more = {}) {
    const { backend } = site;
    const settings = { timeout: 30_000, syncTimeout: 20_000 };
    const { cluster } = await backend.observe();
    const request = { kind: 'update' as const, token: 't', by: 'ada', settings, defer: [] };
    const dead = cluster.update?.record.lease?.token;
    const lease = await Lease.take(
      backend,
      cluster.resource,
      dead,
      () => cluster.update?.record ?? beginRecord(cluster, request),
    );
    onTestFinished(() => lease.drop());
    const journal = new Journal('aside');
    vi.spyOn(journal, 'say').mockReturnValue();
    const { signal } = new AbortController();
    return {
      backend,
      nodes,
      lease,
      journal,
      interruption: { soon: signal, now: signal },
      settings: { ...settings, chassisRun, ...more },
    };
  }
  const readProgress = async () => (await site.backend.observe()).cluster.update!.record.chassis!;

  test("each host's own setting comes back, also one for its chassis alone, however often a step is repeated", async () => {
    await vsctl('n5', `set Open_vSwitch . external_ids:${KEY}=true external_ids:${KEY}-chassis-n5=False`);
    const own = await readPins('n5');
    expect((await lookAt(nodes, [hostOf('n5')])).get(hostOf('n5').hostname)).toEqual({
      pinned: false,
      release,
    });
    for (const action of ['pin', 'unpin', 'pin'] as const) await visit(nodes, hostOf('n5'), action);
    expect(await readPins('n5')).toContain(`${KEY}-chassis-n5="true"`);
    expect(await visit(nodes, hostOf('n5'), 'restore', release + 100)).toMatchObject({ isTooOld: true });
    await visit(nodes, hostOf('n5'), 'restore', release);
    expect(await readPins('n5')).toBe(own);
    await vsctl('n5', `remove Open_vSwitch . external_ids ${KEY} ${KEY}-chassis-n5`);
  });

  test("a chassis that claims another's host is refused", async () => {
    expect(await checkLogins(nodes, [hostOf('n5')])).toEqual({ pinned: false });
    expect(await checkLogins(nodes, [{ ...hostOf('n5'), chassis: ['chassis-n6'] }])).toMatchObject({
      problem: { code: 'chassis-hostname' },
    });
  });

  test('a failed batch stops the run with its host still pinned, and a resume does only what is left', async () => {
    const command = 'echo >>$OVS_RUNDIR/runs; [ ! -e $OVS_RUNDIR/broken ]';
    await site.sh('n7', ': >$OVS_RUNDIR/broken');
    const run = await begin(command);
    const pinned = await pinChassis(run, { order: 'last', to: release }, NODES.map(hostOf));
    await expect(updateChassis(run, pinned)).rejects.toMatchObject({
      code: 'chassis-failed',
      why: expect.stringContaining('updated: 2, and the others stay pinned'),
    });
    expect(await Promise.all(NODES.map(readPins))).toEqual(['', '', `baton-own-${KEY}=unset ${KEY}="true"`]);

    await site.sh('n7', 'rm $OVS_RUNDIR/broken');
    expect(await updateChassis(run, await readProgress())).toMatchObject({ allUpdated: true });
    expect(await countRuns()).toEqual(['1', '1', '2']);
    expect(await readPins('n7')).toBe('');
  });

  test('a canary that keeps its old release, or does not catch up, is the only one touched', async () => {
    await vsctl('n5', `set Open_vSwitch . external_ids:${KEY}=true`);
    const run = await begin('echo >>$OVS_RUNDIR/runs', { syncTimeout: 1500 });
    await expect(updateChassis(run, { order: 'first', to: release + 100 })).rejects.toMatchObject({
      code: 'chassis-behind',
    });
    await site.kill('n5', 'controller');
    await expect(updateChassis(run, { order: 'first', to: release })).rejects.toMatchObject({
      code: 'chassis-frozen',
    });
    expect(await countRuns()).toEqual(['3', '1', '2']);

    expect(await readPins('n5')).toContain(` ${KEY}="false"`);
    expect(await restorePins(run, await site.backend.observe(), await readProgress())).toEqual([]);
    expect(await readPins('n5')).toBe(`${KEY}="true"`);
  });
});
