import { readdirSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { useRunningCib } from '../orchestrator/operations/switchover/running-cib';
import { folderForTest } from '../orchestrator/snapshots/rehearsal/databases';
import { serveOnLoopback } from '../orchestrator/snapshots/databases';
import { BATON_FILE } from '../orchestrator/cli/terminal/pty';
import { LIMIT_MEGABYTES, meterIn, writeDatabases } from './large-data';

test('with 200,000 logical flows, no step of a snapshot needs more than 120 MB', async () => {
  const [data, path] = [folderForTest(), folderForTest()];
  const files = writeDatabases(data);
  expect(statSync(files.sb).size).toBeGreaterThan(60e6);
  const [nb, sb] = [await serveOnLoopback(files.nb), await serveOnLoopback(files.sb)];
  vi.stubEnv('OVN_DBDIR', data);

  // A stock master is read through its clients' ports, or from its files if it is on this machine.
  const locations = [{ name: 'local', kind: 'directory', path, copies: 1 }];
  const cib = useRunningCib({
    records: { 'baton-locations-ovn': { format: 1, default: 'local', locations } },
  });
  cib.edit(/provider="baton"/g, 'provider="ovn"');
  const ports = Object.entries({ nb, sb }).map(
    ([key, { port }]) => `<nvpair id="${key}" name="${key}_master_port" value="${port}"/>`,
  );
  cib.edit('name="master_ip" value="192.0.2.10"/>', `name="master_ip" value="127.0.0.1"/>${ports.join('')}`);

  const driver = join(path, 'driver.cjs');
  const entryPoints = [join(import.meta.dirname, 'stage-driver.ts')];
  buildSync({
    entryPoints,
    outfile: driver,
    bundle: true,
    platform: 'node',
    loader: { '.sh': 'text' },
    logLevel: 'error',
  });
  const { peaks, measure } = meterIn(path);

  await measure('list', BATON_FILE, 'snapshot', 'list');
  await measure('create from a server', BATON_FILE, 'snapshot', 'create');
  await measure('verify', BATON_FILE, 'snapshot', 'verify', 'latest');
  await measure('restore', driver);
  cib.edit(/uname="n1"/g, `uname="${hostname()}"`);
  await measure('create from a file', BATON_FILE, 'snapshot', 'create');
  await measure('diff with the live data', BATON_FILE, 'snapshot', 'diff', 'latest');
  const before = readdirSync(join(path, 'ovn')).filter((name) => !name.startsWith('.'));
  writeDatabases(data);
  await execa(process.execPath, [BATON_FILE, 'snapshot', 'create', 'other']);
  await measure('diff in every row', BATON_FILE, 'snapshot', 'diff', before[0]!, 'other', '--json');
  expect(Object.entries(peaks).filter(([, peak]) => peak > LIMIT_MEGABYTES)).toEqual([]);
});
