import { expect, test } from 'vitest';
import { sampleStatus } from '../../../../../orchestrator/inspect/metrics/decide/samples';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import type { Suspect } from '../../../../../schemas/lost-writes';
import { buildCluster } from '../../../observed';

function diagnoseWith(suspects: Record<string, Suspect[]>) {
  const cluster = structuredClone(buildCluster());
  const { databases } = cluster.members[1]!.report!;
  for (const key of Object.keys(suspects)) databases[key] = { ...databases[key]!, suspects: suspects[key] };
  return diagnose(cluster);
}

const file = (stamp: string, tag: string, holds: Suspect['holds'], rows = {}) => ({
  stamp,
  tag,
  holds,
  rows,
});

test('each set with lost writes is a problem, by the name that list gives it, and the cluster is converged', () => {
  const status = diagnoseWith({
    nb: [file('1.002Z', 'a', 'lost', { ACL: 1, Logical_Switch: 2 }), file('7Z', 'b', 'lost', { ACL: 4 })],
    sb: [file('1.001Z', 'a', 'nothing'), file('9Z', 'c', 'unknown', { Chassis: 3 })],
  });
  expect(status).toMatchObject({ health: 'degraded', converged: true });
  expect(status.problems).toMatchObject([
    {
      code: 'lost-writes',
      node: 'n2',
      why: expect.stringMatching(
        /files hold .*\(rows of nb: Logical_Switch 2, ACL 1\).*baton snapshot delete 1.001Z-set-aside-n2$/,
      ),
      mend: 'baton snapshot diff 1.001Z-set-aside-n2',
    },
    { mend: 'baton snapshot diff 7Z-set-aside-n2' },
    { why: expect.stringMatching(/may hold .*Chassis 3/) },
  ]);
  expect(sampleStatus(status).filter(([name]) => name === 'baton_lost_rows')).toEqual([
    ['baton_lost_rows', { node: 'n2', database: 'nb', table: 'ACL' }, 5],
    ['baton_lost_rows', { node: 'n2', database: 'nb', table: 'Logical_Switch' }, 2],
  ]);
});

test('a second file of one database and term begins another set', () => {
  const { problems } = diagnoseWith({
    nb: [file('1Z', 'a', 'lost', { ACL: 1 }), file('3Z', 'a', 'lost', { ACL: 4 })],
    sb: [file('2Z', 'a', 'nothing'), file('4Z', 'a', 'nothing')],
  });
  expect(problems).toMatchObject([
    { why: expect.stringContaining('ACL 1'), mend: 'baton snapshot diff 1Z-set-aside-n2' },
    { why: expect.stringContaining('ACL 4'), mend: 'baton snapshot diff 3Z-set-aside-n2' },
  ]);
});

test('it is not healthy before the files are compared, and is once they hold nothing', () => {
  expect(diagnoseWith({ nb: [file('1Z', 'a', 'pending')] })).toMatchObject({
    health: 'degraded',
    converged: true,
    problems: [{ code: 'comparing', mend: null }],
  });
  expect(diagnoseWith({ nb: [file('1Z', 'a', 'nothing')] }).health).toBe('healthy');
});
