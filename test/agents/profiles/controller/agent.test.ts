import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findDaemons } from '../../../../agents/lib/system/daemons';
import { ControllerSettings, spellOption, spellSettings } from '../../../../schemas/controller-parameters';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../../orchestrator/cib-file';
import { readMetrics } from '../../../orchestrator/controller/metrics';
import { formatCredentials } from '../../../seaweed';

const DIST = join(import.meta.dirname, '../../../../dist');

async function listen() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as AddressInfo).port };
}

/** The real agent and command, on a saved CIB with one location: by default a directory below a file. */
function prepare(parameters, place: object = { kind: 'directory', path: '/dev/null/snapshots', copies: 1 }) {
  const records = {
    'baton-locations-ovn': { format: 1, default: 'a', locations: [{ name: 'a', ...place }] },
  };
  const folder = dirname(useCib(buildCib({ resources: buildClone('ovn'), records })));
  const resource = `controller-${process.pid}`;
  const given = Object.entries({ program: join(DIST, 'baton.cjs'), ...parameters });
  const env = {
    ...Object.fromEntries(given.map(([name, value]) => [`OCF_RESKEY_${name}`, String(value)])),
    OCF_RESOURCE_INSTANCE: resource,
    OCF_RESKEY_CRM_meta_timeout: '50000',
    BATON_RUNDIR: folder,
  };
  const act = (action) =>
    execa(process.execPath, [join(DIST, 'agents/controller.cjs'), action], { env, reject: false });
  onTestFinished(async () => {
    await act('stop');
  });
  return { act, resource };
}

const failure = (exitCode, reason) => ({
  exitCode,
  stderr: expect.stringMatching(new RegExp(`^ocf-exit-reason:.*${reason}`)),
});

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('it starts and stays well with a broken location, and its death is noticed', async () => {
    const { server, port } = await listen();
    await once(server.close(), 'close');
    const { act, resource } = prepare({ metrics_port: port });
    expect(await act('monitor')).toMatchObject({ exitCode: 7 });
    expect(await act('start')).toMatchObject({ exitCode: 0 });
    await vi.waitFor(
      async () => {
        const metric = readMetrics(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text());
        expect(metric('baton_controller_task_failing', { task: 'snapshot' })).toBe(1);
        expect(metric('baton_controller_task_runs_total', { task: 'validate' })).toBeGreaterThan(0);
      },
      { timeout: 30_000, interval: 500 },
    );
    expect((await fetch(`http://127.0.0.1:${port}/`)).status).toBe(404);
    const running = findDaemons(resource, 'controller');
    expect(await act('monitor')).toMatchObject({ exitCode: 0 });
    expect(await act('start')).toMatchObject({ exitCode: 0 });
    expect(findDaemons(resource, 'controller')).toEqual(running);

    process.kill(running[0]!, 'SIGKILL');
    await vi.waitFor(() => expect(findDaemons(resource, 'controller')).toEqual([]), 10_000);
    expect(await act('monitor')).toMatchObject(failure(1, 'has died'));
    expect(await act('stop')).toMatchObject({ exitCode: 0 });
    expect(await act('monitor')).toMatchObject({ exitCode: 7 });
    expect(findDaemons(resource)).toEqual([]);
  });

  test('a server that never answers fails no action, and stop leaves no task waiting for it', async () => {
    const { server, port } = await listen();
    let waiting = 0;
    server.on('connection', (socket) => socket.once('data', () => waiting++).on('error', () => undefined));
    const credentialsFile = join(dirname(useCib({ text: '' })), 'credentials');
    writeFileSync(credentialsFile, formatCredentials(), { mode: 0o600 });
    const bucket = {
      kind: 's3',
      bucket: 'ovn',
      prefix: '',
      region: 'here',
      addressing: 'path',
      credentialsFile,
    };
    const { act, resource } = prepare(
      { metrics_port: 0 },
      { ...bucket, endpoint: `http://127.0.0.1:${port}` },
    );
    expect(await act('start')).toMatchObject({ exitCode: 0 });
    await vi.waitFor(() => expect(waiting).toBeGreaterThanOrEqual(2), 30_000);
    expect(await act('monitor')).toMatchObject({ exitCode: 0 });
    expect(findDaemons(resource, 'task').length).toBeGreaterThan(0);
    expect(await act('stop')).toMatchObject({ exitCode: 0 });
    expect(findDaemons(resource)).toEqual([]);
  });

  test('a port that is taken fails the start, and says so', async () => {
    const { act } = prepare({ metrics_port: (await listen()).port });
    expect(await act('start')).toMatchObject(failure(1, 'the port is in use'));
  });

  test.each([
    [{ resource: 'ovm', metrics_port: 0 }, 1, 'named "ovm"'],
    [{ snapshot_keep: 'all' }, 6, 'snapshot_keep must be'],
    [{ program: '/nonexistent' }, 5, 'cannot be run'],
  ])('%j fails the start, but not the stop', async (parameters, exitCode, reason) => {
    const { act } = prepare(parameters);
    expect(await act('start')).toMatchObject(failure(exitCode, reason));
    expect(await act('stop')).toMatchObject({ exitCode: 0 });
  });
});

test('settings reach the command as they were read', () => {
  const typed = {
    snapshot_interval: ' 1.5 D',
    forget_grace: '1.25',
    forget_deleted_nodes: 'Yes',
    validation_frequency: '0',
    metrics_address: '[::]',
  };
  const settings = ControllerSettings.parse(typed);
  expect(settings).toMatchObject({
    snapshot_interval: 129_600_000,
    forget_grace: 1250,
    validation_frequency: 0,
    metrics_address: '::',
  });
  const words = new Map(
    spellSettings(settings)
      .map((word) => word.split('=') as [string, string?])
      .map(([flag, value = 'yes']) => [flag, value]),
  );
  const again = Object.keys(ControllerSettings.shape).map((name) => [name, words.get(spellOption(name))]);
  expect(ControllerSettings.parse(Object.fromEntries(again))).toEqual(settings);
});
