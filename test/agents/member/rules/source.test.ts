import { expect, test } from 'vitest';
import { nextBackupStep } from '../../../../agents/member/rules/backup-step';
import { listClosedForPromotion } from '../../../../agents/member/rules/promotion';
import { reportBackup, reportMaster } from '../../../../agents/member/rules/report';
import { answering, backup, busy, floorAt, master, NEW, placed, serving, unreachable } from './build';

// The member under test is `me`, so `b` comes before it by name and `z` after it.

const NOW = placed('2.0');
const withReport = (peer, more) => ({ ...peer, report: { ...peer.report, ...more } });
const LARGE = withReport(master('a', NOW), { large: true });
const follower = (node, source, sync = 'in-sync') => withReport(answering(node, NOW), { source, sync });

function member(source, peers, copy = NOW) {
  const report = withReport(follower('me', source), { relayed: source && source !== 'a' }).report;
  return backup({ copy, source }, { peers, floor: floorAt('1.0'), published: { report } });
}

test.each([
  ['a small master', master('a', NOW), [follower('b', 'a')], 'a'],
  ['the backup that follows a large one', LARGE, [follower('b', 'a')], 'b'],
  ['the end of the chain', LARGE, [follower('b', 'a'), follower('c', 'b')], 'c'],
  ['the master, past a backup that is detached', LARGE, [follower('b', undefined, 'detached')], 'a'],
  ['the master, past a backup that it cannot reach', LARGE, [unreachable(follower('b', 'a'))], 'a'],
  ['the master, past backups that follow each other', LARGE, [follower('b', 'c'), follower('c', 'b')], 'a'],
  ['the master, ahead of a later name', LARGE, [follower('z', undefined, 'syncing')], 'a'],
])('a new backup copies from %s', (_, head, others, source) => {
  expect(nextBackupStep(member(undefined, [head, ...others]))).toMatchObject({ kind: 'copy', source });
});

test.each([
  ['is copying', follower('z', 'a', 'syncing')],
  ['comes first by name', follower('b', undefined, 'parked')],
])('a new backup waits for one that %s', (_, other) => {
  expect(nextBackupStep(member(undefined, [LARGE, other]))).toMatchObject({ code: 'awaiting-upstream' });
});

test('of two backups that follow a master which has grown large, the later name moves', () => {
  expect(nextBackupStep(member('a', [LARGE, follower('b', 'a')])).kind).toBe('park');
  expect(nextBackupStep(member('a', [LARGE, follower('z', 'a')])).code).toBe('in-sync');
});

test('a relayed backup is in sync, and scores below its upstream', () => {
  const { report, score } = reportBackup(member('b', [LARGE, follower('b', 'a')]));
  expect(report).toMatchObject({ sync: 'in-sync', source: 'b', relayed: true });
  expect(Number(score)).toBeLessThan(Number(reportBackup(member('a', [LARGE])).score));
});

test('it leaves an upstream that fails, and bears one that is busy without claiming to be in sync', () => {
  for (const upstream of [unreachable(follower('b', 'a')), follower('b', undefined, 'detached')])
    expect(nextBackupStep(member('b', [LARGE, upstream])).kind).toBe('park');
  const waiting = member('b', [LARGE, busy(follower('b', 'a'))]);
  expect(nextBackupStep(waiting).kind).toBe('wait');
  expect(reportBackup(waiting).report.sync).toBe('syncing');
});

test("it keeps its stream through its upstream's promotion, unless that converts", () => {
  const upstream = follower('b', undefined, 'parked');
  expect(nextBackupStep(member('b', [upstream])).kind).toBe('rest');
  const next = placed('3.0', { forks: ['2.0'] });
  expect(nextBackupStep(member('b', [master('b', next)])).code).toBe('behind');
  expect(nextBackupStep(member('b', [master('b', next, NEW)])).kind).toBe('park');

  const peers = [withReport(follower('z', 'me'), { relayed: true })];
  expect(listClosedForPromotion(backup({ copy: NOW }, { peers }))).toEqual(['local']);
  expect(listClosedForPromotion(backup({ copy: NOW, installed: NEW }, { peers }))).toContain('peer');
  expect(listClosedForPromotion(backup({ copy: NOW }))).toContain('peer');
});

test('a master stays large until its files are down to half the limit', () => {
  const judge = (bytes, published = {}) =>
    reportMaster(serving('2.0', [], { bytes, published })).report.large;
  const { report } = LARGE;
  expect([judge(99), judge(100), judge(50, { report }), judge(49, { report })]).toEqual([
    undefined,
    true,
    true,
    undefined,
  ]);
});
