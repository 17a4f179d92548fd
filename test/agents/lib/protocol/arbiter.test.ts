import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  arbitrate,
  findFailedHandOver,
  findClaimWork,
  LASTING_MILLISECONDS,
  MOST_TRIES,
} from '../../../../agents/lib/protocol/arbiter';
import { addClaim, admits, rankClaims } from '../../../../agents/lib/protocol/claim-rank';
import { ClaimKind } from '../../../../schemas/claims';
import { findMaster, INFINITY, type Observed } from '../../../../schemas/observed';
import { aimAt, buildClaim as claim, NOW } from '../../../orchestrator/operations/switchover/build';
import { buildCluster, buildMember, HEALTHY } from '../../../orchestrator/observed';

/** The target, and then each claim's code. */
function rule(states: Record<string, string>, claims: string[], changes: Partial<Observed> = {}) {
  const { target = 'stay', verdicts } = arbitrate(
    buildCluster(
      { ...HEALTHY, ...states },
      { claims: claims.map((text, since) => claim(text, { since })), ...changes },
    ),
  );
  return [target, ...verdicts.map(({ claim: { name }, code }) => `${name}:${code}`)].join(' ');
}

const place = (node: string, score: number) => ({
  placements: [{ id: 'mine', node, score, on: 'master' as const }],
});
const underWay = { constraints: [aimAt('n2')] };
const failed = { failures: [{ key: '', node: 'n2', action: 'promote', reason: 'x' }] };

test.for<[Record<string, string>, string[], Partial<Observed>, string]>([
  [{}, ['a to n1'], {}, 'stay a:satisfied'],
  [{}, ['a to n3'], {}, 'n3 a:moving'],
  [{ n2: 'syncing' }, ['a from n1'], {}, 'n3 a:moving'],
  [{}, ['a to n2', 'b to n3'], {}, 'n2 a:moving b:overruled'],
  [{}, ['switchover to n2', 'update to n3'], {}, 'n3 update:moving switchover:overruled'],
  [{}, ['update to n3', 'a to n1'], {}, 'stay a:satisfied update:overruled'],
  [{}, ['a to n1', 'restore to n2'], {}, 'n2 restore:moving a:overruled'],
  [{}, ['a from n2', 'update from n1'], {}, 'n3 a:satisfied update:moving'],
  [{}, ['a from n2', 'b from n3', 'update from n1'], {}, 'stay a:satisfied b:satisfied update:overruled'],
  [{ n3: 'offline' }, ['a from n1', 'update to n3'], {}, 'n2 a:moving update:not-a-backup'],
  [{ n3: 'offline' }, ['a from n2', 'update from n1'], {}, 'stay a:satisfied update:not-a-backup'],
  [{ n3: 'offline' }, ['a to n3', 'switchover to n2'], {}, 'stay a:not-a-backup switchover:overruled'],
  [{}, ['a to gone'], {}, 'stay a:no-member'],
  [{ n2: 'syncing' }, ['a to n2'], {}, 'stay a:not-in-sync'],
  [{ n2: 'in-sync unfit' }, ['a to n2'], {}, 'stay a:unfit'],
  [{ n2: 'in-sync standby' }, ['a to n2'], {}, 'stay a:standby'],
  [{}, ['a to n2'], { managed: false }, 'stay a:unmanaged'],
  [{}, ['a to n2'], place('n2', -INFINITY), 'stay a:constrained'],
  [{}, ['a to n2'], place('n1', 900), 'stay a:constrained'],
  [{}, ['a to n2'], place('n1', 899), 'n2 a:moving'],
  [{}, ['a to n2'], failed, 'stay a:promote-failed'],
  [{ n2: 'failed' }, ['a to n2'], failed, 'stay a:promote-failed'],
  [{ n1: 'offline', n2: 'parked', n3: 'parked' }, ['a to n2'], {}, 'stay a:no-master'],
  [{ n1: 'parked', n2: 'parked', n3: 'parked' }, ['a to n2'], underWay, 'n2 a:moving'],
  [{ n1: 'parked', n2: 'master promote' }, ['a to n2'], underWay, 'n2 a:moving'],
  [{ n1: 'parked', n2: 'master' }, ['a to n2'], underWay, 'stay a:satisfied'],
  [{ n1: 'parked', n2: 'parked unfit' }, ['a to n2'], underWay, 'stay a:unfit'],
  [{ n1: 'parked', n2: 'parked' }, ['a to n3'], underWay, 'stay a:no-master'],
  [{ n2: 'detached' }, ['a to n2'], underWay, 'stay a:not-in-sync'],
  [{}, ['a to n3'], underWay, 'n3 a:moving'],
  [{}, [], underWay, 'stay'],
])('%j with %j and %j: %s', ([states, claims, changes, expected]) => {
  expect(rule(states, claims, changes)).toBe(expected);
});

test("the constraints stay until the new master's score is the highest", () => {
  const cluster = buildCluster({ n1: 'parked', n2: 'master' }, { claims: [claim('a to n2')], ...underWay });
  cluster.members[0]!.score = 1000;
  expect(arbitrate(cluster)).toMatchObject({ target: 'n2', add: [], remove: [] });
  cluster.members[0]!.score = 100;
  expect(arbitrate(cluster)).toMatchObject({ add: [], remove: underWay.constraints });
});

test('only an update, a restore or a claim that was told so converts the schemas', () => {
  const cluster = buildCluster();
  cluster.members[1]!.report!.schemaMove = 'convert';
  cluster.members[2]!.score = 40;
  const targetOf = (...claims: Observed['claims']) => arbitrate({ ...cluster, claims }).target;
  expect(targetOf(claim('a to n2'))).toBeUndefined();
  expect(targetOf(claim('a to n2', { convert: true }))).toBe('n2');
  expect(targetOf(claim('a from n1', { convert: true }))).toBe('n3');
  expect(targetOf(claim('a from n3'), claim('update to n2'))).toBe('n2');
});

test('an expired claim goes, and a switchover ends with its move', () => {
  const claims = [claim('update to n2', { expires: NOW }), claim('switchover to n1', { tries: 1 })];
  expect(arbitrate(buildCluster(HEALTHY, { claims }))).toMatchObject({ target: undefined, claims: [] });
});

test('tries come back once the master has stayed, or the claim is filed again', () => {
  const spent = (arrived: number) =>
    buildCluster(HEALTHY, { claims: [claim('a to n2', { tries: MOST_TRIES, arrived })] });
  expect(arbitrate(spent(NOW - LASTING_MILLISECONDS))).toMatchObject({
    target: 'n2',
    claims: [{ tries: 1 }],
  });
  const { target, claims } = arbitrate(spent(NOW - 1000));
  expect(target).toBeUndefined();
  const later = buildCluster(HEALTHY, { claims, now: NOW + 10 * LASTING_MILLISECONDS });
  expect(arbitrate(later).verdicts).toMatchObject([{ state: 'abandoned' }]);
  const again = addClaim(later, claim('a to n2'), { by: 'ada' });
  expect(arbitrate({ ...later, claims: again })).toMatchObject({
    target: 'n2',
    claims: [{ since: claims[0]!.since }],
  });
});

test('the master steers, and a backup only while there is none', () => {
  const steerers = (cluster: Observed) => ['n1', 'n2', 'n3'].filter((node) => findClaimWork(cluster, node));
  expect(steerers(buildCluster(HEALTHY, underWay))).toEqual(['n1']);
  expect(steerers(buildCluster({ ...HEALTHY, n1: 'parked' }, underWay))).toEqual(['n1', 'n2', 'n3']);
  expect(steerers(buildCluster(HEALTHY, { claims: [claim('a to n1'), claim('b to n2')] }))).toEqual([]);
});

test("promoting the master that a hand-over pushed off ends that hand-over, as does its target's failed promote", () => {
  const constraints = [
    aimAt('n2'),
    { id: 'from', kind: 'hand-over-from' as const, node: 'n1' },
    { id: 'out', kind: 'keep-out' as const, node: 'n3' },
  ];
  const cluster = buildCluster(HEALTHY, { constraints });
  expect(['n1', 'n2', 'n3'].map((node) => findFailedHandOver(cluster, node))).toEqual([
    ['to-n2', 'from'],
    [],
    [],
  ]);
  const failures = ['n2', 'n3'].map((node) => ({ key: node, node, action: 'promote', reason: '' }));
  expect(['n2', 'n3'].map((node) => findFailedHandOver({ ...cluster, failures }, node))).toEqual([
    ['to-n2', 'from'],
    [],
  ]);
});

describe('for any claims, members and leftovers', () => {
  const NODES = ['n1', 'n2', 'n3', 'n4'];
  const node = fc.constantFrom(...NODES);
  const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const anyClaim = fc
    .record({
      name: fc.constantFrom('a', 'b', 'c', 'd'),
      kind: fc.constantFrom(...ClaimKind.options),
      to: maybe(node),
      from: maybe(node),
      by: fc.constant('ada'),
      since: fc.nat(3),
      expires: maybe(fc.constantFrom(NOW - 1, NOW + 1)),
    })
    .map((each) => (each.kind === 'hold' ? each : { ...each, name: each.kind }));
  const anyConstraint = fc
    .tuple(
      node,
      fc.constantFrom('hand-over-to' as const, 'hand-over-from' as const),
      maybe(fc.constantFrom(NOW - 1, NOW + 1)),
    )
    .map(([each, kind, expires]) => ({ id: `${kind}-${each}`, kind, node: each, expires }));
  const anyState = fc.constantFrom(
    'in-sync',
    'in-sync',
    'in-sync',
    'syncing',
    'detached',
    'in-sync unfit',
    'offline',
    'stopped',
  );
  const anyCluster = fc
    .record({
      states: fc.tuple(anyState, anyState, anyState),
      claims: fc.uniqueArray(anyClaim, { selector: ({ name }) => name }),
      constraints: fc.uniqueArray(anyConstraint, { selector: ({ id }) => id, maxLength: 3 }),
      sticky: fc.boolean(),
    })
    .map(({ states: [n2, n3, n4], ...changes }) => buildCluster({ n1: 'master', n2, n3, n4 }, changes));
  const check = (predicate: (cluster: Observed) => void) =>
    fc.assert(fc.property(anyCluster, predicate), { seed: 4, numRuns: 1000 });

  function enact(cluster: Observed): Observed {
    const { claims, add, remove } = arbitrate(cluster);
    const added = add.map((each) => ({ ...each, id: `${each.kind}-${each.node}`, expires: NOW + 1 }));
    return {
      ...cluster,
      claims,
      constraints: [...cluster.constraints.filter((each) => !remove.includes(each)), ...added],
    };
  }

  /** Lets the agents and Pacemaker take turns until neither has anything to do, and counts the hand-overs. */
  function run(start: Observed, moveTo = (target: string) => target) {
    let [cluster, moves] = [start, 0];
    for (let turn = 0; turn < 100; turn++) {
      cluster = enact(cluster);
      const aim = cluster.constraints.find(({ kind }) => kind === 'hand-over-to');
      if (!aim) return { cluster, moves };
      const [old, next] = [findMaster(cluster)!.node, moveTo(aim.node)];
      const members = cluster.members.map((each) =>
        each.node === next
          ? buildMember(next, 'master')
          : each.node === old
            ? buildMember(old, 'in-sync')
            : each,
      );
      cluster = { ...cluster, members, constraints: next === aim.node ? cluster.constraints : [] };
      moves++;
    }
    throw new Error('it never came to rest');
  }

  test('a hand-over begins only to a fit member that is in sync, and one write is enough', () => {
    check((cluster) => {
      for (const { node: target } of arbitrate(cluster).add.filter(({ kind }) => kind === 'hand-over-to'))
        expect(cluster.members.find((each) => each.node === target)).toMatchObject({
          sync: 'in-sync',
          report: { unfit: undefined },
        });
      const after = enact(cluster);
      expect(findClaimWork(after, 'n1')).toBeUndefined();
      expect(new Set(after.constraints.map(({ kind }) => kind)).size).toBe(after.constraints.length);
    });
  });

  test('the order in the record plays no part', () => {
    check((cluster) => {
      const reversed = arbitrate({ ...cluster, claims: cluster.claims.toReversed() });
      expect(reversed).toEqual(arbitrate(cluster));
    });
  });

  test('one hand-over gives the winner its wish if any member can, and then nothing is written', () => {
    check((start) => {
      const { cluster, moves } = run({ ...start, constraints: [] });
      expect(moves).toBeLessThanOrEqual(1);
      const master = findMaster(cluster)!.node;
      const [winner] = rankClaims(start.claims.filter(({ expires = Infinity }) => expires > NOW));
      const able = start.members.filter(
        ({ role, sync, report }) => role === 'master' || (sync === 'in-sync' && !report?.unfit),
      );
      if (winner && able.some((each) => admits(winner, each.node))) expect(admits(winner, master)).toBe(true);
      expect(findClaimWork(cluster, master)).toBeUndefined();
    });
  });

  test('hand-overs that never succeed come to an end', () => {
    check((start) => {
      const { moves } = run({ ...start, constraints: [] }, () => 'n1');
      expect(moves).toBeLessThanOrEqual(MOST_TRIES * start.claims.length);
    });
  });
});
