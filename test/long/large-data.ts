import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { formatDatabaseFile } from '../../agents/lib/ovsdb/database-file';

const FLOWS = 200_000;
export const LIMIT_MEGABYTES = 120;
const REPORT_PEAK = `process.on('exit', () => console.error(require('fs').readFileSync('/proc/self/status', 'utf8')))`;

export function writeDatabases(folder: string) {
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

/** `measure` runs Node.js, notes the most megabytes that it took, and gives its output. */
export function meterIn(folder: string) {
  const hook = join(folder, 'hook.cjs');
  writeFileSync(hook, REPORT_PEAK);
  const peaks: Record<string, number> = {};
  const measure = async (step: string, ...words: string[]) => {
    const { stdout, stderr, durationMs } = await execa(process.execPath, ['--require', hook, ...words]);
    peaks[step] = (Number(/^VmHWM:\s+(\d+) kB$/m.exec(stderr)![1]) * 1024) / 1e6;
    console.log(`${step}: ${peaks[step].toFixed(0)} MB, ${(durationMs / 1000).toFixed(1)} s`);
    return stdout;
  };
  return { peaks, measure };
}
