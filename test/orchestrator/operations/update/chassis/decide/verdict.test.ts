import { expect, test } from 'vitest';
import { boundController } from '../../../../../../orchestrator/core/decide/ovn-releases';
import {
  chooseOrder,
  describeUnattended,
  judgeAttended,
  judgeUnattended,
  listBehind,
} from '../../../../../../orchestrator/operations/update/chassis/decide/verdict';

const OF_2203 = ['port-up-notif', 'ct-no-masked-label'];
const OF_2303 = [...OF_2203, 'mac-binding-timestamp', 'ovn-ct-lb-related'];
const OF_2403 = [...OF_2303, 'fdb-timestamp', 'ls-dpg-column', 'ct-commit-nat-v2'];
const OF_2503 = [
  ...OF_2403,
  'ct-commit-to-zone',
  'ovn-sample-with-registers',
  'ct-next-zone',
  'ct-label-flush',
];

test.each([
  ['no key', ['datapath-type'], undefined, undefined],
  ['22.03.0', ['port-up-notif'], 2103, 2206],
  ['23.03', OF_2303, 2209, 2309],
  ['24.03.0', OF_2403, 2309, 2409],
  [
    '24.03.6, with its backports',
    [...OF_2403, 'ct-commit-to-zone', 'ct-next-zone', 'ct-state-save'],
    2403,
    2409,
  ],
  ['25.03.0', OF_2503, 2503, 2509],
  [
    'one that has dropped the early keys',
    [...OF_2503.slice(4), 'ct-state-save', 'ovn-evpn-local-ip'],
    2509,
    undefined,
  ],
])('the keys of %s', (_, keys, atLeast, olderThan) => {
  expect(boundController(keys)).toEqual({ atLeast, olderThan });
});

const chassis = (name: string, keys: string[]) => ({
  name,
  hostname: name,
  remote: false,
  ...boundController(keys),
});
const ROLLING = { known: true, from: 2303, to: 2403, advances: true, order: 'first' as const };
const FAR = { ...ROLLING, to: 2503, order: 'last' as const };
const judge = (all, jump, looks = {}) =>
  judgeUnattended(listBehind(all, jump), jump, new Map(Object.entries(looks)));

test('central does not go first past an older chassis, which is named', () => {
  const fleet = [chassis('new', OF_2403), chassis('old', OF_2303), chassis('mute', [])];
  expect(judge(fleet, ROLLING)).toMatchObject({
    code: 'chassis-behind',
    why: expect.stringContaining('the chassis old, whose'),
  });
  expect(judge(fleet, ROLLING, { old: { pinned: true } })).toBeUndefined();
  expect(judge(fleet, ROLLING, { old: { release: 2403 } })).toBeUndefined();
});

test('what cannot be told is said, and not refused', () => {
  const fleet = [chassis('new', OF_2403), chassis('mute', [])];
  expect(judge(fleet, ROLLING)).toBeUndefined();
  expect(describeUnattended(ROLLING, fleet, []).join()).toContain(
    'cannot tell whether these have OVN 24.03: new, mute',
  );
  expect(judge([chassis('old', OF_2303)], FAR)).toBeUndefined();
});

test('a point release refuses nothing, and names those that would freeze', () => {
  const [fleet, jump] = [[chassis('old', OF_2203)], { ...ROLLING, to: 2303, advances: false }];
  expect(judge(fleet, jump)).toBeUndefined();
  expect(describeUnattended(jump, fleet, fleet).join()).toMatch(/If they are pinned, these freeze .*: old\./);
});

test('across a jump, a chassis must be pinned, and new enough to heed its pin', () => {
  expect(judge([chassis('old', OF_2303)], FAR, { old: { pinned: false } })?.code).toBe('chassis-behind');
  expect(judge([chassis('old', OF_2303)], FAR, { old: { pinned: true } })).toBeUndefined();
  const ancient = [chassis('old', ['port-up-notif'])];
  expect(judge(ancient, FAR, { old: { pinned: true } })?.why).toContain('too old to heed a pin');
  expect(judgeAttended({}, ancient, FAR)?.why).toContain('too old to heed a pin');
});

test('chassis that are too far behind go last, wherever the central nodes come from', () => {
  const arrived = { ...ROLLING, from: 2503, to: 2503, advances: false };
  expect(chooseOrder([chassis('a', OF_2303)], arrived)).toBe('last');
  expect(chooseOrder([chassis('a', OF_2403)], arrived)).toBe('first');
  expect(chooseOrder([chassis('a', OF_2303)], ROLLING)).toBe('first');
});

test('a run refuses a chassis that it could not reach safely, or could not check', () => {
  const fleet = [{ ...chassis('a', OF_2303), hostname: '-oProxyCommand=x' }];
  expect(judgeAttended({}, fleet, ROLLING)?.code).toBe('chassis-hostname');
  expect(judgeAttended({ silenced: 'off' }, [chassis('a', OF_2303)], ROLLING)?.code).toBe(
    'chassis-unchecked',
  );
});
