import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test, vi } from 'vitest';
import { runDoctor } from '../../../../orchestrator/inspect/doctor/doctor';
import { diffLive } from '../../../../orchestrator/inspect/schema/live';
import { readStatus } from '../../../../orchestrator/inspect/status/read';
import { Diagnosis } from '../../../../schemas/doctor';
import { RaftCluster } from '../../../raft-cluster';

let site: RaftCluster;
beforeAll(async () => {
  site = await RaftCluster.up({ tls: true, electionTimer: 2000 });
  const raft = site.enter('n2');
  await vi.waitUntil(async () => (await readStatus(raft, undefined)).converged, 20_000);
  return () => site.down();
});

async function doctor(databaseSize?: number): Promise<Diagnosis> {
  const diagnosis = await runDoctor({ databaseSize });
  expect(Diagnosis.parse(diagnosis)).toEqual(diagnosis);
  return diagnosis;
}

const find = ({ findings }: Diagnosis, check: string) => findings.filter((each) => each.check === check);

test('where scripts run the servers, it says what it cannot know', async () => {
  const { backend, findings, passed, unchecked } = await doctor();
  expect([backend, findings]).toEqual(['raft', []]);
  expect(passed).toEqual(['voters', 'timer', 'schemas', 'northd', 'certificates', 'disk']);
  expect(new Set(unchecked.map(({ check }) => check))).toEqual(new Set(['founding', 'units']));
});

test('a short timer, a founder and an unreadable certificate are found, and the printed commands mend the first two', async () => {
  for (const node of site.nodes) {
    const options = ['nb', 'sb'].flatMap((key) => [
      `--db-${key}-cluster-local-addr=${site.address(node)}`,
      ...(node === 'n1' ? [] : [`--db-${key}-cluster-remote-addr=${site.address('n1')}`]),
    ]);
    const commented = '# --db-nb-cluster-remote-addr=192.0.2.9';
    mkdirSync(join(site.folder, node, 'etc/default'));
    writeFileSync(
      join(site.folder, node, 'etc/default/ovn-central'),
      `${commented}\nOVN_CTL_OPTS="${options.join(' \\\n')}"\n`,
    );
  }
  const certificate = join(site.folder, 'pki/ca-1.pem');
  const held = readFileSync(certificate);
  writeFileSync(certificate, '');
  const before = await doctor(60e6).finally(() => writeFileSync(certificate, held));
  expect(find(before, 'certificates').map(({ code }) => code)).toContain('certificate-unreadable');
  const found = [...find(before, 'timer'), ...find(before, 'founding')];
  expect(found).toMatchObject([{ code: 'timer-short' }, { code: 'would-found', node: 'n1' }]);
  for (const { mend } of found) await execa('sh', ['-c', mend ?? 'false']);

  const after = await doctor(60e6);
  expect(after.passed).toEqual(expect.arrayContaining(['timer', 'founding']));
  expect(after.failover.detectionMilliseconds).toBe(12_000);
  expect(readFileSync(join(site.folder, 'n1/etc/default/ovn-central'), 'utf8')).toContain(
    `--db-sb-cluster-remote-addr=${site.address('n2')} --db-sb-cluster-remote-proto=ssl --db-sb-cluster-remote-port=16644`,
  );
});

test('schemas are compared by content, without what a cluster drops', async () => {
  expect((await diffLive({})).diff.identical).toBe(true);
  const file = join(site.folder, 'n2/share/ovn-nb.ovsschema');
  const schema = JSON.parse(readFileSync(file, 'utf8')) as { tables: Record<string, object> };
  schema.tables.Added = { columns: { name: { type: 'string' } }, isRoot: true };
  writeFileSync(file, JSON.stringify(schema));
  expect((await diffLive({})).diff).toMatchObject({ identical: false, changes: [{ table: 'Added' }] });
  expect(find(await doctor(), 'schemas')).toMatchObject([{ code: 'would-convert', node: 'n2' }]);
  const status = await readStatus(site.enter('n2'), undefined);
  expect(status).toMatchObject({ health: 'healthy', notes: [{ code: 'schema-pending' }] });
});
