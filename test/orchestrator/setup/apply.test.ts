import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { observe } from '../../../orchestrator/cluster/observe';
import { applySettings } from '../../../orchestrator/setup/apply';
import { readSettings, type SetupOptions } from '../../../orchestrator/setup/settings';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../cib-file';

/** Setup only looks for the agent's file, and never runs it. */
function prepare(options?: Parameters<typeof buildCib>[0]) {
  const file = useCib(buildCib(options));
  const provider = join(dirname(file), 'resource.d/baton');
  mkdirSync(provider, { recursive: true });
  writeFileSync(join(provider, 'ovndb-servers'), '', { mode: 0o755 });
  vi.stubEnv('OCF_ROOT', dirname(file));
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  return { read: () => readFileSync(file, 'utf8'), stderr };
}

const setUp = (options: Partial<SetupOptions> = {}, yes = true) =>
  applySettings(readSettings({ masterIp: '192.0.2.10', resource: 'ovn', vip: true, ...options }), { yes });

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
    await expect(setUp()).rejects.toMatchObject(refusal('manage_northd is true, not false'));
    await expect(setUp({ manageNorthd: true, nic: 'eth1' })).rejects.toMatchObject(refusal('nic is unset'));
    await expect(setUp({ resource: 'second' })).rejects.toMatchObject(refusal('ovn already runs'));
    expect(read()).toBe(before);
  });

  test('a dry run needs no consent, changes nothing, and says what the real run then adds', async () => {
    const { read } = prepare();
    const before = read();
    const settings = readSettings({ masterIp: '192.0.2.10', resource: 'ovn', vip: true });
    const planned = await applySettings(settings, { dryRun: true });
    expect(planned).toMatchObject({ changed: true, added: expect.arrayContaining(['ovn-clone', 'ovn-vip']) });
    expect(read()).toBe(before);
    expect(await setUp()).toEqual(planned);
    expect(await setUp()).toEqual({ resource: 'ovn', changed: false, added: [] });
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
