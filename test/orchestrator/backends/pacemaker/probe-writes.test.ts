import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { KeyFiles } from '../../../../agents/lib/protocol/spec';
import { OVN_DATABASES } from '../../../../agents/lib/ovsdb/ovn-layout';
import { keyOptions } from '../../../../agents/lib/ovsdb/targets';
import { probeWrites } from '../../../../orchestrator/backends/pacemaker/probe-writes';
import type { Observation } from '../../../../orchestrator/backends/pacemaker/observe';
import { isRemote } from '../../../../orchestrator/nodes/tools';
import { makeAuthority } from '../../../pki';
import { buildCluster } from '../../observed';

vi.mock(import('../../../../orchestrator/nodes/tools'), async (original) => ({
  ...(await original()),
  isRemote: vi.fn(),
}));

const SERVER = '/usr/sbin/ovsdb-server';

/** One real server with both databases, on two ports of the loopback. */
async function serve(kind: 'master' | 'backup', secure = false) {
  const cwd = mkdtempSync(join(tmpdir(), 'baton-test-'));
  const run = execa({ cwd, env: { OVS_RUNDIR: cwd } });
  for (const { key, name } of OVN_DATABASES) {
    writeFileSync(
      join(cwd, 'schema'),
      JSON.stringify({ name, tables: { T: { columns: { c: { type: 'string' } } } } }),
    );
    await run`ovsdb-tool create ./${key} schema`;
  }
  const keys = secure ? makeAuthority(cwd).issue('test') : undefined;
  const options = [...(kind === 'backup' ? ['--sync-from=unix:absent'] : []), ...keyOptions(keys)];
  const remotes = ['0', '00'].map((port) => `--remote=${secure ? 'pssl' : 'ptcp'}:${port}:127.0.0.1`);
  const server = run(SERVER, [`--log-file=${cwd}/log`, ...remotes, ...options, './nb', './sb'], {
    reject: false,
  });
  const stop = async () => {
    server.kill();
    await server;
  };
  onTestFinished(async () => {
    await stop();
    rmSync(cwd, { recursive: true });
  });
  const [nb_master_port, sb_master_port] = await vi.waitFor(() => {
    const ports = readFileSync(join(cwd, 'log'), 'utf8').match(/(?<=listening on port )\d+/g);
    expect(ports).toHaveLength(2);
    return ports!;
  }, 30_000);
  const resource = { parameters: { master_ip: '127.0.0.1', nb_master_port, sb_master_port } };
  return {
    seen: { resource, cluster: buildCluster() } as unknown as Observation,
    useKeys: (changes: Partial<KeyFiles> = {}) => {
      const { privateKey, certificate, caCertificate } = { ...keys, ...changes };
      for (const { key } of OVN_DATABASES) {
        Object.assign(resource.parameters, {
          [`${key}_master_protocol`]: 'ssl',
          [`ovn_${key}_db_privkey`]: privateKey,
          [`ovn_${key}_db_cert`]: certificate,
          [`ovn_${key}_db_cacert`]: caCertificate,
        });
      }
    },
    cwd,
    stop,
    read: () => readFileSync(join(cwd, 'nb')),
  };
}

describe.skipIf(!existsSync(SERVER)).for([false, true])('with --via: %s (needs ovsdb-server)', (remote) => {
  test('a master passes and is not changed; a backup, or no server, does not', async () => {
    vi.mocked(isRemote).mockReturnValue(remote);
    const master = await serve('master');
    const before = master.read();
    expect(await probeWrites(master.seen)).toBeUndefined();
    expect(master.read()).toEqual(before);
    expect(await probeWrites((await serve('backup')).seen)).toContain('not allowed');
    await master.stop();
    expect(await probeWrites(master.seen)).toContain('connect');
  });

  test('with the keys, a TLS listener must take the write', async () => {
    vi.mocked(isRemote).mockReturnValue(remote);
    const [master, backup] = [await serve('master', true), await serve('backup', true)];
    for (const each of [master, backup]) each.useKeys();
    expect(await probeWrites(master.seen)).toBeUndefined();
    expect(await probeWrites(backup.seen)).toContain('not allowed');
    master.useKeys(makeAuthority(master.cwd, 'other').issue('stranger'));
    expect(await probeWrites(master.seen)).toContain('takes no writes');
  });

  test('without the keys, a TLS listener passes by being open', async () => {
    vi.mocked(isRemote).mockReturnValue(remote);
    const master = await serve('master', true);
    expect(await probeWrites(master.seen)).toBeUndefined();
    master.useKeys({ privateKey: join(master.cwd, 'absent') });
    expect(await probeWrites(master.seen)).toBeUndefined();
    await master.stop();
    expect(await probeWrites(master.seen)).toContain('connect');
  });
});
