import { expect, test } from 'vitest';
import { warnOfJump } from '../../../../../orchestrator/core/decide/ovn-releases';
import { findJump } from '../../../../../orchestrator/operations/update/decide/controller-order';

const HASHES = {
  '23.03': ['9f8348bc97ef', 'f87a040caa16'],
  '23.03 on RAFT': ['fc8495f29cad', '223ca818d81e'],
  '24.03': ['9365cad252ec', 'ec6f8128eb4d'],
  '25.03': ['7c2ca3554bf5', '2b3e33222c11'],
  '25.03 on RAFT': ['d1c3d530cf2c', '34bf8e0c6a88'],
  patched: ['a', 'b'],
};
type Name = keyof typeof HASHES;

const schemasOf = (name: Name) => ({
  nb: { version: '', hash: HASHES[name][0]! },
  sb: { version: '', hash: HASHES[name][1]! },
});
const installation = (name: Name, northd: string) => ({
  time: '',
  schemas: schemasOf(name),
  versions: { northd },
});

/** One member that runs `live`, and the entry of one that may have been updated. */
function jumpOf(
  live: [Name, string],
  {
    before: old = live,
    after,
    given,
  }: { before?: [Name, string]; after?: [Name, string]; given?: Name } = {},
) {
  const before = installation(...live);
  const databases = Object.fromEntries(
    Object.entries(before.schemas).map(([key, id]) => [key, { live: id, installed: id }]),
  );
  const member = {
    node: 'n1',
    role: 'master',
    report: { databases, installed: before.versions, running: {} },
  };
  const entry = {
    node: 'n2',
    before: installation(...old),
    after: after && installation(...after),
    touched: after && true,
  };
  const rehearsed =
    given &&
    (['nb', 'sb'] as const).map((key) => ({ key, from: before.schemas[key], to: schemasOf(given)[key] }));
  return findJump({ now: 0, members: [member] }, { kind: 'update', nodes: [entry] }, rehearsed);
}

const OLD: [Name, string] = ['23.03', '23.03.1'];

test('nothing is known until the schemas, or a node, show the new release', () => {
  expect(jumpOf(OLD)).toMatchObject({ known: false, advances: false, order: 'first' });
  expect(jumpOf(OLD, { given: 'patched' })).toMatchObject({ known: false, advances: true });
  expect(jumpOf(OLD, { after: ['patched', '23.03.1'] })).toMatchObject({
    known: true,
    advances: true,
    to: 2303,
  });
});

test('the ovn-controllers go first, and last across a jump, however that is known', () => {
  expect(jumpOf(OLD, { given: '24.03' })).toEqual({
    known: true,
    from: 2303,
    to: 2403,
    advances: true,
    order: 'first',
  });
  expect(jumpOf(OLD, { given: '25.03' })).toMatchObject({ known: true, order: 'last' });
  expect(jumpOf(OLD, { after: ['patched', '26.09.0'] })).toMatchObject({ to: 2609, order: 'last' });
  expect(jumpOf(['23.03 on RAFT', '23.03.1'], { given: '25.03 on RAFT' })).toMatchObject({
    to: 2503,
    order: 'last',
  });
});

test('northd tells apart the releases that share their schemas', () => {
  expect(jumpOf(['23.03', '22.12.1'], { after: OLD })).toMatchObject({ from: 2212, to: 2303, order: 'last' });
  expect(jumpOf(['23.03', '22.12.1'], { given: '23.03' }).known).toBe(false);
  expect(jumpOf(OLD, { given: '23.03' })).toMatchObject({ known: true, advances: false, order: 'first' });
});

test('an updated backup, which runs the old schemas beside a new northd, does not blur the old release', () => {
  expect(jumpOf(['23.03', '25.03.0'], { before: OLD, after: ['25.03', '25.03.0'] })).toMatchObject({
    from: 2303,
    to: 2503,
  });
});

test('the warning of a jump, which may come after the plan, states no order of its own', () => {
  const { why } = warnOfJump('23.06.0', '23.09.0')!;
  expect(why).toContain('ovn-match-northd-version=true');
  expect(why).not.toMatch(/\b(first|last|after)\b/);
});
