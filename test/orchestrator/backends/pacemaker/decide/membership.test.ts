import { expect, test } from 'vitest';
import { applyReports } from '../../../../../orchestrator/backends/pacemaker/decide/membership';
import type { MemberReport } from '../../../../../schemas/member-report';
import { buildMember, buildReport } from '../../../observed';

const following = { sync: 'in-sync', source: 'n1' } as const;

function judge(report: MemberReport | undefined, master = buildMember('n1', 'master')) {
  const { role, sync } = applyReports([master, { ...buildMember('n2', 'backup'), report }])[1]!;
  return sync ?? role;
}

test.each([
  ['agrees with the master', buildReport(following), 'in-sync'],
  ['names another source', buildReport({ ...following, source: 'n3' }), 'syncing'],
  ['is of another term', buildReport(following, { term: 0 }), 'syncing'],
  ['has another live schema', buildReport(following, { live: 'new' }), 'syncing'],
  ['says detached', buildReport({ sync: 'detached' }), 'detached'],
  ['says active', buildReport({ role: 'active' }), 'active'],
  ['is from before the start', buildReport({ role: 'stopped' }), 'unknown'],
  ['is missing', undefined, 'unknown'],
])('a backup whose report %s', (_name, report, expected) => {
  expect(judge(report)).toBe(expected);
});

test("a backup's step may trail the master's", () => {
  const master = buildMember('n1', 'master');
  master.report!.databases.nb!.position!.step = 5;
  expect(judge(buildReport(following), master)).toBe('in-sync');
});

test('no backup is in sync with a master that Pacemaker has lost', () => {
  expect(judge(buildReport(following), buildMember('n1', 'failed'))).toBe('unknown');
});
