import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatSamples } from '../../../orchestrator/controller/metrics';
import { METRICS, sampleSnapshots, sampleStatus } from '../../../orchestrator/inspect/metrics/decide/samples';
import { diagnose } from '../../../orchestrator/inspect/status/decide/diagnose';
import { ControllerParameters } from '../../../schemas/controller-parameters';
import { buildCluster } from '../observed';
import { readMetrics } from './metrics';

test('roles, sync and skew are by node, and what is unknown has no sample', async () => {
  const status = diagnose(buildCluster({ n1: 'master', n2: 'syncing new', n3: 'offline' }));
  const metric = readMetrics(await formatSamples('ovn', sampleStatus(status)));
  expect(
    ['master', 'backup'].map((role) => metric('baton_member_role', { resource: 'ovn', node: 'n1', role })),
  ).toEqual([1, 0]);
  expect(['n1', 'n2', 'n3'].map((node) => metric('baton_member_schema_skew', { node }))).toEqual([
    0,
    1,
    undefined,
  ]);
  expect(['n1', 'n2'].map((node) => metric('baton_member_sync', { node, state: 'syncing' }))).toEqual([
    undefined,
    1,
  ]);
  expect([metric('baton_converged'), metric('baton_problems', { code: 'syncing' })]).toEqual([0, 1]);
});

test('with no snapshot the age is infinite, so that a limit on it fires', async () => {
  const age = async (newest) =>
    readMetrics(await formatSamples('ovn', sampleSnapshots({ location: 'a', count: 0, newest }, 90_000)))(
      'baton_last_snapshot_age_seconds',
    );
  expect([await age(null), await age('1970-01-01T00:01:00Z')]).toEqual([Infinity, 30]);
});

test("a node's name stays inside its label", async () => {
  const text = await formatSamples('ovn', [['baton_member_promotable', { node: 'a"} 1\nfake{x="\\' }, true]]);
  expect(text.trim().split('\n').slice(2)).toEqual([
    String.raw`baton_member_promotable{node="a\"} 1\nfake{x=\"\\",resource="ovn"} 1`,
  ]);
});

test('the page names every metric and parameter, and its rules use no other metric', () => {
  const read = (page: string) => readFileSync(join(import.meta.dirname, '../../../docs', page), 'utf8');
  const reference = read('reference/metrics.md') + read('reference/parameters.md');
  const [, rules = ''] = read('guide/controller.md').split('## Alert rules');
  for (const name of [...Object.keys(METRICS), ...Object.keys(ControllerParameters.shape)])
    expect(reference).toContain(`\`${name}\``);
  expect(Object.keys(METRICS)).toEqual(expect.arrayContaining([...rules.match(/baton_\w+/g)!]));
});
