import { expect, test } from 'vitest';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import { readInstallation } from '../../../../../schemas/installation';
import type { Observed } from '../../../../../schemas/observed';
import type { NodeEntry, UpdateRecord } from '../../../../../schemas/update-record';
import { buildCluster, buildReport, HEALTHY } from '../../../observed';

const OUTSIDE = expect.stringMatching(/^a package was changed here outside baton update: (?!.*mid-update)/);
const NOT_OUTSIDE = expect.not.stringContaining('outside');
const UPDATE = 'baton update --run COMMAND';
const [OLD, NEW] = ['old', 'new'].map((installed) => readInstallation(buildReport({}, { installed }), ''));

function withUpdate(cluster: Observed, n3: Partial<NodeEntry>, finished?: string): Observed {
  const nodes = [{ node: 'n3', state: 'waiting', before: OLD, ...n3 }];
  const lease = { since: cluster.now };
  return {
    ...cluster,
    update: { record: { kind: 'update', settings: {}, nodes, lease, finished } as UpdateRecord },
  };
}

const upgradedBackup = () => buildCluster({ ...HEALTHY, n3: 'in-sync new' });
const updated = { state: 'done', touched: true, after: NEW } as const;

test.each([
  ['with no update', upgradedBackup(), OUTSIDE, UPDATE],
  [
    'since the last update',
    withUpdate(upgradedBackup(), { ...updated, after: OLD }, 'then'),
    OUTSIDE,
    UPDATE,
  ],
  ['before its turn', withUpdate(upgradedBackup(), {}), OUTSIDE, null],
  [
    'in its turn',
    withUpdate(upgradedBackup(), updated),
    expect.stringContaining('normal in mid-update'),
    null,
  ],
  ['by an update that left the schema', withUpdate(upgradedBackup(), updated, 'then'), NOT_OUTSIDE, UPDATE],
])('a backup that got new schemas %s is a note', (_, cluster, why, mend) => {
  const { health, notes } = diagnose(cluster);
  expect(health).toBe('healthy');
  expect(notes.filter(({ node }) => node)).toEqual([{ code: 'schema-pending', node: 'n3', why, mend }]);
});

test('a backup that the others have left behind is not said to be upgraded', () => {
  const cluster = upgradedBackup();
  cluster.members[2]!.report!.schemaMove = 'left-before';
  expect(diagnose(cluster).notes).toMatchObject([{ why: NOT_OUTSIDE, mend: UPDATE }]);
});

test.each([
  ['in-sync', UPDATE],
  ['in-sync new', 'baton schema upgrade'],
])('new schemas on the master, with backups that are %s, are mended by %s', (backup, mend) => {
  const cluster = buildCluster({ n1: 'master new', n2: backup, n3: backup });
  cluster.members[0]!.report!.problems.push({ code: 'schema-skew', why: 'they are newer' });
  expect(diagnose(cluster).problems).toEqual([{ code: 'schema-skew', node: 'n1', why: OUTSIDE, mend }]);
});

test('new programs under running members are mended by a restart', () => {
  const cluster = buildCluster();
  for (const { report } of cluster.members) report!.installed.ovs = '3.1.1';
  const notes = ['n1', 'n2', 'n3'].map((node) => ({
    code: 'restart-pending',
    node,
    why: OUTSIDE,
    mend: 'baton restart',
  }));
  expect(diagnose(cluster)).toMatchObject({ health: 'healthy', notes });
});

test('a new northd on a backup alone is seen, though none runs there', () => {
  const cluster = buildCluster();
  cluster.members[2]!.report!.installed.northd = '23.03.2';
  const why = expect.stringMatching(
    /outside baton update.*northd is 23.03.1 on n1, 23.03.1 on n2, 23.03.2 on n3$/,
  );
  expect(diagnose(cluster).notes).toEqual([{ code: 'mixed-releases', node: null, why, mend: UPDATE }]);
  expect(diagnose(withUpdate(cluster, updated)).notes).toMatchObject([{ code: 'update-running' }]);
});
