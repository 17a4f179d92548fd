import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readStat } from '../../agents/lib/system/processes';
import { Rehearsal } from '../../schemas/rehearsal';
import { BATON_FILE } from '../orchestrator/cli/terminal/pty';
import { siteForTest } from '../raft-repairs';
import { LIMIT_MEGABYTES, meterIn, writeDatabases } from './large-data';

/** Linux counts it in hundredths of a second. */
const measureProcessor = (pid: number): number =>
  (Number(readStat(pid)[14]) + Number(readStat(pid)[15])) * 10;

test('with 200,000 logical flows, a RAFT cluster is restored, copied, reseeded and rehearsed on in 120 MB', async () => {
  const { site, addLocation } = await siteForTest({ electionTimer: 5000 });
  await addLocation('n2');
  const shelf = join(site.folder, 'n2/data/baton/set-aside');
  mkdirSync(shelf, { recursive: true });
  for (const [key, file] of Object.entries(writeDatabases(site.folder)))
    copyFileSync(file, join(shelf, `20260101T000000.000Z-ovn${key}_db.db`));
  const { peaks, measure } = meterIn(site.folder);
  const baton = (step: string, ...words: string[]) => measure(step, BATON_FILE, ...words, '--no-config');
  const raft = site.enter('n2');

  const start = `--start-command=${site.commands.startCommand}`;
  await baton('restore', 'snapshot', 'restore', '20260101T000000.000Z-set-aside-n2', '--yes', start);
  const { leader = '' } = (await raft.observe()).cluster.raft.databases[1] ?? {};
  const idle = measureProcessor(site.pid(leader, 'sb'));
  await baton('create', 'snapshot', 'create');
  expect(measureProcessor(site.pid(leader, 'sb')) - idle).toBeLessThan(300);
  await baton('restore over it', 'snapshot', 'restore', 'latest', '--dry-run', start);

  await baton('reseed', 'member', 'reseed', leader === 'n3' ? 'n1' : 'n3', '--yes', '--timeout=3m', start);

  const schemas = join(site.folder, 'n2/share');
  const file = join(schemas, 'ovn-sb.ovsschema');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/"version": "[\d.]+"/, '"version": "99.0.0"'));
  const { pause, databases } = Rehearsal.parse(
    JSON.parse(await baton('rehearse', 'schema', 'rehearse', '--json')),
  );
  expect(Object.entries(peaks).filter(([, peak]) => peak > LIMIT_MEGABYTES)).toEqual([]);

  for (let timer = 10_000; timer <= 320_000; timer *= 2) {
    await site.appctl(leader, 'sb', 'cluster/change-election-timer', 'OVN_Southbound', String(timer));
    await expect
      .poll(() => site.appctl(leader, 'sb', 'cluster/status', 'OVN_Southbound'), { timeout: 30_000 })
      .toContain(`timer: ${timer}\n`);
  }
  const before = measureProcessor(site.pid(leader, 'sb'));
  await execa('ovsdb-client', ['convert', `unix:${site.socket(leader, 'sb')}`, file]);
  const took = measureProcessor(site.pid(leader, 'sb')) - before;
  console.log(
    `rehearsed in ${databases[1]?.milliseconds} ms of a processor, and converted in ${took} ms of the leader's`,
  );
  expect(took).toBeGreaterThan(pause?.leastMilliseconds ?? Infinity);
  expect(took).toBeLessThan(pause?.mostMilliseconds ?? 0);
});
