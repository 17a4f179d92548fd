import { expect, test } from 'vitest';
import { warnOfJump } from '../../../../../orchestrator/core/decide/ovn-releases';
import { orderControllers } from '../../../../../orchestrator/operations/update/decide/controller-order';

const installation = (northd: string, nb = 'a', sb = 'b') => ({
  time: '',
  schemas: { nb: { version: '', hash: nb }, sb: { version: '', hash: sb } },
  versions: { northd },
});
const update = (before, after?) => ({
  kind: 'update' as const,
  nodes: [{ node: 'n1', state: 'waiting' as const, before, after }],
});

test('the ovn-controllers go first, and last across a jump, however that is known', () => {
  const old = installation('23.06.0', '7206585c8f23', '1e6167c9bc0f');
  expect(orderControllers(update(old))).toBe('first');
  expect(orderControllers(update(old, installation('24.03.2')), { warnings: [] })).toBe('first');
  expect(orderControllers(update(old), { warnings: [warnOfJump('23.06.0', '23.09.0')!] })).toBe('last');
  expect(orderControllers(update(old, installation('23.09.0')))).toBe('last');
  expect(orderControllers(update(old, installation('23.06.0', '2c2fdf05f10d', '1c3743ad4b96')))).toBe('last');
});

test('a restart, and a set with no Southbound, say nothing of them', () => {
  expect(orderControllers({ ...update(installation('23.06.0')), kind: 'restart' })).toBeUndefined();
  expect(orderControllers(update({ ...installation('23.06.0'), schemas: {} }))).toBeUndefined();
});

test('the warning of a jump, which may come after the plan, states no order of its own', () => {
  const { why } = warnOfJump('23.06.0', '23.09.0')!;
  expect(why).toContain('ovn-match-northd-version=true');
  expect(why).not.toMatch(/\b(first|last|after)\b/);
});
