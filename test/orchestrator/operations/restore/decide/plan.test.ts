import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextBackupStep } from '../../../../../agents/member/rules/backup-step';
import { judgeFitness } from '../../../../../agents/member/rules/fitness';
import {
  buildFloor,
  judgeServing,
  listBehind,
  predictSchemaMove,
  refuseRestore,
} from '../../../../../orchestrator/operations/restore/decide/plan';
import { beginHistory } from '../../../../../orchestrator/snapshots/files/position';
import { INFINITY } from '../../../../../schemas/observed';
import {
  answering,
  backup,
  EMPTY,
  floorAt,
  master,
  offline,
  placed,
} from '../../../../agents/member/rules/build';
import { buildCluster, buildMember, HEALTHY } from '../../../observed';

const record = beginHistory(placed('3.2').record, { history: 'anew', term: 10, tag: 'x' });
const RESTORED = { kind: 'placed' as const, record };
const floorOn = (node: string) => buildFloor(floorAt('9.0'), node, ['nb', 'sb'], record.at);

test('after a restore only the restored copy is fit, whatever the others hold and whoever is there', () => {
  const old = fc.oneof(
    fc.constant(EMPTY),
    fc
      .tuple(fc.nat(20), fc.nat(3), fc.constantFrom('', 's'))
      .map(([term, step, seal]) => placed(`${term}.${step}${seal}`)),
  );
  const property = fc.property(old, old, fc.boolean(), fc.boolean(), (own, third, holderIsUp, thirdIsUp) => {
    const c = thirdIsUp ? answering('c', third) : offline('c');
    const holder = holderIsUp ? answering('a', RESTORED) : offline('a');
    expect(judgeFitness(backup({ copy: own }, { floor: floorOn('a'), peers: [holder, c] })).fit).toBe(false);
    const restored = backup({ copy: RESTORED }, { floor: floorOn('me'), peers: [answering('b', own), c] });
    expect(judgeFitness(restored)).toEqual({ fit: true, catchUp: {} });
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test.each(['3.2', '3.3', '9.0s', '15.0'])(
  'an old copy at %s is set aside once the restored one has come',
  (spelling) => {
    const observed = backup(
      { copy: RESTORED, previous: placed(spelling), source: 'a' },
      { floor: floorOn('a'), peers: [master('a', RESTORED)] },
    );
    expect(nextBackupStep(observed)).toMatchObject({ kind: 'drop-previous', setAside: true });
  },
);

test('a member whose files were half replaced is fit under neither floor', () => {
  for (const floor of [floorAt('9.0'), floorOn('me')])
    expect(judgeFitness(backup({ copy: RESTORED }, { floor }, { copy: placed('9.0') })).fit).toBe(false);
});

const claim = (to: string, expires: number) => ({
  name: 'restore',
  kind: 'restore',
  to,
  by: 'ada',
  since: 0,
  expires,
});
const ban = (id: string, on = 'member') => ({ placements: [{ id, node: 'n2', score: -INFINITY, on }] });
const STOPPED = { n1: 'stopped', n2: 'stopped', n3: 'offline' };

test.each([
  [undefined, HEALTHY, {}],
  [undefined, STOPPED, { disabled: true }],
  [undefined, STOPPED, { claims: [claim('n2', 9e12)], ...ban('baton-restore-ovn_rule') }],
  [undefined, HEALTHY, { claims: [claim('n1', 1)] }],
  ['restore-running', STOPPED, { claims: [claim('n1', 9e12)] }],
  ['stock-agent', HEALTHY, { agent: 'stock' }],
  ['no-quorum', HEALTHY, { quorum: false }],
  ['unmanaged', HEALTHY, { managed: false }],
  ['not-a-member', { n1: 'master' }, {}],
  ['standby', { n1: 'master', n2: 'stopped standby' }, {}],
  ['banned', STOPPED, ban('cli-ban')],
  ['master-banned', HEALTHY, ban('cli-ban', 'master')],
  ['kept-out', STOPPED, { constraints: [{ id: 'x', kind: 'keep-out', node: 'n2' }] }],
  ['stopped', STOPPED, { failures: [{ key: 'k', node: 'n2', action: 'start', reason: '' }] }],
])('a restore on n2 is refused with %s in %j, %j', (code, states, changes) => {
  expect(refuseRestore(buildCluster(states, changes), 'n2')?.code).toBe(code);
});

test.each([
  ['1.0.0', 'old', 'on-promote', undefined],
  ['0.9.0', 'older', 'on-promote', 'converts'],
  ['0.9.0', 'older', 'manual', 'schema-skew'],
  ['2.0.0', 'new', 'on-promote', 'schema-skew'],
] as const)(
  'a snapshot of %s (%s) where 1.0.0 is installed, upgraded %s: %s',
  (version, hash, upgrade, code) => {
    const restored = ['nb', 'sb'].map((key) => ({ key, schema: { version, hash }, record }));
    expect(predictSchemaMove(buildMember('n1', 'master'), restored, { upgrade })?.code).toBe(code);
  },
);

test('a master with other data is not the end of a restore', () => {
  expect(judgeServing(buildCluster(), 'n1', 'h', []).kind).toBe('done');
  expect(judgeServing(buildCluster(), 'n1', 'anew', []).kind).toBe('waiting');
  const failures = [{ key: 'k', node: 'n1', action: 'promote', reason: 'no' }];
  const kinds = [[], ['k']].map(
    (known) => judgeServing(buildCluster(STOPPED, { failures }), 'n1', 'h', known).kind,
  );
  expect(kinds).toEqual(['failed', 'waiting']);
});

test('only members that are on their way are waited for', () => {
  const cluster = buildCluster({
    n1: 'master',
    n2: 'syncing',
    n3: 'offline',
    n4: 'stopped standby',
    n5: 'stopped',
  });
  expect(listBehind(cluster).map(({ coming }) => coming)).toEqual([true, false, false, true]);
});
