import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { applyPlan } from '../../../../orchestrator/operations/setup/apply';
import { listPcsCommands } from '../../../../orchestrator/operations/setup/pcs-commands';
import { makePlan, type PlanOptions } from '../../../../orchestrator/backends/pacemaker/setup/plan';
import { buildCib, buildClone, buildSet, HAS_PACEMAKER, listStarts, OPT_IN, useCib } from '../../cib-file';

/** Setup only looks for the agent's file, and never runs it. */
function prepare(options?: Parameters<typeof buildCib>[0]) {
  const file = useCib(buildCib(options));
  const provider = join(dirname(file), 'resource.d/baton');
  mkdirSync(provider, { recursive: true });
  for (const agent of ['ovndb-servers', 'controller'])
    writeFileSync(join(provider, agent), '', { mode: 0o755 });
  vi.stubEnv('OCF_ROOT', dirname(file));
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  return { read: () => readFileSync(file, 'utf8'), stderr };
}

const setUp = async (options: PlanOptions = {}, yes = true) =>
  applyPlan(await makePlan({ masterIp: '192.0.2.10', resource: 'ovn', ...options }), { yes });

const refusal = (message: string) => ({ exit: 3, message: expect.stringContaining(message) });

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each(['3.2', '3.7'])(
    'creates everything in one change under schema %s, and warns of no fencing',
    async (schema) => {
      const { read, stderr } = prepare({ schema });
      await setUp({ param: ['ovn_ctl=/opt/"a" & <b>/ovn-ctl'] });
      const { resource, cluster } = await observe(undefined);
      expect(resource.parameters.ovn_ctl).toBe('/opt/"a" & <b>/ovn-ctl');
      expect(cluster).toMatchObject({ parent: { id: 'ovn-clone' }, vip: { id: 'ovn-vip' } });
      expect(read()).toMatch(/ epoch="2"[^]*<rsc_colocation[^]*<rsc_order/);
      expect(stderr).toHaveBeenCalledWith(expect.stringContaining('fencing is off'));
    },
  );

  test('the same settings in any spelling change nothing, and others are refused', async () => {
    const { read } = prepare();
    await setUp({ manageNorthd: true });
    const before = read();
    await setUp({ param: ['manage_northd=True', 'nb_master_port=6641'] });
    await expect(setUp({ param: ['manage_northd=no'] })).rejects.toMatchObject(
      refusal('manage_northd is true, not false'),
    );
    await expect(setUp({ manageNorthd: true, nic: 'eth1' })).rejects.toMatchObject(refusal('nic is unset'));
    await expect(setUp({ resource: 'second' })).rejects.toMatchObject(refusal('ovn already runs'));
    expect(read()).toBe(before);
  });

  test('a resource that leaves northd to the site stays so when nothing is said of northd', async () => {
    const { read } = prepare();
    await setUp({ param: ['manage_northd=no'] });
    const before = read();
    await setUp();
    await expect(setUp({ manageNorthd: true })).rejects.toMatchObject(
      refusal('manage_northd is false, not true'),
    );
    expect(read()).toBe(before);
  });

  test('a dry run needs no consent, changes nothing, and says what the real run then adds', async () => {
    const { read } = prepare();
    const before = read();
    const plan = await makePlan({ masterIp: '192.0.2.10', resource: 'ovn' });
    const planned = await applyPlan(plan, { dryRun: true });
    expect(planned).toMatchObject({ changed: true, added: expect.arrayContaining(['ovn-clone', 'ovn-vip']) });
    expect(read()).toBe(before);
    expect(await setUp()).toEqual(planned);
    expect(await setUp()).toEqual({ resource: 'ovn', changed: false, added: [] });
  });

  test('the controller comes in the same change, and a second run finds it in any spelling', async () => {
    const { read } = prepare();
    const { added } = await setUp({ controller: true, controllerParam: ['snapshot_interval=1h'] });
    expect(added).toEqual(expect.arrayContaining(['ovn-clone', 'ovn-controller']));
    expect(read()).toMatch(/ epoch="2"[^]*name="stop"[^>]* on-fail="ignore"/);
    const again = (pair) => setUp({ masterIp: undefined, controller: true, controllerParam: [pair] });
    expect(await again(' snapshot_interval = 60 MIN')).toMatchObject({ changed: false });
    await expect(again('snapshot_interval=2h')).rejects.toMatchObject(refusal('snapshot_interval is'));
  });

  test('the controller can be added alone, to a resource of any name, and to each of two', async () => {
    prepare({ resources: buildClone('one') + buildClone('two', 'ovn') });
    const add = (resource?, ...controllerParam) =>
      setUp({ masterIp: undefined, controller: true, resource, controllerParam });
    await expect(add()).rejects.toMatchObject({ exit: 2, message: expect.stringContaining('--resource') });
    expect(await add('one-clone')).toEqual({ resource: 'one', changed: true, added: ['one-controller'] });
    await expect(add('two')).rejects.toMatchObject(refusal('one-controller serves metrics on the same port'));
    expect((await add('two', 'metrics_port=9642')).added).toEqual(['two-controller']);
  });

  test.each([
    [{ masterIp: undefined }, '--master-ip'],
    [{ masterIp: undefined, controller: true, manageNorthd: true }, '--master-ip'],
    [{ controllerParam: ['snapshot_keep=3'] }, 'needs --controller'],
    [{ controller: true, controllerParam: ['snapshot_keep=0'] }, 'snapshot_keep must be'],
    [{ controller: true, controllerParam: ['forget_grace=0'] }, 'forget_grace must be'],
    [{ controller: true, controllerParam: ['snapshot_interval=daily'] }, 'snapshot_interval must be'],
    [{ controller: true, controllerParam: ['keep=3'] }, 'no parameter "keep"'],
  ])('%j is wrong usage', async (options, message) => {
    prepare();
    await expect(setUp(options)).rejects.toMatchObject({
      exit: 2,
      message: expect.stringContaining(message),
    });
  });

  describe('in an opt-in cluster', () => {
    const properties = OPT_IN + buildSet('cluster_property_set', 'unfenced', { 'stonith-enabled': 'false' });
    const listInvited = (cib: string, rsc: string) =>
      [
        ...cib.matchAll(
          new RegExp(`<rsc_location(?=[^>]* rsc="${rsc}")(?=[^>]* score="0")[^>]* node="(\\w+)"`, 'g'),
        ),
      ].map(([, node]) => node);

    test('everything is invited to every node in the same change, and only once', async () => {
      const { read } = prepare({ properties });
      await setUp({ controller: true });
      expect(read()).toContain(' epoch="2"');
      expect(listStarts('ovn')).toEqual(['n1', 'n2', 'n3']);
      expect(listStarts('ovn-controller')).toHaveLength(1);
      expect(listInvited(read(), 'ovn-vip')).toEqual(['n1', 'n2', 'n3']);
      expect(await setUp({ controller: true })).toMatchObject({ changed: false });
    });

    test("the operator's choice of nodes stands, and the VIP follows it", async () => {
      const constraints = ['n1', 'n3'].map(
        (node) => `<rsc_location id="${node}-db" rsc-pattern="-clone$" node="${node}" score="0"/>`,
      );
      const { read } = prepare({ properties, constraints: constraints.join('') });
      await setUp();
      expect(listStarts('ovn')).toEqual(['n1', 'n3']);
      expect(listInvited(read(), 'ovn-vip')).toEqual(['n1', 'n3']);
    });

    test('the printed commands invite as well', async () => {
      const { read } = prepare({ properties });
      const plan = await makePlan({ masterIp: '192.0.2.10', resource: 'ovn' });
      const commands = listPcsCommands(plan, await readCib()).filter((line) => line.includes('location'));
      const file = useCib(
        buildCib({
          resources: `${buildClone('ovn')}<primitive id="ovn-vip" class="ocf" provider="heartbeat" type="IPaddr2"/>`,
          properties,
        }),
      );
      for (const line of commands)
        execSync(`/usr/sbin/${line.replace('ovn-after.xml', file)}`, { stdio: 'pipe' });
      expect(listStarts('ovn')).toEqual(['n1', 'n2', 'n3']);
      expect(listInvited(readFileSync(file, 'utf8'), 'ovn-vip')).toEqual(['n1', 'n2', 'n3']);
      expect(read()).not.toContain('rsc_location');
    });
  });

  test('a VIP can be added later', async () => {
    prepare();
    await setUp({ vip: false });
    expect((await observe(undefined)).cluster.vip).toBeUndefined();
    await setUp();
    expect((await observe(undefined)).cluster.vip?.id).toBe('ovn-vip');
  });

  test.each([
    ['the stock agent', buildClone('ovn', 'ovn')],
    ['the id ovn-vip is taken', '<primitive id="ovn-vip" class="ocf" provider="pacemaker" type="Dummy"/>'],
  ])('refuses: %s', async (message, resources) => {
    prepare({ resources });
    await expect(setUp()).rejects.toMatchObject(refusal(message));
  });

  test('refuses without consent, and without the agent', async () => {
    const { read } = prepare();
    const before = read();
    await expect(setUp({}, false)).rejects.toMatchObject(refusal('--yes'));
    vi.stubEnv('OCF_ROOT', '/nonexistent');
    await expect(setUp()).rejects.toMatchObject(refusal('baton install-agents'));
    expect(read()).toBe(before);
  });
});
