import { expect, test } from 'vitest';
import { findOverruling } from '../../../../../orchestrator/core/decide/claims';
import {
  judgeMove,
  planSwitchover,
  type Request,
} from '../../../../../orchestrator/operations/switchover/decide/plan';
import { faultHoldName, MOST_HOLDS } from '../../../../../schemas/claims';
import type { Observed } from '../../../../../schemas/observed';
import { buildCluster, HEALTHY } from '../../../observed';
import { aimAt, buildClaim as claim, NOW } from '../build';

const held = { claims: [claim('maintenance to n1')] };
const moving = { claims: [claim('switchover to n2')], constraints: [aimAt('n2')] };
const full = { claims: Array.from({ length: MOST_HOLDS }, (_, index) => claim(`h${index} to n1`)) };
const demoted = { n1: 'parked', n2: 'parked', n3: 'parked' };

test.for<[Request, Record<string, string>, Partial<Observed>, object]>([
  [{}, {}, {}, { wanted: { name: 'switchover', from: 'n1' }, target: 'n2' }],
  [{ hold: 'x' }, {}, {}, { wanted: { kind: 'hold', to: 'n1' }, target: undefined, needless: false }],
  [{ to: 'n1' }, {}, {}, { needless: true }],
  [{ from: 'n2' }, {}, {}, { needless: true }],
  [{ to: 'n1' }, {}, moving, { needless: false }],
  [{ to: 'n3' }, demoted, moving, { kind: 'file' }],
  [{ to: 'n3' }, demoted, {}, { code: 'no-master' }],
  [{}, demoted, {}, { code: 'no-master' }],
  [{ to: 'n2' }, { n2: 'syncing' }, {}, { code: 'not-in-sync' }],
  [
    {},
    { n2: 'offline', n3: 'stopped standby' },
    {},
    { kind: 'refuse', why: 'n2 is offline; n3 is in standby' },
  ],
  [{}, {}, held, { code: 'overruled' }],
  [{ to: 'n2', hold: 'x' }, {}, held, { kind: 'file', overruled: expect.stringContaining('maintenance') }],
  [{ to: 'n2', hold: 'maintenance' }, {}, held, { target: 'n2', overruled: undefined }],
  [{ hold: 'x' }, {}, full, { code: 'too-many-claims' }],
  [{ hold: 'h1' }, {}, full, { kind: 'file' }],
  [{}, {}, { quorum: false }, { code: 'no-quorum' }],
  [{}, {}, { agent: 'stock' }, { code: 'stock-agent' }],
  [{}, {}, { claimsUnreadable: true }, { code: 'unreadable-record' }],
])('the plan for %j with %j (%#)', ([request, states, changes, expected]) => {
  expect(planSwitchover(buildCluster({ ...HEALTHY, ...states }, changes), request)).toMatchObject(expected);
});

test('a conversion is avoided where it can be, and else consented to', () => {
  const cluster = buildCluster();
  cluster.members[1]!.report!.schemaMove = 'convert';
  expect(planSwitchover(cluster, {})).toMatchObject({ target: 'n3', wanted: { convert: undefined } });
  expect(planSwitchover(cluster, { to: 'n2' })).toMatchObject({ target: 'n2', wanted: { convert: true } });
});

test.for<[Record<string, string>, Partial<Observed>, object]>([
  [demoted, moving, { kind: 'waiting' }],
  [{ n1: 'parked', n2: 'master' }, moving, { kind: 'waiting' }],
  [{ n1: 'parked', n2: 'master' }, { vip: { id: 'vip', address: '' } }, { kind: 'waiting' }],
  [{ n1: 'parked', n2: 'master' }, {}, { kind: 'arrived', master: 'n2' }],
  [{ n2: 'offline' }, moving, { kind: 'failed', why: 'n2 is offline' }],
  [{}, {}, { code: 'released' }],
  [{}, { claims: [claim('switchover to n3')] }, { code: 'superseded' }],
  [{}, { claims: [...moving.claims, ...held.claims] }, { kind: 'overruled' }],
])('the progress to n2 with %j (%#)', ([states, changes, expected]) => {
  expect(
    judgeMove(buildCluster({ ...HEALTHY, ...states }, changes), claim('switchover to n2')),
  ).toMatchObject(expected);
});

test('a claim is overruled only by a standing claim that outranks it and rules it out', () => {
  const overruling = (wanted: string, ...claims: Observed['claims']) =>
    findOverruling(buildCluster(HEALTHY, { claims }), claim(wanted));
  expect(overruling('update from n1', ...held.claims)).toBe('the master is held on n1 by claim maintenance');
  expect(overruling('update to n2', claim('x from n2'))).toBe('the master is held off n2 by claim x');
  expect(overruling('y to n2', claim('x to n1', { since: NOW + 9 }))).toContain('claim x');
  expect(overruling('update to n2', claim('x from n3'), claim('switchover to n1'))).toBeUndefined();
  expect(overruling('update to n2', claim('x to n1', { expires: NOW }))).toBeUndefined();
});

test.each(['', 'update', 'switchover', 'restore', '-x', 'a b', '<a>', 'x\n', 'x'.repeat(65)])(
  '%j is no name for a hold',
  (name) => {
    expect(faultHoldName(name)).toBeDefined();
  },
);
