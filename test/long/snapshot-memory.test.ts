import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { formatDatabaseFile } from '../../agents/lib/ovsdb/database-file';
import { useRunningCib } from '../orchestrator/operations/switchover/running-cib';
import { folderForTest } from '../orchestrator/snapshots/rehearsal/databases';
import { serveOnLoopback } from '../orchestrator/snapshots/databases';
import { BATON_FILE } from '../orchestrator/cli/terminal/pty';

const FLOWS = 200_000;
const LIMIT_MEGABYTES = 120;
const REPORT_PEAK = `process.on('exit', () => console.error(require('fs').readFileSync('/proc/self/status', 'utf8')))`;

function writeDatabases(folder: string) {
  const schemaOf = (key: string) => JSON.parse(readFileSync(`/usr/share/ovn/ovn-${key}.ovsschema`, 'utf8'));
  const datapath = randomUUID();
  const flows = Array.from({ length: FLOWS }, (_, index) => [
    randomUUID(),
    {
      logical_datapath: ['uuid', datapath],
      pipeline: 'ingress',
      priority: 100,
      match: `inport == "port-${index}" && ip4.src == 10.0.0.1`,
      actions: 'reg0[7] = 1; next;',
      external_ids: [
        'map',
        [
          ['source', 'northd.c:6100'],
          ['stage-name', 'ls_in_acl'],
        ],
      ],
    },
  ]);
  const rows = {
    SB_Global: { [randomUUID()]: {} },
    Datapath_Binding: { [datapath]: { tunnel_key: 1 } },
    Logical_Flow: Object.fromEntries(flows),
  };
  const [nb, sb] = ['nb', 'sb'].map((key) => join(folder, `ovn${key}_db.db`)) as [string, string];
  writeFileSync(nb, formatDatabaseFile(schemaOf('nb'), { NB_Global: { [randomUUID()]: {} } }));
  writeFileSync(sb, formatDatabaseFile(schemaOf('sb'), rows));
  return { nb, sb };
}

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
  const hook = join(path, 'hook.cjs');
  writeFileSync(hook, REPORT_PEAK);
  const peaks: Record<string, number> = {};
  const measure = async (step: string, ...words: string[]) => {
    const { stderr, durationMs } = await execa(process.execPath, ['--require', hook, ...words]);
    peaks[step] = (Number(/^VmHWM:\s+(\d+) kB$/m.exec(stderr)![1]) * 1024) / 1e6;
    console.log(`${step}: ${peaks[step].toFixed(0)} MB, ${(durationMs / 1000).toFixed(1)} s`);
  };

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
