import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { explainWait } from '../../../../../orchestrator/core/decide/wait';
import {
  addConsent,
  judgeSalvage,
  planSalvage,
  survey,
} from '../../../../../orchestrator/operations/salvage/decide/plan';
import { formatSurvey } from '../../../../../orchestrator/operations/salvage/format';
import { INFINITY, type Observed } from '../../../../../schemas/observed';
import { buildCluster, buildFloor, buildPosition } from '../../../observed';

const manual = readFileSync(new URL('../../../../../docs/guide/salvage.md', import.meta.url), 'utf8');
const floor = buildFloor('1.2', 'n3');

/** Each of `copies` is a position, `empty` or `old`, or one for nb and one for sb; and then any other state. */
function stranded(copies: string[], changes: Partial<Observed> = {}) {
  const states = [...copies, 'empty offline'].slice(0, 3).map((each) => each.split(' '));
  const cluster = buildCluster(
    Object.fromEntries(
      states.map(([, ...state], index) => [`n${index + 1}`, state.join(' ') || 'parked unfit']),
    ),
    { floor, ...changes },
  );
  for (const [index, { report }] of cluster.members.entries()) {
    const [nb = '', sb = nb] = states[index]![0]!.split('/');
    for (const [key, copy] of Object.entries(report ? { nb, sb } : {})) {
      const position = copy.includes('.') ? buildPosition(copy) : undefined;
      Object.assign(report!.databases[key]!, { position, unplaced: copy === 'old' || undefined });
    }
  }
  return cluster;
}

const ban = { placements: [{ id: 'ban', node: 'n2', score: -INFINITY, on: 'master' as const }] };

test.each<[string, Observed, string?]>([
  ['has-master', stranded(['1.2 master', '1.1'])],
  ['promotable', stranded(['1.1', '1.2 parked'])],
  ['master-banned', stranded(['1.1', '1.2 parked'], ban), 'n1'],
  ['master-banned', stranded(['1.0', '1.1'], ban)],
  ['unmanaged', stranded(['1.0', '1.1'], { managed: false })],
  ['no-quorum', stranded(['1.0', '1.1'], { quorum: false })],
  ['in-transition', stranded(['1.0', '1.1', '1.2 stopped start'])],
  ['no-report', stranded(['1.0', '1.1 active'])],
  ['stock-agent', stranded(['1.0', '1.1'], { agent: 'stock' })],
  ['not-running', stranded(['1.0', '1.1']), 'n3'],
  ['none-running', stranded(['1.0 stopped', '1.1 stopped'])],
  ['ambiguous', stranded(['old', 'old'])],
  ['ambiguous', stranded(['old', '1.1'])],
  ['ambiguous', stranded(['1.0/1.1', '1.1/1.0'])],
  ['ambiguous', stranded(['other:9.0', '1.1'])],
  ['ambiguous', stranded(['1.1/empty', '1.0'])],
  ['ambiguous', stranded(['empty', '1.1/empty'])],
  ['only-empty', stranded(['empty', 'empty'])],
])('it refuses with %s (%#)', (code, cluster, node) => {
  expect(planSalvage(cluster, node)).toMatchObject({ kind: 'refuse', code });
  expect(manual).toContain(`\`${code}\``);
});

test.each([
  [['1.0', '1.1'], 'n2'],
  [['1.1', '1.1'], 'n1'],
  [['empty', '1.0'], 'n2'],
  [['empty', 'old'], 'n2'],
  [['1.0', '1.1 stopped'], 'n1'],
])('of %j the default is %s', (copies, node) => {
  expect(planSalvage(stranded(copies), undefined)).toMatchObject({ kind: 'salvage', node });
});

test('of two at one position, the default is the one that lost the master last', () => {
  const cluster = stranded(['1.1', '1.1']);
  cluster.members[0]!.report!.outlastedBy = 1;
  expect(planSalvage(cluster, undefined)).toMatchObject({ node: 'n2' });
});

test('a full disk is refused, since the member would not obey', () => {
  const cluster = stranded(['1.0', '1.1']);
  cluster.members[1]!.report!.unfit = { code: 'disk-full', why: '' };
  expect(planSalvage(cluster, 'n2')).toMatchObject({ code: 'disk-full' });
});

test('a worse choice names every copy that it gives up', () => {
  expect(planSalvage(stranded(['1.0', '1.1/1.0', '1.2 stopped']), 'n1')).toMatchObject({
    losses: [
      { code: 'behind-floor', why: expect.stringContaining('nb and sb from 1.0 to 1.2') },
      { code: 'ahead', node: 'n2', why: expect.stringMatching(/to nb from 1.0 to 1.1.*aside there/) },
      { code: 'ahead', node: 'n3', why: expect.stringContaining('when it returns') },
    ],
  });
});

test('an empty database is the first loss, and has no position in the consent', () => {
  const plan = planSalvage(stranded(['1.1/empty', '1.0']), 'n1');
  expect(plan).toHaveProperty('positions', { nb: buildPosition('1.1') });
  expect(plan).toHaveProperty('losses.0.why', expect.stringContaining('sb WILL BE EMPTY'));
});

test("the manual's example is what it prints", () => {
  const cluster = stranded(['1.0', '1.1']);
  const lines = formatSurvey(
    survey({ ...cluster, resource: 'ovndb_servers' }, planSalvage(cluster, undefined)),
  );
  expect(manual).toContain(lines.join('\n'));
});

const consent = { node: 'n2', by: 'ada', positions: buildFloor('1.1').positions };
const consented = { floor: addConsent(floor, consent) };
const failures = [{ key: 'new', node: 'n2', action: 'promote', reason: 'x' }];

test('the consent lowers nothing', () => {
  expect(consented.floor).toEqual({ ...floor, salvage: consent });
});

test.each([
  ['waiting', stranded(['1.0', '1.1'], consented)],
  ['waiting', stranded(['1.0', '2.0 master'], consented)],
  ['waiting', stranded(['1.0', '2.0 master'], { vip: { id: 'vip', address: '192.0.2.10' } })],
  ['done', stranded(['1.0', '2.0 master'])],
  ['failed', stranded(['1.0', '1.1'])],
  ['failed', stranded(['1.0', '1.2'], consented)],
  ['failed', stranded(['1.0', '1.1 stopped'], consented)],
  ['failed', stranded(['1.2 master', '1.1'], consented)],
  ['failed', stranded(['1.0', '1.1'], { ...consented, failures })],
])('a salvage is %s (%#)', (kind, cluster) => {
  expect(judgeSalvage(cluster, stranded(['1.0', '1.1']), consent).kind).toBe(kind);
});

test('no salvage puts a master beside one that may still serve', () => {
  const cluster = stranded(['1.2', '1.2']);
  for (const { report } of cluster.members.slice(0, 2))
    report!.unfit = { code: 'rival-master', why: 'n3 may still serve as the master' };
  expect(explainWait(cluster)).toMatchObject({ code: 'rival-master', mend: expect.stringContaining('n3') });
  expect(planSalvage(cluster, 'n1')).toMatchObject({ kind: 'refuse', code: 'rival-master' });
});
