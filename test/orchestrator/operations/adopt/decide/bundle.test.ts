import { expect, test } from 'vitest';
import {
  findHolder,
  findSkew,
  judgeArrival,
  judgeGone,
} from '../../../../../orchestrator/operations/adopt/decide/bundle';
import { buildCluster } from '../../../observed';

const keepingOut = (...nodes: string[]) => ({
  constraints: nodes.map((node) => ({ id: node, kind: 'keep-out' as const, node })),
});
const DOWN = { n1: 'stopped', n2: 'stopped', n3: 'stopped' };

test('without a master, only a member that was left alone is known to hold every write', () => {
  expect(findHolder(buildCluster())).toBe('n1');
  expect(findHolder(buildCluster(DOWN, keepingOut('n1', 'n3')))).toBe('n2');
  expect(findHolder(buildCluster(DOWN, keepingOut('n1')))).toBeUndefined();
  expect(findHolder(buildCluster({ n1: 'parked' }))).toBeUndefined();
});

test('a container is not gone while it stops, or while its host is out of sight', () => {
  const judge = (n2: string) => judgeGone(buildCluster({ n1: 'master', n2 }), ['n2']).kind;
  expect(['stopped', 'stopped stop', 'offline', 'in-sync'].map(judge)).toEqual([
    'done',
    'waiting',
    'waiting',
    'waiting',
  ]);
});

test('a backup has arrived once it is in sync, or if the operator keeps it down', () => {
  const judge = (n2: string) => judgeArrival(buildCluster({ n1: 'master', n2 }), 'n2', 'backup', []).kind;
  expect(['in-sync', 'syncing', 'stopped', 'stopped standby'].map(judge)).toEqual([
    'done',
    'waiting',
    'waiting',
    'done',
  ]);
});

test('a master has arrived with its VIP, and only a new failure ends the wait', () => {
  const failures = [{ key: 'k', node: 'n1', action: 'start', reason: 'no image' }];
  expect(judgeArrival(buildCluster(undefined, { failures }), 'n1', 'master', ['k']).kind).toBe('done');
  expect(judgeArrival(buildCluster(DOWN, { failures }), 'n1', 'master', [])).toEqual({
    kind: 'failed',
    why: 'start failed on n1: no image',
  });
  const vip = { id: 'vip', address: '192.0.2.10' };
  expect(judgeArrival(buildCluster(undefined, { vip }), 'n1', 'master', []).kind).toBe('waiting');
});

test('there is no way back to the stock agent in the middle of an update', () => {
  expect(findSkew(buildCluster())).toBeUndefined();
  expect(findSkew(buildCluster({ n1: 'master', n2: 'in-sync new' }))).toMatchObject({ code: 'schema-skew' });
});
